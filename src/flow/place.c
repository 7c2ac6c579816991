#include "flow/place.h"

#include "flow/follow.h"

static void save_spot(const struct sl_graph *graph, uint32_t block, struct sl_spot *spot)
{
    spot->block = (uint8_t)SL_MIN(block, SL_BLOCK_FIRST_REAL);
    spot->address = sl_graph_range(graph, block)->start;
    spot->isa = sl_graph_range(graph, block)->isa;
    spot->it_left = graph->blocks[block].it_before;
}

static uint32_t restore_spot(struct sl_flow *flow, const struct sl_spot *spot)
{
    if (spot->block != SL_BLOCK_FIRST_REAL)
        return spot->block;
    return sl_graph_block_at(flow->graph, flow->view, spot->address, spot->isa, spot->it_left);
}

static void save_past(const struct sl_graph *graph, uint32_t edge, struct sl_past_block *past)
{
    if (edge / 2 < SL_BLOCK_FIRST_REAL)
        return;

    const struct sl_view *view = sl_graph_view_of(graph, edge);
    memcpy(&past->range, &graph->ranges[edge], sizeof past->range);
    past->target = graph->blocks[edge / 2].target;
    past->code = view->code;
    past->thread = view->thread;
    past->spaces = view->spaces;
}

static uint32_t restore_past(struct sl_graph *graph, const struct sl_past_block *past)
{
    if (!past->spaces)
        return 0;

    struct sl_view view = {.code = past->code, .thread = past->thread, .spaces = past->spaces};
    uint32_t block =
        sl_graph_loose_block(graph, sl_graph_view(graph, &view, false), &past->range, past->target);
    return block ? block * 2 + past->range.executed : 0;
}

void sl_flow_save(const struct sl_flow *flow, struct sl_flow_place *place)
{
    const struct sl_graph *graph = flow->graph;

    memset(place, 0, sizeof *place);
    place->facts = flow->facts;
    place->facts.in_gap = sl_flow_in_gap(flow);
    save_spot(graph, flow->block, &place->position);
    for (uint32_t depth = 0; depth < SL_RETURN_STACK_SLOTS; depth++)
        save_spot(graph, flow->stack[(flow->stack_top - depth) % SL_RETURN_STACK_SLOTS],
                  &place->stack[depth]);
    save_past(graph, flow->last_edge, &place->last);
    save_past(graph, flow->missed_block * 2, &place->missed);
}

void sl_flow_restore(struct sl_flow *flow, const struct sl_flow_place *place)
{
    flow->block = SL_BLOCK_LOST;
    sl_flow_clear_returns(flow);
    flow->facts = place->facts;
    flow->ranges_at_gap = flow->totals.ranges;
    sl_flow_choose_code(flow);
    sl_flow_distrust_reader(flow);

    flow->block = restore_spot(flow, &place->position);
    for (uint32_t depth = 0; depth < SL_RETURN_STACK_SLOTS; depth++)
        flow->stack[(flow->stack_top - depth) % SL_RETURN_STACK_SLOTS] =
            restore_spot(flow, &place->stack[depth]);
    flow->last_edge = restore_past(flow->graph, &place->last);
    flow->missed_block = restore_past(flow->graph, &place->missed) / 2;
}

/* `seen` maps an edge to one more than its index. */
static bool keep_range(const struct sl_graph *graph, sl_kept_ranges *kept, struct sl_map *seen,
                       uint32_t *edge)
{
    uint64_t *number = sl_map_at(seen, *edge);

    if (!number || (!*number && !SL_APPEND(*kept, (struct sl_kept_range){0})))
        return false;
    if (!*number) {
        *number = kept->count;
        save_past(graph, *edge, &kept->items[kept->count - 1].past);
    }
    *edge = (uint32_t)*number - 1;
    return true;
}

bool sl_trails_save(struct sl_graph *graph, sl_kept_ranges *kept)
{
    struct sl_map seen = {0};
    bool saved = true;

    for (struct sl_flow *flow = graph->flows; flow; flow = flow->next_attached) {
        for (size_t i = 0; saved && i < flow->trail.edges.count; i++)
            saved = keep_range(graph, kept, &seen, &flow->trail.edges.items[i]);
    }
    sl_map_release(&seen);
    return saved;
}

void sl_trails_restore(struct sl_graph *graph, sl_kept_ranges *kept)
{
    for (struct sl_flow *flow = graph->flows; flow; flow = flow->next_attached) {
        for (size_t i = 0; i < flow->trail.edges.count; i++) {
            struct sl_kept_range *range = &kept->items[flow->trail.edges.items[i]];
            if (!range->edge)
                range->edge = restore_past(graph, &range->past);
            flow->trail.edges.items[i] = range->edge;
        }
    }
}
