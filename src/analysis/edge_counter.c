#include "analysis/edge_counter.h"

#include "analysis/passage.h"
#include "pipeline/walk.h"

#include <stdlib.h>

enum { MOST_TALLIES = 1 << 17 }; /* in a filtered tally, before they move to its result */

/* An edge that was met since the last hand-over. Number 0 stands for none. */
struct tally {
    uint64_t hits;
    uint32_t edge;
    bool awaits_target; /* a taken indirect branch */
};

struct source_state {
    uint32_t latest;     /* the tally of the range before */
    bool has_broken_off; /* since then */
    uint64_t coming_cycles;
};

struct sl_edge_counter {
    const struct sl_job *job;
    const struct sl_filter *filter;
    struct source_state *sources;
    SL_ARRAY(uint32_t) by_edge;
    SL_ARRAY(struct tally) tallies;
    SL_ARRAY(struct sl_range_count) ranges; /* beside each tally; copied, as the graph may forget */
    struct sl_map pairs;                    /* from two tallies to a count */
    uint32_t generation;
};

/* Returns 0 if memory runs out. */
static uint32_t add_tally(struct sl_edge_counter *counter, struct tally tally,
                          const struct sl_range_count *range)
{
    if (!SL_RESERVE(counter->tallies, 1) || !SL_APPEND(counter->ranges, *range))
        return 0;
    counter->tallies.items[counter->tallies.count] = tally;
    return (uint32_t)counter->tallies.count++;
}

struct sl_edge_counter *sl_edge_counter_new(const struct sl_job *job,
                                            const struct sl_filter *filter)
{
    struct sl_edge_counter *counter = calloc(1, sizeof *counter);
    if (!counter)
        return NULL;

    counter->job = job;
    counter->filter = filter;
    counter->sources = calloc(sl_capture_source_room(job->capture) + 1, sizeof *counter->sources);
    add_tally(counter, (struct tally){0}, &(struct sl_range_count){0});
    if (counter->sources && counter->tallies.count)
        return counter;
    sl_edge_counter_free(counter);
    return NULL;
}

void sl_edge_counter_free(struct sl_edge_counter *counter)
{
    if (!counter)
        return;
    free(counter->sources);
    free(counter->by_edge.items);
    free(counter->tallies.items);
    free(counter->ranges.items);
    sl_map_release(&counter->pairs);
    free(counter);
}

static void forget_edges(struct sl_edge_counter *counter)
{
    for (size_t i = 1; i < counter->tallies.count; i++)
        counter->by_edge.items[counter->tallies.items[i].edge] = 0;
}

static bool follow_graph(struct sl_edge_counter *counter, const struct sl_graph *graph)
{
    if (graph->generation != counter->generation)
        forget_edges(counter);
    counter->generation = graph->generation;
    return SL_EXTEND(counter->by_edge, 2 * (size_t)graph->block_count);
}

static SL_NOINLINE uint32_t meet_edge(struct sl_edge_counter *counter, const struct sl_graph *graph,
                                      uint32_t edge)
{
    struct sl_range_count range = {.place = sl_place_of(graph, edge),
                                   .range = graph->ranges[edge],
                                   .target = graph->blocks[edge / 2].target};
    struct tally tally = {
        .edge = edge, .awaits_target = edge % 2 && range.range.waypoint == SL_WAYPOINT_INDIRECT};

    return counter->by_edge.items[edge] = add_tally(counter, tally, &range);
}

static bool add_pair(struct sl_edge_counter *counter, uint32_t from, uint32_t to)
{
    uint64_t *count = to ? sl_map_at_hot(&counter->pairs, (uint64_t)from << 32 | to) : NULL;

    if (count)
        ++*count;
    return count;
}

static bool add_edges(struct sl_edge_counter *counter, const struct sl_batch *batch,
                      const uint32_t *edges, size_t count)
{
    struct source_state *source = &counter->sources[batch->source];
    const uint32_t *by_edge = counter->by_edge.items;
    uint32_t latest = source->latest;
    bool awaits_target = !source->has_broken_off && counter->tallies.items[latest].awaits_target;

    for (size_t i = 0; i < count; i++) {
        uint32_t index = by_edge[edges[i]];
        if (SL_UNLIKELY(!index) && !(index = meet_edge(counter, batch->graph, edges[i])))
            return false;
        if (awaits_target && !add_pair(counter, latest, index))
            return false;
        counter->tallies.items[index].hits++;
        awaits_target = counter->tallies.items[index].awaits_target;
        latest = index;
    }
    counter->ranges.items[by_edge[edges[0]]].cycles += source->coming_cycles;
    *source = (struct source_state){.latest = latest};
    return true;
}

/* The flow breaks off. If that was at a branch's target, the branch still counts. */
static bool break_off(struct sl_edge_counter *counter, struct source_state *source,
                      bool has_address, uint64_t address)
{
    uint32_t from = source->has_broken_off ? 0 : source->latest;

    source->has_broken_off = true;
    if (!has_address || !counter->tallies.items[from].awaits_target)
        return true;
    struct sl_range_count target = {.range.start = address};
    return add_pair(counter, from, add_tally(counter, (struct tally){0}, &target));
}

static bool add_ending(struct sl_edge_counter *counter, struct source_state *source,
                       const struct sl_passage *passage)
{
    const struct sl_element *event = passage->ending;

    switch (event->kind) {
    case SL_ELEMENT_CYCLES:
        if (passage->payer == SL_NEXT_RANGE_PAYS)
            source->coming_cycles += event->cycles.count;
        else if (passage->payer == SL_LATEST_RANGE_PAYS)
            counter->ranges.items[source->latest].cycles += event->cycles.count;
        return true;
    case SL_ELEMENT_EXCEPTION:
        return break_off(counter, source, event->exception.has_return_address,
                         event->exception.return_address);
    case SL_ELEMENT_GAP:
        source->coming_cycles = 0;
        return break_off(counter, source, event->gap.reason == SL_GAP_NO_CODE, event->gap.address);
    case SL_ELEMENT_UNKNOWN_PATH:
    case SL_ELEMENT_UNSYNCED:
    case SL_ELEMENT_TRACE_ON: return break_off(counter, source, false, 0);
    default: return true;
    }
}

