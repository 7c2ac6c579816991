#include "analysis/doctor/syncs.h"

#include <stdlib.h>

enum {
    ID_LEAD = 256,          /* bytes in which frames name the current trace ID again */
    LONGEST_WAIT = 4 << 20, /* four times the longest period */
    SYNC_SIZE = 12,
    SYNC_SEQUENCE = 64, /* bytes from a sync packet to what belongs with it */
    MOST_STEPS = 256,
    LEAST_STEADY_STEPS = 2,
    LEAST_MISSTEP = 64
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

static struct surroundings look_around(struct sl_exam *exam, uint32_t source, uint64_t offset,
                                       unsigned periods)
{
    const struct sl_buffer *buffer = sl_buffer_of(exam, source);
    uint64_t reach = SL_MIN(sl_sync_distance(exam, source) * periods, LONGEST_WAIT) + ID_LEAD;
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
    struct surroundings around = look_around(exam, source, offset, 4);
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

/* An overflow or a break may come anywhere between the two; tracing starts just after a sync. */
static bool has_restart(const struct sl_survey *survey, uint32_t source, struct sl_misstep step)
{
    uint64_t last_known = 0, known = 0;

    SL_EACH (sign, survey->signs) {
        uint64_t offset = sign->element.offset;
        if (sign->kind != SL_SIGN_RESTART || sign->element.source != source)
            continue;
        known++;
        last_known = offset;
        if (sign->element.kind == SL_ELEMENT_TRACE_ON
                ? offset - step.first < SYNC_SEQUENCE || offset - step.last < SYNC_SEQUENCE
                : offset + SYNC_SEQUENCE >= step.first && offset <= step.last + SYNC_SEQUENCE)
            return true;
    }
    return known < survey->sources[source].counts[SL_SIGN_RESTART] &&
           last_known < step.last + SYNC_SEQUENCE;
}

static int by_bytes(const void *left, const void *right)
{
    const struct sl_misstep *a = left, *b = right;
    return SL_COMPARE(a->bytes, b->bytes);
}

static size_t list_steps(const struct sl_exam *exam, uint32_t source,
                         const struct sl_sample *sample, struct sl_misstep steps[MOST_STEPS])
{
    size_t count = 0, next;

    for (size_t sync = sl_find_sync(sample, 0);
         count < MOST_STEPS &&
         (next = sl_find_sync(sample, sync + SYNC_SIZE)) < sample->bytes.data.count;
         sync = next) {
        steps[count] = (struct sl_misstep){sl_sample_offset(sample, sync),
                                           sl_sample_offset(sample, next), next - sync, 0};
        count += !has_restart(&exam->survey, source, steps[count]);
    }
    qsort(steps, count, sizeof *steps, by_bytes);
    return count;
}

bool sl_find_misstep(struct sl_exam *exam, uint32_t source, uint64_t offset,
                     struct sl_misstep *misstep)
{
    struct surroundings around = look_around(exam, source, offset, MOST_STEPS / 2);
    struct sl_misstep steps[MOST_STEPS];
    size_t count = around.samples ? list_steps(exam, source, around.sample, steps) : 0;

    sl_samples_free(around.samples);
    if (count <= LEAST_STEADY_STEPS)
        return false;

    size_t period = steps[count / 2].bytes;
    bool is_short = period - steps[0].bytes > steps[count - 1].bytes - period;
    size_t jitter = steps[count - 1 - !is_short].bytes - steps[is_short].bytes;

    *misstep = steps[is_short ? 0 : count - 1];
    misstep->period = period;
    return jitter < period / 32 && (is_short ? period - misstep->bytes : misstep->bytes - period) >
                                       2 * jitter + LEAST_MISSTEP;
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
