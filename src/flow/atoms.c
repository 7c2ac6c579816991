/* Follows atoms and addresses: by the memo's steps where it can, and otherwise one at a time. */
#include "flow/effects.h"
#include "flow/follow.h"
#include "flow/run.h"

static const struct sl_goal to_waypoint = {.kind = SL_GOAL_WAYPOINT};

static uint64_t last_instruction(const struct sl_range *range)
{
    return range->end - range->last_size;
}

void sl_flow_count_pair(struct sl_flow *flow, uint32_t edge, uint32_t target)
{
    uint64_t *count = sl_map_at_hot(&flow->graph->pairs, (uint64_t)edge << 32 | target);

    if (count)
        sl_flow_count(flow, count, 1);
    else
        flow->graph->out_of_memory = true;
}

void sl_flow_record(struct sl_flow *flow, uint32_t edge, uint64_t offset)
{
    struct sl_trail *trail = &flow->trail;

    flow->last_edge = edge;
    flow->totals.ranges++;
    flow->totals.instructions += flow->graph->ranges[edge].instructions;
    if (!flow->options.ordered) {
        sl_flow_count(flow, &flow->graph->counts[edge / 2].hits[edge % 2], 1);
    } else if (trail->edges.count < SL_TRAIL_EDGES || sl_flow_reserve_edges(flow)) {
        if (flow->options.stamps)
            trail->stamps.items[trail->edges.count] = (uint32_t)offset;
        trail->edges.items[trail->edges.count++] = edge;
    }
}

static void push_return(struct sl_flow *flow, uint32_t call)
{
    uint32_t block = sl_graph_next(flow->graph, call, false);
    struct sl_run run = sl_run_begin(flow);

    sl_run_push(&run, block, 1);
    flow->stack_top = run.stack_top;
}

void sl_flow_take(struct sl_flow *flow, uint32_t block, bool executed, uint64_t offset)
{
    uint32_t edge = block * 2 + executed;

    sl_flow_record(flow, edge, offset);
    if (sl_pushes_return(flow, &flow->graph->ranges[edge]))
        push_return(flow, block);
    flow->block = sl_graph_next(flow->graph, block, executed);
}

static void report_missing(struct sl_flow *flow, uint32_t block, uint64_t offset)
{
    struct sl_gap gap = {.reason = SL_GAP_NO_CODE,
                         .address = sl_graph_range(flow->graph, block)->end,
                         .has_address = true,
                         .spaces = flow->graph->views.items[flow->view].spaces};

    sl_flow_gap(flow, gap, offset);
    flow->missed_block = block;
}

static void stop_for_lack_of_code(struct sl_flow *flow, uint32_t block, uint64_t offset)
{
    if (sl_graph_range(flow->graph, block)->instructions)
        sl_flow_record(flow, block * 2 + 1, offset);
    sl_flow_count(flow, &flow->graph->counts[block].misses, 1);
    report_missing(flow, block, offset);
}

void sl_flow_miss_until(struct sl_flow *flow, uint64_t end, uint64_t offset)
{
    if (flow->missed_block && sl_graph_range(flow->graph, flow->missed_block)->end < end)
        report_missing(flow, flow->missed_block, offset);
}

bool sl_flow_stop_at(struct sl_flow *flow, uint32_t block, uint64_t offset)
{
    const struct sl_range *range = sl_graph_range(flow->graph, block);
    struct sl_gap other_isa = {
        .reason = SL_GAP_UNSUPPORTED_ISA, .address = range->start, .has_address = true};

    switch (flow->graph->blocks[block].end) {
    case SL_END_NO_CODE: stop_for_lack_of_code(flow, block, offset); return true;
    case SL_END_UNSUPPORTED_ISA: sl_flow_gap(flow, other_isa, offset); return true;
    case SL_END_BAD_OPCODE: return sl_flow_mismatch(flow, SL_GAP_BAD_OPCODE, range->end, offset);
    case SL_END_RANGE_LIMIT:
        return sl_flow_mismatch(flow, SL_GAP_RANGE_LIMIT, range->start, offset);
    case SL_END_CONTRADICTION:
        return sl_flow_mismatch(flow, SL_GAP_WRONG_ADDRESS, last_instruction(range), offset);
    default: /* memory ran out */ sl_flow_lose_address(flow); return true;
    }
}

bool sl_flow_take_return(struct sl_flow *flow, uint64_t offset)
{
    if (flow->block != SL_BLOCK_AWAITED || !sl_has_dialect(flow, SL_DIALECT_RETURN_STACK))
        return true;

    struct sl_run run = sl_run_begin(flow);
    if (sl_run_pop(&run, sl_run_variant(flow))) {
        flow->block = run.block;
        flow->stack_top = run.stack_top;
        return true;
    }
    if (flow->facts.stack_incomplete) {
        sl_flow_gap(flow, (struct sl_gap){.reason = SL_GAP_NO_ADDRESS}, offset);
        return true;
    }
    return sl_flow_mismatch(flow, SL_GAP_RETURN_STACK,
                            last_instruction(&flow->graph->ranges[flow->last_edge]), offset);
}

/* An atom came while a branch target was awaited. */
static bool settle_awaited(struct sl_flow *flow, uint64_t offset)
{
    if (sl_has_dialect(flow, SL_DIALECT_RETURN_STACK))
        return sl_flow_take_return(flow, offset);
    if (flow->options.checks & SL_CHECK_MISSING_TARGET)
        return sl_flow_mismatch(flow, SL_GAP_MISSING_TARGET,
                                last_instruction(&flow->graph->ranges[flow->last_edge]), offset);
    sl_flow_lose_address(flow);
    return true;
}

