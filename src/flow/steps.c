/* Builds the memo's steps. */
#include "flow/effects.h"
#include "flow/follow.h"
#include "flow/run.h"

struct draft {
    struct sl_step step;
    uint32_t edges[SL_MAX_JOINED * SL_MAX_ATOMS];
};

_Static_assert(SL_MAX_ATOMS + SL_STEP_COPY <= SL_PASSING_EDGES, "a packet fits the passing step");

static bool fits_in_step(const struct sl_flow *flow, uint32_t edge)
{
    const struct sl_block *block = &flow->graph->blocks[edge / 2];
    const struct sl_range *range = &flow->graph->ranges[edge];

    /* Ordered so that no branch depends on the outcome, which cannot be predicted. */
    return block->end == SL_END_WAYPOINT && range->executed >= block->must_execute &&
           range->instructions <= UINT16_MAX && !sl_needs_return_element(flow, range);
}

/* False if no step can pass the edge. */
static bool make_link(struct sl_flow *flow, uint32_t edge)
{
    struct sl_graph *graph = flow->graph;
    uint32_t block = edge / 2;

    if (graph->blocks[block].end == SL_END_UNREAD)
        sl_read_block(flow, block, (struct sl_goal){.kind = SL_GOAL_WAYPOINT});
    if (!fits_in_step(flow, edge))
        return false;

    uint32_t next = sl_graph_next(graph, block, edge % 2);
    if (next == SL_BLOCK_LOST)
        return false;

    const struct sl_range *range = &graph->ranges[edge];
    unsigned flags = sl_pushes_return(flow, range) * SL_LINK_PUSHES |
                     sl_pops_before_push(flow, range) * SL_LINK_POPS_FIRST |
                     graph->blocks[block].from_reader * SL_LINK_FROM_READER |
                     sl_takes_any_address(range) * SL_LINK_TO_ANY_ADDRESS;

    graph->links[edge] = (struct sl_link){next, (uint16_t)range->instructions, (uint8_t)flags};
    return true;
}

/* A step may take a reader's code from two windows, enough for a call, so that a short test shows
 * if it is stale. With one, both entries name it. */
static bool joins_window(struct sl_step *step, const struct sl_block *block)
{
    if (!block->window || block->window > UINT16_MAX)
        return false;
    if (!step->windows[0])
        step->windows[0] = step->windows[1] = (uint16_t)block->window;
    else if (step->windows[1] == step->windows[0])
        step->windows[1] = (uint16_t)block->window;
    return block->window == step->windows[0] || block->window == step->windows[1];
}

/* Notes a link's call and its reader's window; false if the step has to end before it. */
SL_INLINE bool takes_effects(struct sl_flow *flow, struct sl_step *step, uint32_t block,
                             unsigned flags, bool to_address)
{
    if (((flags & SL_LINK_PUSHES) && step->pushes) ||
        ((flags & SL_LINK_POPS_FIRST) && !to_address) ||
        ((flags & SL_LINK_FROM_READER) && !joins_window(step, &flow->graph->blocks[block])))
        return false;
    if (flags & SL_LINK_PUSHES) {
        step->return_block = sl_graph_next(flow->graph, block, false);
        step->pushes = 1;
    }
    return true;
}

/* A return to a call in the same step leaves the stack as it was, so the step can go on. */
SL_INLINE bool returns_within_step(const struct sl_flow *flow, struct sl_step *step,
                                   uint32_t *block)
{
    if (*block != SL_BLOCK_AWAITED || !step->pushes || flow->options.pairs)
        return false;
    *block = step->return_block;
    step->return_block = SL_BLOCK_LOST;
    step->pushes = 0;
    return *block != SL_BLOCK_LOST;
}

/* Adds as many of the atoms as a step can do; true if that is all of them. */
SL_INLINE bool extend(struct sl_flow *flow, struct sl_step *step, uint32_t *edges, uint32_t atoms)
{
    const struct sl_graph *graph = flow->graph;
    bool to_address = atoms == SL_ATOM_TO_ADDRESS;
    uint32_t block = step->next, last_edge = step->last_edge;
    unsigned count = step->edge_count, instructions = step->instructions;

    for (atoms &= INT32_MAX; atoms != SL_NO_ATOMS; atoms >>= 1) {
        if (block < SL_BLOCK_FIRST_REAL && !returns_within_step(flow, step, &block))
            break;

        uint32_t edge = block * 2 + (atoms & 1);
        if (SL_UNLIKELY(!graph->links[edge].instructions) && !make_link(flow, edge))
            break;

        struct sl_link link = graph->links[edge];
        if (SL_UNLIKELY(instructions + link.instructions > UINT16_MAX) ||
            ((link.flags & ~SL_LINK_TO_ANY_ADDRESS) &&
             !takes_effects(flow, step, block, link.flags, to_address)))
            break;
        edges[count++] = last_edge = edge;
        instructions += link.instructions;
        block = to_address && (link.flags & SL_LINK_TO_ANY_ADDRESS) ? SL_BLOCK_AWAITED : link.next;
    }
    step->next = block;
    step->last_edge = last_edge;
    step->instructions = (uint16_t)instructions;
    step->edge_count = (uint8_t)count;
    return atoms == SL_NO_ATOMS;
}

struct sl_step *sl_flow_find_step(struct sl_flow *flow, uint32_t block, uint32_t atoms)
{
    struct sl_memo *memo = &flow->graph->memo;
    struct sl_step *step = &memo->passing;

    if (!sl_flow_passes_memo_by(flow))
        return sl_memo_find(memo, block, atoms);
    if (!flow->options.sums_hits)
        sl_graph_settle_step(flow->graph, step);
    *step = (struct sl_step){.next = block};
    extend(flow, step, memo->pool.items, atoms);
    return step->edge_count ? step : NULL;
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
        extend(flow, &draft.step, draft.edges, atoms);
        step = keep(flow->graph, &draft);
    }
    return step && !sl_step_may_be_stale(flow, step) ? step : NULL;
}

bool sl_flow_join(struct sl_flow *flow, uint32_t name, const uint32_t *packets, unsigned count)
{
    struct draft draft;

    draft.step = (struct sl_step){.block = flow->block, .atoms = name, .next = flow->block};
    for (unsigned i = 0; i < count; i++)
        if (flow->code_may_change || !extend(flow, &draft.step, draft.edges, packets[i]))
            return false;
    return keep(flow->graph, &draft);
}

void sl_flow_keep_through(struct sl_flow *flow, uint64_t address)
{
    struct sl_memo *memo = &flow->graph->memo;
    uint32_t name = sl_through_name(address - sl_flow_position(flow)->start);
    struct draft draft;

    if (!name || !sl_flow_knows_address(flow) || flow->options.split_source_ranges ||
        flow->code_may_change || memo->rest_bytes || sl_memo_find(memo, flow->block, name))
        return;

    uint32_t span = sl_flow_prepare(flow, (struct sl_goal){SL_GOAL_THROUGH, address});
    draft.step = (struct sl_step){.block = flow->block, .atoms = name, .next = span};
    extend(flow, &draft.step, draft.edges, SL_ATOM_E);
    keep(flow->graph, &draft);
}
