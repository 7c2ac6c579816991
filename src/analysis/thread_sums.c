/* The sums travel as a renderer's text, which drops those of pieces that are decoded again. */
#include "analysis/thread_sums.h"

#include "analysis/passage.h"
#include "pipeline/render.h"

#include <stdlib.h>

/* Owners that are not threads: those left out by the filter, and that of the source's latest sum.
 */
#define NOBODY INT64_MIN
#define AS_BEFORE INT64_MAX

struct sum {
    uint64_t instructions, cycles;
    int64_t owner;
    uint64_t source;
};

struct summer {
    const struct sl_capture *capture;
    const struct sl_filter *filter;
    SL_ARRAY(struct sum) sums;
    struct sl_map by_thread; /* to 1 + an index in `sums` */
    struct sl_map by_source; /* the same for its latest range's thread, or 0 */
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

static int64_t owner_of(const struct summer *summer, const struct sl_passage *passage)
{
    return sl_filter_has_passage(summer->filter, summer->capture, passage)
               ? sl_thread_of(passage->context)
               : NOBODY;
}

/* Cycles that the latest range pays can come after a switch, and in a later batch. */
static bool sum_batch(void *user, const struct sl_batch *batch, sl_text *out)
{
    struct sum sum = {.owner = AS_BEFORE, .source = batch->source};

    for (struct sl_passage passage = {0}; sl_next_passage(batch->trail, &passage);) {
        bool has_range = passage.count || passage.payer == SL_NEXT_RANGE_PAYS;
        int64_t owner = has_range ? owner_of(user, &passage) : sum.owner;

        if (owner != sum.owner) {
            if (!put_sum(out, &sum))
                return false;
            sum = (struct sum){.owner = owner, .source = batch->source};
        }
        sum.instructions += instructions_in(&passage, batch->graph->ranges);
        if (passage.ending && passage.payer != SL_NO_PAYER)
            sum.cycles += passage.ending->cycles.count;
    }
    return put_sum(out, &sum);
}

/* Returns 1 + an index in `sums`, or 0 if memory runs out. */
static uint64_t number_thread(struct summer *summer, int64_t thread)
{
    uint64_t *known = sl_map_at(&summer->by_thread, (uint32_t)thread);

    if (known && !*known && SL_APPEND(summer->sums, (struct sum){.owner = thread}))
        *known = summer->sums.count;
    return known ? *known : 0;
}

static bool add_sums(void *user, const char *text, size_t size)
{
    struct summer *summer = user;
    struct sum sum;

    for (size_t at = 0; at < size; at += sizeof sum) {
        memcpy(&sum, text + at, sizeof sum);

        uint64_t *latest = sl_map_at(&summer->by_source, sum.source);
        if (!latest)
            return false;
        if (sum.owner == NOBODY)
            *latest = 0;
        else if (sum.owner != AS_BEFORE && !(*latest = number_thread(summer, sum.owner)))
            return false;
        if (*latest) {
            summer->sums.items[*latest - 1].instructions += sum.instructions;
            summer->sums.items[*latest - 1].cycles += sum.cycles;
        }
    }
    return true;
}

static bool add_ranges(const struct summer *summer, struct sl_result *result)
{
    SL_EACH (sum, summer->sums) {
        struct sl_range_count count = {
            .place.thread = (int32_t)sum->owner,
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
    sl_map_release(&summer.by_source);
    return status;
}