static bool take_step(struct sl_flow *flow, uint32_t *atoms, uint64_t offset)
{
    struct sl_step *step = sl_flow_step(flow, *atoms);

    if (!step || !sl_flow_reserve_edges(flow))
        return false;

    unsigned variant = sl_run_variant(flow);
    struct sl_run run = sl_run_begin(flow);
    sl_run_step(&run, step, offset, variant);
    sl_run_end(&run, variant);
    *atoms = sl_atoms_after(step, *atoms);
    return true;
}

static bool take_indirect_call_from_stack(struct sl_flow *flow, uint32_t block, uint64_t offset)
{
    sl_flow_record(flow, block * 2 + 1, offset);
    flow->block = SL_BLOCK_AWAITED;

    bool go_on = sl_flow_take_return(flow, offset);
    push_return(flow, block);
    return go_on;
}

/* Leaves `*atoms` as they are if the oldest could not be placed. */
static bool take_one_atom(struct sl_flow *flow, uint32_t *atoms, uint64_t offset)
{
    struct sl_graph *graph = flow->graph;
    bool to_address = *atoms == SL_ATOM_TO_ADDRESS;
    bool executed = *atoms & 1;
    uint32_t block = sl_flow_prepare(flow, to_waypoint);
    const struct sl_range *range = sl_graph_range(graph, block) + executed;

    if (graph->blocks[block].end != SL_END_WAYPOINT)
        return sl_flow_stop_at(flow, block, offset);
    if (!executed && graph->blocks[block].must_execute)
        return sl_flow_mismatch(flow,
                                range->waypoint == SL_WAYPOINT_DIRECT ? SL_GAP_DIRECT_NOT_TAKEN
                                                                      : SL_GAP_INDIRECT_NOT_TAKEN,
                                last_instruction(range), offset);

    *atoms = to_address ? SL_NO_ATOMS : *atoms >> 1;
    if (!to_address && sl_pops_before_push(flow, range))
        return take_indirect_call_from_stack(flow, block, offset);

    bool returns = sl_needs_return_element(flow, range);
    bool awaits = to_address && sl_takes_any_address(range);
    sl_flow_take(flow, block, executed, offset);
    if (awaits)
        flow->block = SL_BLOCK_AWAITED;
    if (returns)
        sl_flow_emit(flow,
                     &(struct sl_element){.kind = SL_ELEMENT_EXCEPTION_RETURN, .offset = offset});
    return true;
}

bool sl_flow_atoms(struct sl_flow *flow, uint32_t atoms, uint64_t offset)
{
    bool pops_at_once = sl_has_dialect(flow, SL_DIALECT_POP_AT_ONCE) && atoms != SL_ATOM_TO_ADDRESS;
    bool go_on = true;
    uint32_t first = flow->block;
    uint64_t ranges = flow->totals.ranges;

    flow->facts.expects_vector = false;
    while (go_on && atoms != SL_NO_ATOMS && flow->block != SL_BLOCK_LOST) {
        if (flow->block == SL_BLOCK_AWAITED)
            go_on = settle_awaited(flow, offset);
        else if (!take_step(flow, &atoms, offset))
            go_on = take_one_atom(flow, &atoms, offset);
    }
    if (flow->totals.ranges == ranges) /* the block did not run after all */
        sl_flow_count(flow, &flow->graph->counts[first].cycles, -(uint64_t)flow->prepaid_cycles);
    if (go_on && pops_at_once)
        go_on = sl_flow_take_return(flow, offset);
    sl_flow_drop_atoms(flow, sl_atom_count(atoms));
    return go_on;
}

static bool address_is_checked(const struct sl_flow *flow)
{
    unsigned checks = flow->options.checks;
    const struct sl_range *last = &flow->graph->ranges[flow->last_edge];
    bool after_n = !last->executed;
    bool revises = last->executed && last->waypoint == SL_WAYPOINT_INDIRECT &&
                   sl_has_dialect(flow, SL_DIALECT_REVISES_TARGETS);

    if (!flow->last_edge || revises)
        return false; /* the code led nowhere, so one address only replaces another */
    return (checks & SL_CHECK_WRONG_ADDRESS) ||
           (after_n && (checks & SL_CHECK_WRONG_ADDRESS_AFTER_N));
}

/* An exception that struck inside an IT block returns into it. */
static unsigned it_left_at(struct sl_flow_facts *facts, uint64_t address, enum sl_isa isa)
{
    unsigned it_left = facts->interrupted_it;

    if (isa != SL_ISA_T32 || address != facts->interrupted_at)
        return 0;
    facts->interrupted_at = facts->interrupted_it = 0;
    return it_left;
}

bool sl_flow_address(struct sl_flow *flow, uint64_t address, enum sl_isa isa, uint64_t offset)
{
    const struct sl_range *position = sl_flow_position(flow);

    if (flow->facts.expects_vector) {
        sl_flow_emit(flow, &(struct sl_element){
                               .kind = SL_ELEMENT_VECTOR, .address = address, .offset = offset});
        flow->facts.expects_vector = false;
    } else if (sl_flow_knows_address(flow)) {
        if (position->start == address && position->isa == isa)
            return true;
        if (position->start != address && address_is_checked(flow) &&
            !sl_flow_mismatch(flow, SL_GAP_WRONG_ADDRESS, position->start, offset))
            return false;
    }

    uint32_t block = sl_graph_block_at(flow->graph, flow->view, address, isa,
                                       it_left_at(&flow->facts, address, isa));
    if (flow->block == SL_BLOCK_AWAITED && flow->options.pairs && !flow->options.ordered)
        sl_flow_count_pair(flow, flow->last_edge, block);
    flow->block = block;
    flow->missed_block = SL_BLOCK_LOST;
    return true;
}
