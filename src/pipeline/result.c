#include "pipeline/result.h"

#include <stdlib.h>

enum { OFFERED_BLOCKS = 4096 }; /* at once; their counts stay in the cache */

bool sl_result_init(struct sl_result *result, size_t source_count)
{
    *result = (struct sl_result){.sources = calloc(source_count + 1, sizeof *result->sources)};
    return result->sources;
}

void sl_result_release(struct sl_result *result)
{
    free(result->sources);
    free(result->misses.items);
    free(result->ranges.items);
    free(result->pairs.items);
    *result = (struct sl_result){0};
}

static void keep_gap(struct sl_source_result *result, const struct sl_element *gap)
{
    if (result->first_gap_count < SL_KEPT_GAPS)
        result->first_gaps[result->first_gap_count++] = *gap;
}

void sl_result_note_gaps(struct sl_source_result *result, const struct sl_trail *trail)
{
    for (size_t i = 0; i < trail->events.count; i++) {
        const struct sl_element *element = &trail->events.items[i].element;
        if (element->kind == SL_ELEMENT_GAP && element->gap.reason != SL_GAP_NO_CODE &&
            !element->gap.continues)
            keep_gap(result, element);
    }
}

void sl_result_add_source(struct sl_source_result *sum, const struct sl_source_result *later)
{
    sl_totals_add(&sum->totals, &later->totals);
    for (size_t i = 0; i < later->first_gap_count; i++)
        keep_gap(sum, &later->first_gaps[i]);
}

struct sl_place sl_place_of(const struct sl_graph *graph, uint32_t edge)
{
    const struct sl_view *view = sl_graph_view_of(graph, edge);
    return (struct sl_place){.code = view->code, .spaces = view->spaces, .thread = view->thread};
}

static bool harvest_block(struct sl_result *result, const struct sl_graph *graph, uint32_t block,
                          bool with_ranges)
{
    const struct sl_block_counts *counts = &graph->counts[block];
    const struct sl_range *range = &graph->ranges[(size_t)block * 2];
    bool missed = counts->misses || counts->atoms_lost;
    bool ran = range->instructions && (counts->hits[0] || counts->hits[1] || counts->cycles);

    if (missed &&
        !SL_APPEND(result->misses, (struct sl_miss){sl_place_of(graph, block * 2), range->end,
                                                    counts->misses, counts->atoms_lost}))
        return false;
    return !with_ranges || !ran ||
           SL_APPEND(result->ranges,
                     (struct sl_range_count){.place = sl_place_of(graph, block * 2),
                                             .range = *range,
                                             .target = graph->blocks[block].target,
                                             .hits = {counts->hits[0], counts->hits[1]},
                                             .cycles = counts->cycles});
}

static bool harvest_pairs(struct sl_result *result, struct sl_graph *graph)
{
    for (size_t i = 0; i < graph->pairs.capacity; i++) {
        struct sl_map_slot *slot = &graph->pairs.slots[i];
        uint32_t edge = (uint32_t)(slot->key >> 32), target = (uint32_t)slot->key;
        if (slot->key == SL_MAP_NO_KEY || !slot->value ||
            graph->ranges[edge].waypoint != SL_WAYPOINT_INDIRECT)
            continue;

        const struct sl_range *from = &graph->ranges[edge];
        struct sl_pair_count pair = {.place = sl_place_of(graph, edge),
                                     .from = from->end - from->last_size,
                                     .to = graph->ranges[(size_t)target * 2].start,
                                     .hits = slot->value,
                                     .role = from->role};
        if (!SL_APPEND(result->pairs, pair))
            return false;
        slot->value = 0;
    }
    return true;
}

bool sl_result_harvest(struct sl_result *result, struct sl_graph *graph, bool with_ranges,
                       struct sl_count_taker taker)
{
    if (with_ranges)
        sl_graph_settle_counts(graph);
    for (uint32_t block = SL_BLOCK_FIRST_REAL; block < graph->block_count; block++)
        if (!harvest_block(result, graph, block, with_ranges) ||
            (block % OFFERED_BLOCKS == 0 && !sl_result_offer(result, taker)))
            return false;
    memset(graph->counts, 0, graph->block_count * sizeof *graph->counts);
    return harvest_pairs(result, graph) && sl_result_offer(result, taker);
}

/* The shorter list is copied to the longer, so that a long one never exists twice. */
#define MOVE_ALL(to, from)                                                                         \
    __extension__({                                                                                \
        if ((to).count < (from).count) {                                                           \
            __typeof__(to) shorter = (to);                                                         \
            (to) = (from);                                                                         \
            (from) = shorter;                                                                      \
        }                                                                                          \
        bool has_room = SL_RESERVE(to, (from).count);                                              \
        while (has_room && (from).count)                                                           \
            (to).items[(to).count++] = (from).items[--(from).count];                               \
        has_room;                                                                                  \
    })

bool sl_result_absorb(struct sl_result *result, struct sl_result *other)
{
    return MOVE_ALL(result->misses, other->misses) && MOVE_ALL(result->ranges, other->ranges) &&
           MOVE_ALL(result->pairs, other->pairs);
}
