#include "analysis/doctor/wraps.h"

#include "analysis/doctor/syncs.h"

#include <inttypes.h>

enum {
    JOIN_BYTES = 4096,
    LONGEST_TAIL = 2 << 20,
    SYNC_SEQUENCE = 40,
    CONFIRMING_RANGES = 32, /* across the join, once a seam is known */
    SEAMLESS_RANGES = 96    /* with nothing else to go on */
};

enum answer { UNKNOWN, NO, YES };

static bool may_wrap(const struct sl_exam *exam, uint32_t source)
{
    return sl_buffer_of(exam, source)->fragments.count == 1 &&
           !exam->capture->sources.items[source].chooser.choose &&
           !exam->survey.sources[source].totals.gaps_by_reason[SL_GAP_BARRIER];
}

static enum answer ends_before_it_begins(const struct sl_exam *exam, const struct sl_buffer *buffer,
                                         const struct sl_source_survey **witness)
{
    bool has_time = false;

    for (uint32_t i = 0; i < exam->capture->sources.count; i++) {
        const struct sl_source_survey *seen = &exam->survey.sources[i];
        if (sl_buffer_of(exam, i) != buffer)
            continue;
        has_time |= seen->first_time != seen->last_time;
        if (seen->last_time < seen->first_time)
            *witness = seen;
    }
    return *witness ? YES : has_time ? NO : UNKNOWN;
}

/* Decodes across the join that rotating the buffer would make, up to the next sync packet. */
static enum answer try_join(const struct sl_capture_source *source, struct sl_trial trial,
                            size_t joint, uint64_t least_ranges)
{
    const struct sl_sample *sample = trial.sample;
    size_t next_sync = sl_find_sync(sample, joint);

    if (!sample->has_sync || sample->sync_index >= joint)
        return UNKNOWN;
    if (next_sync < joint + SL_FRAME_SIZE)
        return NO; /* the trace starts at the base */

    trial.size = joint - sample->sync_index;
    struct sl_score before = sl_trial_run(&trial, &source->config, UINT64_MAX);
    trial.size = next_sync + SYNC_SEQUENCE - sample->sync_index;
    struct sl_score across = sl_trial_run(&trial, &source->config, UINT64_MAX);

    if (sl_score_faults(&across) > sl_score_faults(&before))
        return NO;
    return across.ranges > before.ranges + least_ranges ? YES : UNKNOWN;
}

static enum answer end_joins_start(struct sl_exam *exam, uint32_t index, uint64_t least_ranges)
{
    const struct sl_buffer *buffer = sl_buffer_of(exam, index);
    const struct sl_capture_source *source = &exam->capture->sources.items[index];
    struct sl_fragment whole = buffer->fragments.items[0];
    size_t tail =
        (size_t)SL_MIN(SL_MIN(sl_sync_distance(exam, index) * 2, LONGEST_TAIL), whole.size);
    struct sl_fragment parts[] = {
        sl_fragment_part(whole, (whole.size - tail) / SL_FRAME_SIZE * SL_FRAME_SIZE, SIZE_MAX),
        sl_fragment_part(whole, 0, JOIN_BYTES)};
    struct sl_buffer joined = {.framing = buffer->framing, .fragments = {parts, 2, 2}};
    unsigned id = sl_sample_id(buffer->framing, &source->config);
    struct sl_samples *end = sl_samples_of(parts[0], buffer->framing, SIZE_MAX / 2);
    struct sl_samples *both =
        sl_samples_take(&joined, (struct sl_sampling){0, UINT64_MAX, SIZE_MAX / 2});
    enum answer answer = UNKNOWN;

    if (end && both)
        answer = try_join(source,
                          (struct sl_trial){exam->graph, &both->by_id[id],
                                            .chooser = source->chooser, .source = index},
                          (size_t)end->by_id[id].total, least_ranges);
    exam->out_of_memory |= !end || !both;
    sl_samples_free(end);
    sl_samples_free(both);
    return answer;
}

bool sl_wraps_around(struct sl_exam *exam, uint32_t source)
{
    return may_wrap(exam, source) && end_joins_start(exam, source, SEAMLESS_RANGES) == YES;
}

