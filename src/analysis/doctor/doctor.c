#include "analysis/doctor/exam.h"

#include <stdlib.h>

const char *sl_cause_name(enum sl_cause cause)
{
#define X(id, name, title) name,
    static const char *const names[] = { SL_CAUSES(X) };
#undef X
    return names[cause];
}

const char *sl_cause_title(enum sl_cause cause)
{
#define X(id, name, title) title,
    static const char *const titles[] = { SL_CAUSES(X) };
#undef X
    return titles[cause];
}

static void release_finding(struct sl_finding *finding)
{
    free(finding->evidence.text);
    free(finding->fix.text);
    free(finding->change.text);
}

void sl_diagnosis_release(struct sl_diagnosis *diagnosis)
{
    SL_EACH (finding, diagnosis->findings)
        release_finding(finding);
    free(diagnosis->findings.items);
    *diagnosis = (struct sl_diagnosis){0};
}

/* Findings come in the order of the checks, which is that of cause and effect. But code that is
 * largely missing outweighs an accident in what little is left. */
static int rank(const struct sl_finding *finding)
{
    bool is_local =
        finding->cause >= SL_CAUSE_BYTES_LOST && finding->cause <= SL_CAUSE_UNROTATED_WRAP;
    bool is_slight = finding->cost.lost < finding->cost.total / 2;

    if (finding->is_note)
        return 4;
    if (finding->cause == SL_CAUSE_MISSING_IMAGE)
        return finding->cost.lost < finding->cost.total / 8 ? 3 : 1;
    return is_local && is_slight ? 2 : 0;
}

static void put_in_order(struct sl_diagnosis *diagnosis)
{
    struct sl_finding *findings = diagnosis->findings.items;

    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        struct sl_finding next = findings[i];
        size_t at = i;

        for (; at && rank(&findings[at - 1]) > rank(&next); at--)
            findings[at] = findings[at - 1];
        findings[at] = next;
        diagnosis->fault_count += !next.is_note;
    }
}

static bool ran_out_of_memory(const struct sl_exam *exam)
{
    bool failed = exam->out_of_memory || exam->graph->out_of_memory || exam->parsers.out_of_memory;

    SL_EACH (finding, exam->diagnosis->findings)
        failed |= finding->evidence.failed || finding->fix.failed || finding->change.failed;
    return failed;
}

static enum sl_status run_checks(struct sl_exam *exam)
{
    static enum sl_status (*const checks[])(struct sl_exam *) = {
        sl_check_completeness, sl_check_emptiness,      sl_check_layouts,
        sl_check_trace_ids,    sl_check_odd_addresses,  sl_check_settings,
        sl_check_slips,        sl_check_syncs,          sl_check_image_addresses,
        sl_check_seams,        sl_check_image_contents, sl_check_missing_code,
        sl_check_overflows};
    struct sl_diagnosis *diagnosis = exam->diagnosis;

    if (!exam->survey.sources)
        SL_TRY(sl_survey_take(&exam->survey, exam->capture));
    diagnosis->instructions_before = exam->survey.sum.instructions;
    for (size_t i = 0; i < SL_COUNT_OF(checks); i++) {
        SL_TRY(checks[i](exam));
        if (ran_out_of_memory(exam))
            return SL_ERR_MEMORY;
    }
    SL_TRY(sl_mend_seams(exam));
    diagnosis->instructions_after = exam->survey.sum.instructions;
    diagnosis->bytes = exam->survey.sum.bytes;
    put_in_order(diagnosis);
    return SL_OK;
}

enum sl_status sl_diagnose_surveyed(struct sl_capture *capture, struct sl_survey *survey,
                                    struct sl_diagnosis *diagnosis, struct sl_error *error)
{
    struct sl_error cause = {""};
    struct sl_exam exam = {.capture = capture,
                           .diagnosis = diagnosis,
                           .survey = *survey,
                           .graph = sl_graph_new(),
                           .error = &cause};

    *survey = (struct sl_survey){0};
    *diagnosis = (struct sl_diagnosis){0};
    enum sl_status status = exam.graph ? run_checks(&exam) : SL_ERR_MEMORY;
    sl_survey_release(&exam.survey);
    sl_graph_free(exam.graph);
    sl_parser_set_release(&exam.parsers);
    release_finding(&exam.spare);
    free(exam.spoilt.items);
    if (status == SL_OK)
        return SL_OK;
    return sl_fail(error, status, "%s", *cause.message ? cause.message : sl_status_text(status));
}

enum sl_status sl_diagnose(struct sl_capture *capture, struct sl_diagnosis *diagnosis,
                           struct sl_error *error)
{
    return sl_diagnose_surveyed(capture, &(struct sl_survey){0}, diagnosis, error);
}
