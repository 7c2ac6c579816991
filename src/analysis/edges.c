#include "analysis/edge_counter.h"
#include "pipeline/decoder.h"
#include "util/error.h"
#include "util/sort.h"

#include <sightline/edges.h>
#include <stdlib.h>

struct sl_edges {
    struct sl_decoder *decoder;
    struct sl_edge_counter *counter;
    struct sl_result counted; /* kept for its storage */
    SL_ARRAY(struct sl_edge) list;
    size_t merged_count; /* of the list, when it last held each edge once */
    uint64_t gaps;
};

enum sl_status sl_edges_new(enum sl_framing framing, const struct sl_source *sources,
                            size_t source_count, const struct sl_code *code,
                            struct sl_edges **edges)
{
    struct sl_edges *made = calloc(1, sizeof *made);
    enum sl_status status =
        made ? sl_decoder_new(framing, sources, source_count, code, &made->decoder) : SL_ERR_MEMORY;

    if (status == SL_OK) {
        made->counter = sl_edge_counter_new(sl_decoder_job(made->decoder), NULL);
        status = made->counter ? SL_OK : SL_ERR_MEMORY;
    }
    if (status == SL_OK)
        *edges = made;
    else
        sl_edges_free(made);
    return status;
}

void sl_edges_free(struct sl_edges *edges)
{
    if (!edges)
        return;
    sl_edge_counter_free(edges->counter);
    sl_decoder_free(edges->decoder);
    sl_result_release(&edges->counted);
    free(edges->list.items);
    free(edges);
}

static void add_edge(struct sl_edges *edges, uint64_t from, uint64_t to, uint64_t count)
{
    if (count)
        edges->list.items[edges->list.count++] = (struct sl_edge){from, to, count};
}

static enum sl_status take_counts(struct sl_edges *edges)
{
    struct sl_result *counted = &edges->counted;

    counted->ranges.count = counted->pairs.count = 0;
    if (!sl_edge_counter_hand_over(edges->counter, counted) ||
        !SL_RESERVE(edges->list, 2 * counted->ranges.count + counted->pairs.count))
        return SL_ERR_MEMORY;
    SL_EACH (entry, counted->ranges) {
        const struct sl_range *range = &entry->range;
        if (sl_range_ends_in_branch(range))
            add_edge(edges, range->end - range->last_size, range->end, entry->hits[0]);
        if (range->waypoint == SL_WAYPOINT_DIRECT)
            add_edge(edges, range->end - range->last_size, entry->target, entry->hits[1]);
    }
    SL_EACH (pair, counted->pairs)
        add_edge(edges, pair->from, pair->to, pair->hits);
    return SL_OK;
}

static enum sl_status decode(struct sl_edges *edges, size_t size)
{
    struct sl_walk *walk = sl_decoder_walk(edges->decoder);
    struct sl_batch batch;
    enum sl_status status;

    while ((status = sl_walk_next(walk, &batch)) == SL_OK)
        if (!sl_edge_counter_add(edges->counter, &batch))
            return SL_ERR_MEMORY;

    struct sl_totals totals = sl_walk_totals(walk);
    edges->gaps += totals.gaps + (size && !totals.syncs && !totals.ranges);
    return status == SL_END ? SL_OK : status;
}

enum sl_status sl_edges_add(struct sl_edges *edges, const void *trace, size_t size)
{
    size_t count;

    /* Without resets, the list would grow by every buffer's edges. */
    if (edges->list.count > 2 * edges->merged_count)
        sl_edges_list(edges, &count);
    SL_TRY(sl_decoder_restart(edges->decoder));
    SL_TRY(sl_decoder_feed(edges->decoder, trace, size));
    sl_decoder_finish(edges->decoder);
    SL_TRY(decode(edges, size));
    return take_counts(edges);
}

void sl_edges_reset(struct sl_edges *edges)
{
    edges->list.count = edges->merged_count = 0;
    edges->gaps = 0;
}

static int compare_edges(const void *left, const void *right)
{
    const struct sl_edge *a = left, *b = right;
    return a->from != b->from ? SL_COMPARE(a->from, b->from) : SL_COMPARE(a->to, b->to);
}

static void add_count(void *sum, const void *item)
{
    ((struct sl_edge *)sum)->count += ((const struct sl_edge *)item)->count;
}

const struct sl_edge *sl_edges_list(struct sl_edges *edges, size_t *count)
{
    *count = edges->merged_count = SL_ADD_UP_BY_KEY(edges->list, compare_edges, add_count);
    return edges->list.items;
}

void sl_edges_add_to_map(const struct sl_edges *edges, uint8_t *map, size_t size)
{
    SL_EACH (edge, edges->list) {
        uint64_t hash = sl_hash((uint64_t)sl_hash(edge->from) << 16 ^ edge->to);
        uint8_t *counter = size ? &map[hash * (uint32_t)SL_MIN(size, UINT32_MAX) >> 32] : NULL;
        if (counter)
            *counter = (uint8_t)SL_MIN(*counter + edge->count, UINT8_MAX);
    }
}

uint64_t sl_edges_gaps(const struct sl_edges *edges)
{
    return edges->gaps;
}
