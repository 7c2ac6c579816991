#include "analysis/doctor/syncs.h"

enum {
    ID_LEAD = 256,          /* bytes in which frames name the current trace ID again */
    LONGEST_WAIT = 4 << 20, /* four times the longest period */
    SYNC_SIZE = 12,
    JITTER = 24
};

/* A source's bytes for some sync periods on either side of a place. */
struct surroundings {
    struct sl_samples *samples; /* to free; NULL if memory ran out */
    const struct sl_sample *sample;
    size_t index; /* of the place */
};

uint64_t sl_sync_distance(const struct sl_exam *exam, uint32_t source)
{
    return sl_buffer_size(sl_buffer_of(exam, source)) /
           SL_MAX(exam->survey.sources[source].totals.syncs, 1);
}

static struct surroundings look_around(struct sl_exam *exam, uint32_t source, uint64_t offset)
{
    const struct sl_buffer *buffer = sl_buffer_of(exam, source);
    uint64_t reach = SL_MIN(sl_sync_distance(exam, source) * 4, LONGEST_WAIT) + ID_LEAD;
    struct sl_sampling sampling = {offset - SL_MIN(offset, reach), offset + reach,
                                   16 * LONGEST_WAIT};
    struct surroundings around = {.samples = sl_samples_take(buffer, sampling)};

    exam->out_of_memory |= !around.samples;
    if (!around.samples)
        return around;
    around.sample =
        &around.samples
             ->by_id[sl_sample_id(buffer->framing, &exam->capture->sources.items[source].config)];

    struct sl_input input = sl_input_of(&around.sample->bytes);
    while (around.index < input.size && sl_input_offset(&input, around.index) < offset)
        around.index++;
    return around;
}

struct sl_sync_place sl_next_sync(struct sl_exam *exam, uint32_t source, uint64_t offset)
{
    struct surroundings around = look_around(exam, source, offset);
    struct sl_sync_place place = {.offset = offset};

    if (around.samples) {
        size_t index = sl_find_sync(around.sample, around.index);
        place.distance = index - around.index;
        if (index < around.sample->bytes.data.count)
            place.offset = sl_sample_offset(around.sample, index);
    }
    sl_samples_free(around.samples);
    return place;
}

/* Periods are powers of two. */
static size_t distance_from_period(size_t interval, size_t *period)
{
    if (!*period)
        *period = (size_t)1 << (63 - __builtin_clzll(interval + interval / 3));
    return SL_MAX(interval, *period) - SL_MIN(interval, *period);
}

static bool is_out_of_step(const struct sl_sample *sample, size_t place)
{
    size_t period = 0, jitter = 0, across = 0;

    for (size_t sync = sl_find_sync(sample, 0), next;
         (next = sl_find_sync(sample, sync + SYNC_SIZE)) < sample->bytes.data.count; sync = next) {
        if (sync <= place && place < next) {
            across = next - sync;
        } else {
            size_t deviation = distance_from_period(next - sync, &period);
            jitter = SL_MAX(jitter, deviation);
        }
    }
    return period && across && jitter < period / 16 &&
           distance_from_period(across, &period) > 2 * jitter + JITTER;
}

bool sl_syncs_are_out_of_step(struct sl_exam *exam, uint32_t source, uint64_t offset)
{
    struct surroundings around = look_around(exam, source, offset);
    bool is = around.samples && around.sample->breaks.count == 1 &&
              !exam->survey.sources[source].totals.gaps_by_reason[SL_GAP_OVERFLOW] &&
              is_out_of_step(around.sample, around.index);

    sl_samples_free(around.samples);
    return is;
}

struct sl_cost sl_cost_of_break(struct sl_exam *exam, const struct sl_buffer *buffer,
                                uint64_t offset)
{
    struct sl_cost cost = {.total = exam->survey.sum.bytes, .unit = "bytes"};

    for (uint32_t i = 0; i < exam->capture->sources.count; i++)
        if (sl_buffer_of(exam, i) == buffer && exam->survey.sources[i].totals.bytes)
            cost.lost += sl_next_sync(exam, i, offset).distance;
    return cost;
}
