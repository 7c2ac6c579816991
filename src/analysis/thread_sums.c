/* The sums travel as a renderer's text, which drops those of pieces that are decoded again. */
#include "analysis/thread_sums.h"

#include "analysis/passage.h"
#include "pipeline/render.h"

#include <stdlib.h>

struct sum {
    uint64_t instructions, cycles;
    int32_t thread;
};

struct summer {
    const struct sl_capture *capture;
    const struct sl_filter *filter;
    SL_ARRAY(struct sum) sums;
    struct sl_map by_thread; /* to 1 + an index in `sums` */
};

static void *share(void *summer)
{
    return summer;
}

static void keep(void *summer)
{
    (void)summer;
}

static bool put_sum(sl_text *out, const struct sum *sum)
{
    if (!SL_RESERVE(*out, sizeof *sum))
        return false;
    memcpy(out->items + out->count, sum, sizeof *sum);
    out->count += sizeof *sum;
    return true;
}

static uint64_t instructions_in(const struct sl_passage *passage, const struct sl_range *ranges)
{
    uint64_t instructions = 0;

    for (size_t i = 0; i < passage->count; i++)
        instructions += ranges[passage->edges[i]].instructions;
    return instructions;
}

static bool sum_batch(void *user, const struct sl_batch *batch, sl_text *out)
{
    const struct summer *summer = user;
    struct sum sum = {.thread = sl_thread_of(&batch->trail->context)};

    for (struct sl_passage passage = {0}; sl_next_passage(batch->trail, &passage);) {
        if (!sl_filter_has_passage(summer->filter, summer->capture, &passage))
            continue;
        if (sl_thread_of(passage.context) != sum.thread) {
            if (!put_sum(out, &sum))
                return false;
            sum = (struct sum){.thread = sl_thread_of(passage.context)};
        }
        sum.instructions += instructions_in(&passage, batch->graph->ranges);
        if (passage.ending && passage.payer != SL_NO_PAYER)
            sum.cycles += passage.ending->cycles.count;
    }
    return put_sum(out, &sum);
}

static bool add_sums(void *user, const char *text, size_t size)
{
    struct summer *summer = user;
    struct sum sum;

    for (size_t at = 0; at < size; at += sizeof sum) {
        memcpy(&sum, text + at, sizeof sum);

        uint64_t *known = sl_map_at(&summer->by_thread, (uint32_t)sum.thread);
        if (known && !*known && SL_APPEND(summer->sums, (struct sum){.thread = sum.thread}))
            *known = summer->sums.count;
        if (!known || !*known)
            return false;
        summer->sums.items[*known - 1].instructions += sum.instructions;
        summer->sums.items[*known - 1].cycles += sum.cycles;
    }
    return true;
}

static bool add_ranges(const struct summer *summer, struct sl_result *result)
{
    SL_EACH (sum, summer->sums) {
        struct sl_range_count count = {
            .place.thread = sum->thread,
            .range = {.end = 4, .instructions = 1, .isa = SL_ISA_A64, .last_size = 4},
            .hits = {sum->instructions},
            .cycles = sum->cycles};
        if (sum->instructions && !SL_APPEND(result->ranges, count))
            return false;
    }
    return true;
}

enum sl_status sl_sum_threads(const struct sl_job *job, const struct sl_filter *filter,
                              struct sl_result *result)
{
    struct summer summer = {.capture = job->capture, .filter = filter};
    struct sl_renderer renderer = {
        .user = &summer, .open = share, .close = keep, .format = sum_batch, .write = add_sums};
    struct sl_job own = *job;

    own.options.split_threads = false;
    own.options.kinds = SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_CYCLES) |
                        (filter ? SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) : 0);

    enum sl_status status = sl_render(&own, &renderer, result);
    if (status == SL_ERR_IO || (status == SL_OK && !add_ranges(&summer, result)))
        status = SL_ERR_MEMORY;
    free(summer.sums.items);
    sl_map_release(&summer.by_thread);
    return status;
}
