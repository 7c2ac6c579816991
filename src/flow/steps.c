/* Builds the memo's steps. */
#include "flow/blocks.h"
#include "flow/effects.h"
#include "flow/run.h"

struct draft {
    struct sl_step step;
    uint32_t edges[SL_MAX_JOINED * SL_MAX_ATOMS];
};

static bool fits_in_step(const struct sl_flow *flow, const struct sl_step *step, uint32_t edge,
                         bool to_address)
{
    const struct sl_block *block = &flow->graph->blocks[edge / 2];
    const struct sl_range *range = &flow->graph->ranges[edge];

    /* Ordered so that no branch depends on the outcome, which cannot be predicted. */
    return block->end == SL_END_WAYPOINT && range->executed >= block->must_execute &&
           step->instructions + range->instructions <= UINT16_MAX &&
           !sl_needs_return_element(flow, range) &&
           !(step->pushes && sl_pushes_return(flow, range)) &&
           (to_address || !sl_pops_before_push(flow, range));
}

/* A step may take a reader's code from two windows, enough for a call, so that a short test shows
 * if it is stale. With one, both entries name it. */
static bool joins_window(struct sl_step *step, const struct sl_block *block)
{
    if (!block->from_reader)
        return true;
    if (!block->window || block->window > UINT16_MAX)
        return false;
    if (!step->windows[0])
        step->windows[0] = step->windows[1] = (uint16_t)block->window;
    else if (step->windows[1] == step->windows[0])
        step->windows[1] = (uint16_t)block->window;
    return block->window == step->windows[0] || block->window == step->windows[1];
}

/* A return to a call in the same step leaves the stack as it was, so the step can go on. */
static void return_within_step(const struct sl_flow *flow, struct sl_step *step)
{
    if (step->next == SL_BLOCK_AWAITED && step->pushes && !flow->options.pairs) {
        step->next = step->return_block;
        step->return_block = SL_BLOCK_LOST;
        step->pushes = 0;
    }
}

/* Adds as many of the atoms as a step can do; true if that is all of them. */
static bool extend(struct sl_flow *flow, struct draft *draft, uint32_t atoms)
{
    struct sl_graph *graph = flow->graph;
    struct sl_step *step = &draft->step;
    bool to_address = atoms == SL_ATOM_TO_ADDRESS;

    for (atoms = to_address ? SL_ATOM_E : atoms; atoms != SL_NO_ATOMS; atoms >>= 1) {
        return_within_step(flow, step);

        uint32_t block = step->next;
        uint32_t edge = block * 2 + (atoms & 1);
        if (block < SL_BLOCK_FIRST_REAL)
            return false;
        if (graph->blocks[block].end == SL_END_UNREAD)
            sl_read_block(flow, block, (struct sl_goal){.kind = SL_GOAL_WAYPOINT});
        if (!fits_in_step(flow, step, edge, to_address) ||
            !joins_window(step, &graph->blocks[block]))
            return false;

        draft->edges[step->edge_count++] = edge;
        step->instructions += (uint16_t)graph->ranges[edge].instructions;
        if (sl_pushes_return(flow, &graph->ranges[edge])) {
            step->return_block = sl_graph_next(graph, block, false);
            step->pushes = 1;
        }
        step->next = to_address && sl_takes_any_address(&graph->ranges[edge])
                         ? SL_BLOCK_AWAITED
                         : sl_graph_next(graph, block, edge % 2);
    }
    return true;
}

static struct sl_step *keep(struct sl_graph *graph, const struct draft *draft)
{
    if (!draft->step.edge_count || graph->out_of_memory)
        return NULL;

    struct sl_step *added = sl_memo_add(&graph->memo, &draft->step, draft->edges);
    graph->out_of_memory = !added;
    return added;
}

struct sl_step *sl_flow_step(struct sl_flow *flow, uint32_t atoms)
{
    if ((flow->code_may_change && !flow->options.stamps) || flow->block < SL_BLOCK_FIRST_REAL)
        return NULL;

    struct sl_run run = sl_run_begin(flow);
    struct sl_step *step = sl_run_find_step(&run, atoms);
    if (!step) {
        struct draft draft;
        draft.step = (struct sl_step){.block = flow->block, .atoms = atoms, .next = flow->block};
        extend(flow, &draft, atoms);
        step = keep(flow->graph, &draft);
    }
    return step && !sl_step_may_be_stale(flow, step) ? step : NULL;
}

bool sl_flow_join(struct sl_flow *flow, uint32_t name, const uint32_t *packets, unsigned count)
{
    struct draft draft;

    draft.step = (struct sl_step){.block = flow->block, .atoms = name, .next = flow->block};
    for (unsigned i = 0; i < count; i++)
        if (flow->code_may_change || !extend(flow, &draft, packets[i]))
            return false;
    return keep(flow->graph, &draft);
}
