/* Trace that is sound but was never recorded, or cannot be read for want of a sync packet. */
#include "analysis/doctor/exam.h"

#include <inttypes.h>

enum {
    SYNC_EXPECTED = 32 << 10, /* bytes that hold a sync packet under any usual period */
    PLAUSIBLE_BYTES_PER_FAULT = 64
};

enum sl_status sl_check_completeness(struct sl_exam *exam)
{
    if (!exam->capture->incompleteness)
        return SL_OK;

    struct sl_finding *finding = sl_find(exam, SL_CAUSE_INCOMPLETE_FILE, NULL);
    sl_say(&finding->evidence, "%s.", exam->capture->incompleteness);
    sl_say(&finding->fix, "Copy the file again, or record again with room on the disk, and let the "
                          "recorder finish: stop it with Ctrl-C, not `kill -9`.");
    return SL_OK;
}

static void report_no_sync(struct sl_exam *exam, uint32_t index, struct sl_trial trial,
                           bool is_note)
{
    struct sl_capture_source *source = &exam->capture->sources.items[index];
    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_NO_SYNC, index);
    uint64_t bytes = exam->survey.sources[index].totals.bytes;

    trial.assume_sync = true;
    struct sl_score score = sl_trial_run(&trial, &source->config, UINT64_MAX);
    bool parses =
        score.parsed && score.packet_faults <= score.parsed / PLAUSIBLE_BYTES_PER_FAULT + 1;

    finding->is_note = is_note;
    finding->cost = (struct sl_cost){bytes, exam->survey.sum.bytes, "bytes"};
    sl_point_at(finding, sl_sample_offset(trial.sample, 0));
    sl_say(&finding->evidence,
           "ID 0x%02x has %" PRIu64
           " bytes of data but no A-sync, so nothing says where its packets "
           "begin. Parsed as %s from the first byte, %" PRIu64 " of them give %" PRIu64
           " bad packets.",
           finding->trace_id, bytes, sl_protocol_name(source->config.protocol), score.bytes,
           score.packet_faults);
    finding->alternatives = parses ? 0 : 1 << SL_CAUSE_NOT_TRACE;
    sl_say(
        &finding->fix,
        "For a best-effort parse, add `--assume-sync`. When capturing again, start the sink "
        "before the source, keep more trace, or shorten the sync period (TRCSYNCPR, ETMSYNCFR).");
    if (parses && !is_note) {
        sl_say(&finding->change, "marked %s for a best-effort parse", source->name);
        source->assume_sync = true;
    }
}

static bool needs_sync(const struct sl_capture_source *source)
{
    return !source->assume_sync && source->config.protocol != SL_PROTOCOL_ITM &&
           source->config.protocol != SL_PROTOCOL_MTB;
}

/* Beside sources that decode, a quiet one may simply not have reached its next sync packet. */
enum sl_status sl_check_syncs(struct sl_exam *exam)
{
    bool any_decodes =
        exam->survey.sum.unsynced_bytes < exam->survey.sum.bytes && exam->survey.sum.syncs;

    for (uint32_t i = 0; i < exam->capture->sources.count; i++) {
        const struct sl_totals *totals = &exam->survey.sources[i].totals;
        struct sl_trial trial;
        if (!totals->bytes || totals->syncs || !needs_sync(&exam->capture->sources.items[i]))
            continue;

        struct sl_samples *samples = sl_prepare_trial(exam, i, UINT64_MAX, &trial);
        if (!samples)
            return SL_ERR_MEMORY;
        if (trial.sample->bytes.data.count && !sl_is_blank(sl_buffer_of(exam, i)))
            report_no_sync(exam, i, trial, any_decodes && totals->bytes < SYNC_EXPECTED);
        sl_samples_free(samples);
    }
    return SL_OK;
}

enum sl_status sl_check_overflows(struct sl_exam *exam)
{
    for (uint32_t i = 0; i < exam->capture->sources.count; i++) {
        const struct sl_source_survey *seen = &exam->survey.sources[i];
        uint64_t count = seen->totals.gaps_by_reason[SL_GAP_OVERFLOW];
        if (!count)
            continue;

        struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_OVERFLOW, i);
        finding->is_note = true;
        sl_point_at(finding, seen->first_overflow);
        sl_say(&finding->evidence,
               "ID 0x%02x made trace faster than the sink took it, %" PRIu64 " time%s. What ran "
               "meanwhile was never recorded, and the trace does not say how much that was.",
               finding->trace_id, count, count == 1 ? "" : "s");
        sl_say(&finding->fix,
               "Trace less (filter addresses; turn off cycle counts, timestamps or "
               "branch broadcast), let the unit stall the core, or use a faster sink.");
    }
    return SL_OK;
}
