/* Which code a flow follows: the view changes with the context, and with time. */
#include "flow/follow.h"

static bool has_reader(const struct sl_code *code)
{
    for (; code; code = code->fallback)
        if (code->has_reader)
            return true;
    return false;
}

static uint32_t same_block_in(struct sl_graph *graph, uint32_t view, uint32_t block)
{
    const struct sl_range *range = sl_graph_range(graph, block);

    if (block < SL_BLOCK_FIRST_REAL)
        return block;
    return sl_graph_block_at(graph, view, range->start, range->isa, graph->blocks[block].it_before);
}

static void move_to_view(struct sl_flow *flow, uint32_t view)
{
    if (view == flow->view)
        return;
    flow->view = view;
    flow->block = same_block_in(flow->graph, view, flow->block);
    for (uint32_t at = flow->stack_top; flow->stack[at % SL_RETURN_STACK_SLOTS]; at--) {
        uint32_t *entry = &flow->stack[at % SL_RETURN_STACK_SLOTS];
        *entry = same_block_in(flow->graph, view, *entry);
    }
}

static struct sl_task current_task(const struct sl_flow *flow)
{
    struct sl_moment moment = {.context = &flow->facts.context,
                               .timestamp = flow->facts.timestamp,
                               .turn = flow->facts.turn,
                               .source = flow->source,
                               .fragment = flow->facts.fragment};

    if (flow->chooser.choose)
        return flow->chooser.choose(flow->chooser.user, &moment);
    return (struct sl_task){.code = flow->chooser.user, .process = -1, .thread = -1};
}

bool sl_flow_choose_code(struct sl_flow *flow)
{
    struct sl_context *context = &flow->facts.context;
    const struct sl_flow_options *options = &flow->options;
    struct sl_task task = current_task(flow);
    bool thread_changed = task.thread != context->thread || task.process != context->process;
    struct sl_view view = {.code = task.code,
                           .range_limit =
                               options->range_limit ? options->range_limit : SL_DEFAULT_RANGE_LIMIT,
                           .checks = (uint16_t)options->checks,
                           .spaces = (uint8_t)sl_context_spaces(context),
                           .dialect = flow->dialect};

    context->process = task.process;
    context->thread = task.thread;
    view.thread = options->split_threads ? sl_thread_of(context) : -1;
    /* A reader may answer by process, but all processes see the same bytes. */
    bool is_read = has_reader(task.code);
    if (is_read)
        view.owner = (uint64_t)context->vmid << 32 | context->context_id;
    flow->code_may_change = is_read || (task.code && task.code->may_change);
    if (flow->code_may_change)
        view.owner ^= (uint64_t)flow->trace_id << 56;
    move_to_view(flow, sl_graph_view(flow->graph, &view, false));
    return thread_changed;
}

void sl_flow_distrust_reader(struct sl_flow *flow)
{
    if (flow->code_may_change)
        flow->epoch = ++flow->graph->windows.last_epoch;
}

static void report_context(struct sl_flow *flow, uint64_t offset)
{
    struct sl_element element = {
        .kind = SL_ELEMENT_CONTEXT, .context = flow->facts.context, .offset = offset};

    sl_flow_emit(flow, &element);
    flow->paused = flow->options.pause_at_context;
}

static bool switch_context(struct sl_flow *flow, const struct sl_context *context)
{
    struct sl_context previous = flow->facts.context;

    flow->facts.context = *context;
    flow->facts.context.process = previous.process;
    flow->facts.context.thread = previous.thread;

    bool thread_changed = sl_flow_choose_code(flow);
    sl_flow_distrust_reader(flow);

    const struct sl_range *position = sl_flow_position(flow);
    if (sl_flow_knows_address(flow) && context->is_64bit != (position->isa == SL_ISA_A64))
        flow->block = sl_graph_block_at(flow->graph, flow->view, position->start, context->isa, 0);
    return thread_changed;
}

void sl_flow_context(struct sl_flow *flow, const struct sl_context *context, uint64_t offset)
{
    if (flow->chooser.tells_turns)
        flow->facts.turn = offset;
    switch_context(flow, context);
    report_context(flow, offset);
}

void sl_flow_context_silently(struct sl_flow *flow, const struct sl_context *context)
{
    if (switch_context(flow, context))
        report_context(flow, 0);
}

void sl_flow_timestamp(struct sl_flow *flow, uint64_t timestamp, uint64_t offset)
{
    struct sl_element element = {
        .kind = SL_ELEMENT_TIMESTAMP, .timestamp = timestamp, .offset = offset};

    flow->facts.timestamp = timestamp;
    sl_flow_emit(flow, &element);
    if (flow->chooser.choose && sl_flow_choose_code(flow))
        report_context(flow, offset);
}

void sl_flow_enter_fragment(struct sl_flow *flow, uint32_t fragment)
{
    if (fragment == flow->facts.fragment)
        return;
    flow->facts.fragment = fragment;
    sl_flow_choose_code(flow);
    if (!flow->trail.edges.count && !flow->trail.events.count)
        flow->trail.context = flow->facts.context;
}

uint32_t sl_flow_prepare(struct sl_flow *flow, struct sl_goal goal)
{
    struct sl_graph *graph = flow->graph;

    for (;;) {
        uint32_t block =
            goal.kind == SL_GOAL_WAYPOINT ? flow->block : sl_graph_span(graph, flow->block, goal);
        const struct sl_block *found = &graph->blocks[block];

        if (graph->out_of_memory)
            return SL_BLOCK_LOST;
        if (found->end == SL_END_UNREAD)
            sl_read_block(flow, block, goal);
        else if (found->from_reader &&
                 graph->windows.list.items[found->window].epoch != flow->epoch)
            sl_recheck_block(flow, block);
        if (!graph->windows.changed)
            return block;

        graph->windows.changed = false;
        move_to_view(flow, sl_graph_view(graph, &graph->views.items[flow->view], true));
    }
}
