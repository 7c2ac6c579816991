#include "analysis/thread_sums.h"

#include "analysis/passage.h"
#include "pipeline/digest.h"

#include <stdlib.h>

/* Owners that are not threads: those left out by the filter, and that of the source's latest sum.
 */
#define NOBODY INT64_MIN
#define AS_BEFORE INT64_MAX

struct sum {
    uint64_t instructions, cycles;
    int64_t owner;
};

/* A sum for each turn of a thread. */
struct digest {
    SL_ARRAY(struct sum) turns;
    uint32_t source;
};

struct summer {
    const struct sl_capture *capture;
    const struct sl_filter *filter;
    SL_ARRAY(struct sum) sums;
    struct sl_map by_thread; /* to 1 + an index in `sums` */
    struct sl_map by_source; /* the same for its latest range's thread, or 0 */
};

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
static bool sum_batch(const void *summer, void *to, const struct sl_batch *batch)
{
    struct digest *digest = to;

    digest->source = batch->source;
    if (!digest->turns.count && !SL_APPEND(digest->turns, (struct sum){.owner = AS_BEFORE}))
        return false;
    for (struct sl_passage passage = {0}; sl_next_passage(batch->trail, &passage);) {
        bool has_range = passage.count || passage.payer == SL_NEXT_RANGE_PAYS;
        int64_t before = SL_LAST(digest->turns).owner;
        int64_t owner = has_range ? owner_of(summer, &passage) : before;

        if (owner != before && !SL_APPEND(digest->turns, (struct sum){.owner = owner}))
            return false;
        SL_LAST(digest->turns).instructions += instructions_in(&passage, batch->graph->ranges);
        if (passage.ending && passage.payer != SL_NO_PAYER)
            SL_LAST(digest->turns).cycles += passage.ending->cycles.count;
    }
    return true;
}

static void release_digest(void *digest)
{
    free(((struct digest *)digest)->turns.items);
    *(struct digest *)digest = (struct digest){0};
}

/* Returns 1 + an index in `sums`, or 0 if memory runs out. */
static uint64_t number_thread(struct summer *summer, int64_t thread)
{
    uint64_t *known = sl_map_at(&summer->by_thread, (uint32_t)thread);

    if (known && !*known && SL_APPEND(summer->sums, (struct sum){.owner = thread}))
        *known = summer->sums.count;
    return known ? *known : 0;
}

static bool take_digest(void *user, const void *from)
{
    struct summer *summer = user;
    const struct digest *digest = from;
    uint64_t *latest = sl_map_at(&summer->by_source, digest->source);

    if (!latest)
        return false;
    SL_EACH (turn, digest->turns) {
        if (turn->owner == NOBODY)
            *latest = 0;
        else if (turn->owner != AS_BEFORE && !(*latest = number_thread(summer, turn->owner)))
            return false;
        if (*latest) {
            summer->sums.items[*latest - 1].instructions += turn->instructions;
            summer->sums.items[*latest - 1].cycles += turn->cycles;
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
    struct sl_digester digester = {.user = &summer,
                                   .size = sizeof(struct digest),
                                   .add = sum_batch,
                                   .take = take_digest,
                                   .release = release_digest};
    struct sl_job own = *job;

    own.options.split_threads = false;
    own.options.kinds = SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_CYCLES) |
                        (filter ? SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) : 0);

    enum sl_status status = sl_digest(&own, &digester, result);
    if (status == SL_OK && !add_ranges(&summer, result))
        status = SL_ERR_MEMORY;
    free(summer.sums.items);
    sl_map_release(&summer.by_thread);
    sl_map_release(&summer.by_source);
    return status;
}
