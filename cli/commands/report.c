#include "output/report/report.h"

#include "analysis/doctor/survey.h"
#include "binaries.h"
#include "counts.h"
#include "job.h"
#include "message.h"
#include "output.h"
#include "stacks.h"

#include <unistd.h>

struct report {
    const struct cli *cli;
    struct sl_call_profile calls;
    FILE *out;
    bool decoded_nothing;
};

static enum cli_status add_sources(struct report *report, const struct sl_job *job,
                                   const struct sl_result *result)
{
    struct sl_activity activity;
    enum cli_status status =
        sl_activity_init(&activity, job->capture, result, sl_call_profile_observer(&report->calls))
            ? cli_follow_stacks(report->cli, job, &report->calls.routines,
                                sl_activity_observer(&activity), NULL)
            : cli_check(SL_ERR_MEMORY, NULL);

    if (status == CLI_DONE && !sl_report_sources(report->out, job->capture, result, &activity))
        status = cli_check(SL_ERR_MEMORY, NULL);
    sl_activity_release(&activity);
    return status;
}

static enum cli_status add_diagnosis(FILE *out, struct sl_capture *capture,
                                     struct sl_survey *survey)
{
    struct sl_diagnosis diagnosis = {0};
    struct sl_error error = {""};
    enum cli_status status =
        cli_check(sl_diagnose_surveyed(capture, survey, &diagnosis, &error), &error);

    if (status == CLI_DONE)
        sl_report_diagnosis(out, &diagnosis);
    sl_diagnosis_release(&diagnosis);
    return status;
}

/* The doctor comes last, because it repairs the capture as it goes. */
static enum cli_status add_capture(struct report *report, const struct sl_job *job,
                                   struct sl_survey *survey)
{
    report->out = cli_output(report->cli);
    if (!report->out)
        return CLI_FAILED;
    sl_report_begin(report->out);

    enum cli_status status = add_sources(report, job, &survey->result);
    if (status == CLI_DONE)
        status = cli_finish_call_profile(&report->calls);
    return status == CLI_DONE ? add_diagnosis(report->out, report->cli->capture, survey) : status;
}

/* The doctor's survey is also the decode that counts. */
static enum cli_status visit(void *user, const struct sl_job *job)
{
    struct report *report = user;
    struct sl_survey survey = {0};
    enum cli_status status =
        cli_add_result(report->cli, job, sl_survey_job(&survey, job), &survey.result);

    report->decoded_nothing = status == CLI_FOUND_FAULT;
    if (status == CLI_DONE || report->decoded_nothing)
        status = add_capture(report, job, &survey);
    sl_survey_release(&survey);
    return status;
}

static enum cli_status add_profile(struct report *report)
{
    struct sl_disassembler *disassembler = NULL;
    struct sl_error error;
    enum sl_status status = sl_disassembler_new(&disassembler, &error);

    if (status == SL_ERR_IO)
        cli_warn("showing opcodes without disassembly: %s", error.message);
    cli_note_missing_symbols(report->calls.routines.counts);

    bool ok =
        status != SL_ERR_MEMORY && sl_report_profile(report->out, &report->calls, disassembler);
    sl_report_end(report->out);
    sl_disassembler_free(disassembler);
    return cli_check_memory(report->calls.routines.counts, ok);
}

static enum cli_status run(struct cli *cli)
{
    if (!cli->output_path && isatty(STDOUT_FILENO))
        return cli_bad_usage(cli, "the report is a web page, so name its file with -o report.html");

    struct sl_counts *counts = sl_counts_new(&cli->open);
    struct report report = {.cli = cli, .calls = {.by_thread = true, .routines.counts = counts}};
    if (!counts)
        return cli_check(SL_ERR_MEMORY, NULL);

    cli->open.keep_unknown = true;

    enum cli_status status = cli_count_into(cli, CLI_DIRECT_JUMPS | CLI_VISITOR_DECODES, counts,
                                            &(struct cli_visitor){visit, &report});
    if (status == CLI_DONE)
        status = add_profile(&report);
    if (status == CLI_DONE)
        status = cli_spare_sources(cli, counts->symbols);
    if (status == CLI_DONE && report.decoded_nothing) {
        cli_note("the page has no profile, but it holds the doctor's findings");
        status = CLI_FOUND_FAULT;
    }
    sl_call_profile_release(&report.calls);
    sl_counts_free(counts);
    return status;
}

static const struct cli_example examples[] = {
    {"Everything about a recording", "sightline report perf.data --symfs rootfs/ -o report.html"},
    {"The same for firmware", "sightline report snapshot/ --image firmware.elf -o report.html"},
    {0}};

const struct cli_command cli_report_command = {
    .name = "report",
    .summary = "write one web page with a flame graph, hot code, coverage and health",
    .description = "Writes one HTML page that needs no other file and no network: a flame graph, "
                   "the hottest functions with their source and disassembly, coverage, each "
                   "source's activity and gaps, and the doctor's findings.",
    .operands = CLI_ONE_OPERAND,
    .shared = CLI_INPUT | CLI_THREADS | CLI_OUTPUT,
    .examples = examples,
    .run = run,
};