bool sl_edge_counter_add(struct sl_edge_counter *counter, const struct sl_batch *batch)
{
    struct source_state *source = &counter->sources[batch->source];
    bool ok = follow_graph(counter, batch->graph);

    for (struct sl_passage passage = {0}; ok && sl_next_passage(batch->trail, &passage);) {
        if (passage.count &&
            sl_filter_has_passage(counter->filter, counter->job->capture, &passage))
            ok = add_edges(counter, batch, passage.edges, passage.count);
        else if (passage.count)
            *source = (struct source_state){0};
        ok = ok && (!passage.ending || add_ending(counter, source, &passage));
    }
    return ok;
}

static void move_counts(struct sl_edge_counter *counter, struct sl_result *result)
{
    struct sl_range_count *ranges = counter->ranges.items;

    for (size_t i = 1; i < counter->tallies.count; i++) {
        const struct tally *tally = &counter->tallies.items[i];
        ranges[i].hits[tally->edge % 2] = tally->hits;
        if (tally->hits || ranges[i].cycles)
            result->ranges.items[result->ranges.count++] = ranges[i];
    }
    for (size_t i = 0; i < counter->pairs.capacity; i++) {
        const struct sl_map_slot *slot = &counter->pairs.slots[i];
        if (slot->key == SL_MAP_NO_KEY)
            continue;
        const struct sl_range_count *from = &ranges[slot->key >> 32];
        result->pairs.items[result->pairs.count++] = (struct sl_pair_count){
            from->place, from->range.end - from->range.last_size,
            ranges[(uint32_t)slot->key].range.start, slot->value, from->range.role};
    }
}

/* Leaves only an empty copy of each source's latest tally, which needs room behind the others. */
static void restart_tallies(struct sl_edge_counter *counter)
{
    struct tally *tallies = counter->tallies.items;
    struct sl_range_count *ranges = counter->ranges.items;
    size_t end = counter->tallies.count;
    uint32_t kept = 0;

    for (size_t i = 0; i < counter->job->capture->sources.count; i++) {
        uint32_t *latest = &counter->sources[i].latest;
        if (!*latest)
            continue;
        tallies[end + kept] = (struct tally){.awaits_target = tallies[*latest].awaits_target};
        ranges[end + kept] =
            (struct sl_range_count){.place = ranges[*latest].place, .range = ranges[*latest].range};
        *latest = ++kept;
    }
    memmove(tallies + 1, tallies + end, kept * sizeof *tallies);
    memmove(ranges + 1, ranges + end, kept * sizeof *ranges);
    counter->tallies.count = counter->ranges.count = 1 + (size_t)kept;
}

/* Moves the counts so far to the result. The sources' flows carry on. */
static bool spill(struct sl_edge_counter *counter, struct sl_result *result)
{
    size_t source_count = counter->job->capture->sources.count;

    if (!SL_RESERVE(counter->tallies, source_count) || !SL_RESERVE(counter->ranges, source_count))
        return false;

    bool ok = SL_RESERVE(result->ranges, counter->tallies.count) &&
              SL_RESERVE(result->pairs, counter->pairs.count);
    if (ok)
        move_counts(counter, result);
    forget_edges(counter);
    restart_tallies(counter);
    sl_map_release(&counter->pairs);
    return ok;
}

bool sl_edge_counter_hand_over(struct sl_edge_counter *counter, struct sl_result *result)
{
    memset(counter->sources, 0, counter->job->capture->sources.count * sizeof *counter->sources);
    return spill(counter, result);
}

/* Tallies pile up with each clearing of the graph and each break in the flow, so they are moved to
 * `counted` and added up there. */
static enum sl_status count_walk(struct sl_edge_counter *counter, struct sl_walk *walk,
                                 struct sl_result *counted)
{
    struct sl_batch batch;
    enum sl_status status;

    while ((status = sl_walk_next(walk, &batch)) == SL_OK || status == SL_NEED_INPUT) {
        if (status == SL_OK && !sl_edge_counter_add(counter, &batch))
            return SL_ERR_MEMORY;
        if (counter->tallies.count > MOST_TALLIES &&
            (!spill(counter, counted) || !sl_result_offer(counted, counter->job->taker) ||
             !sl_result_compact(counted)))
            return SL_ERR_MEMORY;
    }
    if (status != SL_END)
        return status;
    return sl_edge_counter_hand_over(counter, counted) ? SL_OK : SL_ERR_MEMORY;
}

enum sl_status sl_tally_filtered(const struct sl_job *job, const struct sl_filter *filter,
                                 struct sl_result *result)
{
    struct sl_job ordered = *job;
    struct sl_walk *walk = NULL;
    struct sl_result counted = {0};

    ordered.options.ordered = true;
    struct sl_edge_counter *counter = sl_edge_counter_new(job, filter);
    enum sl_status status = counter ? sl_walk_new(&ordered, &walk) : SL_ERR_MEMORY;
    if (status == SL_OK)
        status = count_walk(counter, walk, &counted);
    if (status == SL_OK)
        status = sl_walk_take_result(walk, result);
    if (status == SL_OK && !sl_result_absorb(result, &counted))
        status = SL_ERR_MEMORY;
    sl_result_release(&counted);
    sl_walk_free(walk);
    sl_edge_counter_free(counter);
    return status;
}
