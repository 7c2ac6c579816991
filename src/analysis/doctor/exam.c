#include "analysis/doctor/exam.h"

#include "analysis/doctor/syncs.h"

#include <inttypes.h>

enum {
    TRIAL_BYTES = 64 << 10,
    /* Code picked at random contradicts a trace within a handful of branches. */
    SUSPECT_BRANCHES = 24
};

struct sl_finding *sl_find(struct sl_exam *exam, enum sl_cause cause,
                           const struct sl_buffer *buffer)
{
    struct sl_finding finding = {.cause = cause, .trace_id = -1, .buffer = buffer};

    if (SL_APPEND(exam->diagnosis->findings, finding))
        return &SL_LAST(exam->diagnosis->findings);
    exam->out_of_memory = true;
    exam->spare.buffer = buffer;
    return &exam->spare;
}

struct sl_finding *sl_find_in(struct sl_exam *exam, enum sl_cause cause, uint32_t source)
{
    struct sl_finding *finding = sl_find(exam, cause, sl_buffer_of(exam, source));

    finding->trace_id = exam->capture->sources.items[source].config.trace_id;
    return finding;
}

static void quote(struct sl_finding *finding, struct sl_fragment fragment)
{
    if (finding->offset - fragment.offset >= fragment.size)
        return;
    fragment = sl_fragment_part(fragment, finding->offset - fragment.offset, sizeof finding->bytes);
    memcpy(finding->bytes, fragment.data, fragment.size);
    finding->byte_count = (uint8_t)fragment.size;
}

void sl_point_at(struct sl_finding *finding, uint64_t offset)
{
    finding->has_offset = true;
    finding->offset = offset;
    SL_EACH (fragment, finding->buffer->fragments)
        quote(finding, *fragment);
    if (finding->buffer->slips.count)
        quote(finding, finding->buffer->unsplit);
}

void sl_say_gap(struct sl_phrase *phrase, const struct sl_element *gap)
{
    sl_say(phrase, "at offset %" PRIu64 ", %s", gap->offset, sl_gap_reason_text(gap->gap.reason));
    if (gap->gap.has_address)
        sl_say(phrase, " (0x%" PRIx64 ")", gap->gap.address);
    for (size_t i = 0; i < gap->gap.byte_count; i++)
        sl_say(phrase, "%s%02x%s", i ? " " : " (", gap->gap.bytes[i],
               i + 1 == gap->gap.byte_count ? ")" : "");
}

static uint64_t parsed_bytes(const struct sl_totals *totals)
{
    return totals->bytes - SL_MIN(totals->bytes, totals->unsynced_bytes);
}

enum sl_status sl_measure_repair(struct sl_exam *exam, struct sl_finding *finding)
{
    struct sl_totals before = exam->survey.sum;
    const struct sl_totals *after = &exam->survey.sum;

    SL_TRY(sl_survey_take(&exam->survey, exam->capture));
    if (finding->cost.unit && finding->cost.total == before.instructions)
        before.instructions -= finding->cost.lost; /* it goes on from an earlier repair */
    if (after->instructions > before.instructions)
        finding->cost = (struct sl_cost){after->instructions - before.instructions,
                                         after->instructions, "instructions"};
    else if (parsed_bytes(after) > parsed_bytes(&before))
        finding->cost =
            (struct sl_cost){parsed_bytes(after) - parsed_bytes(&before), after->bytes, "bytes"};
    else if (before.atoms_lost > after->atoms_lost)
        finding->cost = (struct sl_cost){before.atoms_lost - after->atoms_lost,
                                         before.atoms_lost + before.ranges, "branches"};
    return SL_OK;
}

bool sl_is_declared(const struct sl_exam *exam, const struct sl_buffer *buffer, unsigned trace_id)
{
    SL_EACH (source, exam->capture->sources)
        if (sl_writes_to(exam, source, buffer) && source->config.trace_id == trace_id)
            return true;
    return false;
}

struct sl_buffer *sl_buffer_of(const struct sl_exam *exam, uint32_t source)
{
    return &exam->capture->buffers.items[exam->capture->sources.items[source].buffer];
}

bool sl_writes_to(const struct sl_exam *exam, const struct sl_capture_source *source,
                  const struct sl_buffer *buffer)
{
    return &exam->capture->buffers.items[source->buffer] == buffer;
}

struct sl_samples *sl_prepare_trial(struct sl_exam *exam, uint32_t source, uint64_t offset,
                                    struct sl_trial *trial)
{
    const struct sl_capture_source *declared = &exam->capture->sources.items[source];
    const struct sl_buffer *buffer = sl_buffer_of(exam, source);
    uint64_t lead = sl_sync_distance(exam, source) * 3 / 2;
    struct sl_sampling sampling = {.from = offset == UINT64_MAX ? 0 : offset - SL_MIN(offset, lead),
                                   .to = UINT64_MAX,
                                   .size = TRIAL_BYTES};
    unsigned id = sl_sample_id(buffer->framing, &declared->config);
    struct sl_samples *samples = sl_samples_take(buffer, sampling);

    /* Sync packets can be far from evenly spread. */
    if (samples && sampling.from &&
        (!samples->by_id[id].has_sync ||
         sl_sample_offset(&samples->by_id[id], samples->by_id[id].sync_index) > offset)) {
        sl_samples_free(samples);
        sampling.from = 0;
        samples = sl_samples_take(buffer, sampling);
    }
    if (samples)
        *trial = (struct sl_trial){.graph = exam->graph,
                                   .sample = &samples->by_id[id],
                                   .chooser = declared->chooser,
                                   .source = source,
                                   .assume_sync = declared->assume_sync,
                                   .is_torn = buffer->slips.count && buffer->fragments.count > 1};
    return samples;
}

bool sl_image_is_suspect(const struct sl_image_survey *image)
{
    return image->contradictions * SUSPECT_BRANCHES > image->branches;
}

bool sl_is_spoilt(const struct sl_exam *exam, uint32_t source, uint64_t first, uint64_t last)
{
    SL_EACH (spoilt, exam->spoilt)
        if (spoilt->buffer == sl_buffer_of(exam, source) && spoilt->first <= first &&
            last <= spoilt->last)
            return true;
    return false;
}