static void explain_wrap(struct sl_finding *finding)
{
    finding->cause = SL_CAUSE_UNROTATED_WRAP;
    sl_say(&finding->fix,
           "Read from the write pointer (RWP) on, as the kernel's device does. For this file: "
           "`(tail -c +%" PRIu64 " FILE; head -c %" PRIu64 " FILE) > rotated.bin`.",
           finding->offset / 16 * 16 + 1, finding->offset / 16 * 16);
}

static void explain_loss(struct sl_finding *finding, bool is_framed)
{
    finding->cause = is_framed ? SL_CAUSE_MISSING_BARRIER : SL_CAUSE_BYTES_LOST;
    sl_say(&finding->fix,
           "What was lost cannot be restored; `sightline decode` reports a gap there. %s",
           is_framed ? "When joining reads, put four FSYNC words (ff ff ff 7f) between them."
                     : "Copy the file in binary mode, or lower the port's rate.");
}

void sl_name_seam(struct sl_exam *exam, struct sl_finding *finding, uint32_t source, bool is_single)
{
    const struct sl_source_survey *witness = NULL;
    const struct sl_buffer *buffer = finding->buffer;
    bool is_framed = buffer->framing != SL_FRAMING_RAW;
    enum answer backwards =
        is_single && may_wrap(exam, source) ? ends_before_it_begins(exam, buffer, &witness) : NO;
    enum answer joins =
        backwards == UNKNOWN ? end_joins_start(exam, source, CONFIRMING_RANGES) : NO;

    if (backwards == YES) {
        sl_say(&finding->evidence,
               " The buffer ends at time %" PRIu64 ", before it begins at %" PRIu64 ".",
               witness->last_time, witness->first_time);
        explain_wrap(finding);
    } else if (joins == YES) {
        sl_say(&finding->evidence, " The end of the buffer runs on into its start without a flaw.");
        explain_wrap(finding);
    } else if (buffer->framing == SL_FRAMING_FRAMES && buffer->fragments.count == 1 &&
               sl_buffer_size(buffer) % SL_FRAME_SIZE) {
        sl_say(&finding->evidence, " The file is not a whole number of frames.");
        explain_loss(finding, false);
    } else {
        explain_loss(finding, is_framed);
        sl_say(&finding->evidence, is_framed
                                       ? " Frames stay aligned, so whole frames are missing."
                                       : " Without frames, a joined read looks just the same.");
        finding->alternatives = 1U << (is_framed ? SL_CAUSE_BYTES_LOST : SL_CAUSE_MISSING_BARRIER) |
                                (joins == UNKNOWN) << SL_CAUSE_UNROTATED_WRAP;
    }
}

bool sl_find_seamless_wrap(struct sl_exam *exam, uint32_t index)
{
    const struct sl_capture_source *source = &exam->capture->sources.items[index];
    const struct sl_source_survey *seen = &exam->survey.sources[index];
    const struct sl_buffer *buffer = sl_buffer_of(exam, index);
    bool is_aarch32 = source->config.protocol < SL_PROTOCOL_ETM4; /* its first sync is a trace-on */
    uint64_t start = is_aarch32 ? seen->last_trace_on : seen->first_trace_on;

    if (!seen->totals.unsynced_bytes || !start || seen->first_fault != UINT64_MAX ||
        (seen->totals.elements[SL_ELEMENT_TRACE_ON] != 1U + is_aarch32 &&
         (is_aarch32 || seen->totals.syncs > 1)))
        return false;

    uint64_t lead = start - SL_MIN(start, 2 * SYNC_SEQUENCE);
    uint64_t sync = sl_next_sync(exam, index, lead).offset;
    if (sync == lead || sync > start || !sl_wraps_around(exam, index))
        return false;

    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_UNROTATED_WRAP, index);
    sl_point_at(finding, sync);
    sl_say(&finding->evidence,
           "The trace starts at offset %" PRIu64
           ", and the end of the buffer runs on into the bytes before that without a flaw.",
           finding->offset);
    explain_wrap(finding);
    finding->cost = (struct sl_cost){seen->totals.unsynced_bytes, seen->totals.bytes, "bytes"};

    struct sl_spoilt seam = {buffer, finding->offset, finding->offset,
                             exam->diagnosis->findings.count};
    exam->out_of_memory |= !SL_APPEND(exam->spoilt, seam);
    return true;
}
