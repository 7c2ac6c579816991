/* Ranges whose end the trace gives outright: before an exception, at a Source Address, or in a Q.
 */
#include "flow/follow.h"

static bool reaches_goal(const struct sl_flow *flow, uint32_t block)
{
    return flow->graph->blocks[block].end == SL_END_WAYPOINT;
}

static bool checks_addresses(const struct sl_flow *flow)
{
    return flow->options.checks & SL_CHECK_WRONG_ADDRESS;
}

bool sl_flow_run_to(struct sl_flow *flow, uint64_t end, uint64_t offset)
{
    uint64_t start = sl_flow_position(flow)->start;

    if (!sl_flow_knows_address(flow) || start == end)
        return true;
    if (start > end)
        return !checks_addresses(flow) ||
               sl_flow_mismatch(flow, SL_GAP_WRONG_ADDRESS, start, offset);

    uint32_t span = sl_flow_prepare(flow, (struct sl_goal){SL_GOAL_END, end});
    if (!reaches_goal(flow, span))
        return sl_flow_stop_at(flow, span, offset);
    sl_flow_record(flow, span * 2 + 1, offset);
    flow->block = sl_graph_next(flow->graph, span, false);
    return true;
}

/* The block up to the next waypoint if that lies wholly before `address`, else SL_BLOCK_LOST. */
static uint32_t waypoint_before(struct sl_flow *flow, uint64_t address)
{
    if (!sl_flow_knows_address(flow))
        return SL_BLOCK_LOST;

    uint32_t block = sl_flow_prepare(flow, (struct sl_goal){.kind = SL_GOAL_WAYPOINT});
    bool is_before =
        reaches_goal(flow, block) && sl_graph_range(flow->graph, block)->end <= address;
    return is_before ? block : SL_BLOCK_LOST;
}

/* Gives each waypoint before `address` a range of its own, not taken. */
static void pass_waypoints(struct sl_flow *flow, uint64_t address, uint64_t offset)
{
    for (uint32_t block; (block = waypoint_before(flow, address));)
        sl_flow_take(flow, block, false, offset);
}

bool sl_flow_run_straight(struct sl_flow *flow, uint64_t end, uint64_t offset)
{
    for (uint32_t block; (block = waypoint_before(flow, end));) {
        bool is_branch = sl_range_ends_in_branch(sl_graph_range(flow->graph, block));
        if (!sl_flow_atoms(flow, is_branch ? SL_ATOM_N : SL_ATOM_E, offset))
            return false;
    }
    return true;
}

bool sl_flow_run_through(struct sl_flow *flow, uint64_t address, enum sl_isa isa, uint64_t offset)
{
    struct sl_goal goal = {SL_GOAL_THROUGH, address};
    uint64_t start = sl_flow_position(flow)->start;

    flow->facts.expects_vector = false;
    if (sl_flow_knows_address(flow) && start <= address) {
        uint32_t span = sl_flow_prepare(flow, goal);
        if (reaches_goal(flow, span) && flow->options.split_source_ranges) {
            pass_waypoints(flow, address, offset);
            span = sl_flow_prepare(flow, goal);
        }
        if (reaches_goal(flow, span)) {
            sl_flow_take(flow, span, true, offset);
            return true;
        }

        bool got_there = sl_graph_range(flow->graph, span)->end >= address;
        bool go_on = sl_flow_stop_at(flow, span, offset);
        if (!go_on || got_there)
            return go_on;
    } else if (sl_flow_knows_address(flow) && checks_addresses(flow) &&
               !sl_flow_mismatch(flow, SL_GAP_WRONG_ADDRESS, start, offset)) {
        return false;
    }

    flow->missed_block = SL_BLOCK_LOST;
    flow->block = sl_graph_block_at(flow->graph, flow->view, address, isa, 0);
    uint32_t alone = sl_flow_prepare(flow, goal);
    if (!reaches_goal(flow, alone))
        return sl_flow_stop_at(flow, alone, offset);
    sl_flow_take(flow, alone, true, offset);
    return true;
}

/* Whether the path is certain; if so, it has been recorded. */
static bool follow_count(struct sl_flow *flow, uint32_t count, uint64_t next, uint64_t offset)
{
    if (!count || !sl_flow_knows_address(flow))
        return false;

    uint32_t span = sl_flow_prepare(flow, (struct sl_goal){SL_GOAL_COUNT, count});
    const struct sl_range *range = sl_graph_range(flow->graph, span);
    if (!reaches_goal(flow, span) || range->instructions != count ||
        (range->end != next && !sl_range_ends_in_branch(range)))
        return false;

    bool fell_through = range->end == next && range->conditional && sl_range_ends_in_branch(range);
    sl_flow_record(flow, span * 2 + !fell_through, offset);
    return true;
}

void sl_flow_run_count(struct sl_flow *flow, uint32_t count, uint64_t next, uint64_t offset)
{
    struct sl_element element = {.kind = SL_ELEMENT_UNKNOWN_PATH,
                                 .unknown_path = {.start = sl_flow_position(flow)->start,
                                                  .next = next,
                                                  .instructions = count},
                                 .offset = offset};

    if (!follow_count(flow, count, next, offset))
        sl_flow_emit(flow, &element);
    sl_flow_lose_address(flow);
}
