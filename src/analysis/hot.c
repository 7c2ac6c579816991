#include "analysis/hot.h"

#include "input/names.h"
#include "protocol/itm/dwt.h"
#include "util/error.h"

#include <stdlib.h>

enum sl_status sl_hot_start(struct sl_hot *hot, const struct sl_job *job,
                            const struct sl_open_options *options)
{
    struct sl_job own = *job;

    hot->capture = job->capture;
    hot->options = options;
    hot->first_late_source = job->capture->sources.count;
    hot->counts_samples = true;
    for (uint32_t i = 0; i < job->capture->sources.count; i++)
        hot->counts_samples &=
            !sl_job_selects(job, i) ||
            !sl_traces_instructions(job->capture->sources.items[i].config.protocol);
    own.options.ordered = false;
    own.options.kinds =
        SL_KIND_BIT(SL_ELEMENT_GAP) | (hot->counts_samples ? SL_KIND_BIT(SL_ELEMENT_ITM) : 0);
    hot->counts = sl_counts_new(options);
    return hot->counts ? sl_walk_new(&own, &hot->walk) : SL_ERR_MEMORY;
}

static bool count_sample(struct sl_hot *hot, const struct sl_element *element)
{
    const struct sl_itm *itm = &element->itm;

    if (element->kind != SL_ELEMENT_ITM || itm->kind != SL_ITM_HARDWARE)
        return true;

    enum sl_dwt_kind kind = sl_dwt_kind_of(itm->port, itm->size);
    hot->asleep += kind == SL_DWT_SLEEP_SAMPLE;
    if (kind != SL_DWT_PC_SAMPLE)
        return true;

    uint64_t *count = sl_map_at(&hot->samples, (uint64_t)element->source << 32 | itm->value);
    if (count)
        ++*count;
    return count;
}

enum sl_status sl_hot_advance(struct sl_hot *hot)
{
    struct sl_batch batch;

    SL_TRY(sl_walk_next(hot->walk, &batch));
    SL_EACH (event, batch.trail->events)
        if (hot->counts_samples && !count_sample(hot, &event->element))
            return SL_ERR_MEMORY;
    return SL_OK;
}

/* A sample counts as one run of the shortest instruction. */
static bool add_samples(struct sl_hot *hot, struct sl_result *result)
{
    for (size_t i = 0; i < hot->samples.capacity; i++) {
        struct sl_map_slot slot = hot->samples.slots[i];
        if (slot.key == SL_MAP_NO_KEY)
            continue;

        uint64_t address = (uint32_t)slot.key & ~UINT32_C(1);
        struct sl_range_count count = {
            .place = {sl_fixed_code(hot->capture->sources.items[slot.key >> 32].chooser),
                      SL_SPACE_ANY, -1},
            .range = {address, address + 2, 1, SL_ISA_T32, .last_size = 2},
            .hits = {slot.value}};
        if (!SL_APPEND(result->ranges, count))
            return false;
    }
    sl_map_release(&hot->samples);
    return true;
}

static bool instructions_began_late(const struct sl_hot *hot)
{
    for (size_t i = hot->first_late_source; i < hot->capture->sources.count; i++)
        if (sl_traces_instructions(hot->capture->sources.items[i].config.protocol))
            return true;
    return false;
}

/* Samples and instructions do not add up. */
static bool give_up_samples(struct sl_hot *hot)
{
    hot->counts_samples = false;
    hot->asleep = hot->rows.count = 0;
    sl_map_release(&hot->samples);
    sl_map_release(&hot->earlier);
    sl_counts_free(hot->counts);
    hot->counts = sl_counts_new(hot->options);
    return hot->counts;
}

static bool take_counts(struct sl_hot *hot)
{
    if (hot->counts_samples && instructions_began_late(hot) && !give_up_samples(hot))
        return false;

    struct sl_result result = {0};
    bool ok = sl_walk_take_result(hot->walk, &result) == SL_OK && add_samples(hot, &result) &&
              sl_counts_add(hot->counts, hot->capture, &result, false);

    ok = ok && sl_result_absorb(&result, &hot->losses);
    sl_result_release(&hot->losses);
    hot->losses = result;
    return ok && sl_counts_settle(hot->counts) && sl_result_combine(&hot->losses);
}

static bool add_row(struct sl_hot *hot, const struct sl_flat_row *flat)
{
    /* Not by the image's index, which changes when another image first runs. */
    uint64_t key = (uint64_t)sl_hash((uintptr_t)flat->entry) << 32 ^ flat->start;
    uint64_t *earlier = sl_map_at(&hot->earlier, key >> 1);
    if (!earlier)
        return false;

    struct sl_hot_row row = {*flat, flat->instructions - SL_MIN(*earlier, flat->instructions)};
    *earlier = flat->instructions;
    hot->total += flat->instructions;
    hot->recent += row.recent;
    return SL_APPEND(hot->rows, row);
}

static int compare_totals(const void *first, const void *second)
{
    const struct sl_flat_row *a = &((const struct sl_hot_row *)first)->flat;
    const struct sl_flat_row *b = &((const struct sl_hot_row *)second)->flat;
    int order = SL_COMPARE(b->instructions, a->instructions);

    return order ? order : SL_COMPARE(a->start, b->start);
}

static int compare_recent(const void *first, const void *second)
{
    const struct sl_hot_row *a = first, *b = second;
    int order = SL_COMPARE(b->recent, a->recent);

    return order ? order : compare_totals(first, second);
}

enum sl_status sl_hot_update(struct sl_hot *hot, bool by_recent)
{
    struct sl_flat flat = {0};
    bool ok = take_counts(hot) && sl_flat_build(&flat, hot->counts, SL_BY_FUNCTION);

    hot->total = hot->recent = hot->rows.count = 0;
    SL_EACH (row, flat.rows)
        ok = ok && add_row(hot, row);
    if (ok && hot->asleep)
        ok = add_row(hot, &(struct sl_flat_row){.instructions = hot->asleep});
    free(flat.rows.items);
    SL_SORT(hot->rows, by_recent ? compare_recent : compare_totals);
    return ok && !sl_symbols_ran_out_of_memory(hot->counts->symbols) ? SL_OK : SL_ERR_MEMORY;
}

void sl_hot_release(struct sl_hot *hot)
{
    sl_walk_free(hot->walk);
    sl_counts_free(hot->counts);
    sl_result_release(&hot->losses);
    sl_map_release(&hot->samples);
    sl_map_release(&hot->earlier);
    free(hot->rows.items);
}
