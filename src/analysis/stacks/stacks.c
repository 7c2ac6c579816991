/* Why it is fast: each edge is looked up once. After that, a range that stays in its function costs
 * one comparison and two additions. Ordinary calls and returns take a short cut past the rules. */
#include "analysis/stacks/rules.h"
#include "protocol/features.h"

#include <inttypes.h>
#include <stdlib.h>

#define NO_HOME UINT32_MAX /* matches no step */

enum { TRANSFER_BITS = 3, SIZE_BITS = 64 - TRANSFER_BITS - SL_CALL_SITE_BITS - SL_ROUTINE_BITS };

_Static_assert(SL_RUNS_UNSEEN >> TRANSFER_BITS == 0, "a step must hold any transfer");

/* All that the hot loop needs of an edge, in one place. Zeroed until the edge is first met. */
struct step {
    uint32_t home;      /* none if the range spans several functions */
    uint32_t next_home; /* NO_HOME if what follows can change the stack */
    uint32_t instructions;
    uint32_t hits; /* since they were last given to the graph */
    uint64_t start;
    uint64_t size : SIZE_BITS; /* if it calls; 0 if it is too large */
    uint64_t transfer : TRANSFER_BITS;
    uint64_t site : SL_CALL_SITE_BITS;  /* if it calls */
    uint64_t entered : SL_ROUTINE_BITS; /* by a call, if that is known to be an ordinary entry */
};

struct sl_stacks {
    const struct sl_capture *capture;
    struct sl_stack_editor editor;
    SL_ARRAY(struct sl_stack *) threads;
    struct sl_map by_key;                  /* to 1 + an index in `threads` */
    struct sl_stack **running;             /* by source; NULL at first */
    SL_ARRAY(struct step) steps;           /* by edge */
    SL_ARRAY(struct sl_code_point) points; /* by block, for the rules */
    uint32_t generation;
    uint32_t ungiven_hits; /* no step has more */
    bool in_time_order;
    bool is_selected;
};

struct sl_stacks *sl_stacks_new(const struct sl_capture *capture, struct sl_routines *routines,
                                struct sl_stack_observer observer, bool in_time_order)
{
    struct sl_stacks *stacks = malloc(sizeof *stacks);
    if (!stacks)
        return NULL;

    *stacks =
        (struct sl_stacks){.capture = capture,
                           .editor = {.routines = routines, .observer = observer},
                           .running = calloc(sl_capture_source_room(capture) + 1, sizeof(void *)),
                           .in_time_order = in_time_order};
    if (stacks->running && sl_routines_begin_capture(routines))
        return stacks;
    sl_stacks_free(stacks);
    return NULL;
}

void sl_stacks_free(struct sl_stacks *stacks)
{
    if (!stacks)
        return;
    SL_EACH (stack, stacks->threads) {
        free((*stack)->frames.items);
        free((*stack)->interrupted.items);
        free(*stack);
    }
    free(stacks->threads.items);
    sl_map_release(&stacks->by_key);
    free(stacks->running);
    free(stacks->steps.items);
    free(stacks->points.items);
    free(stacks);
}

static bool has_memory(const struct sl_stacks *stacks)
{
    return !stacks->editor.out_of_memory && !stacks->editor.routines->out_of_memory;
}

/* ---- Threads ---- */

/* Thread 0 is every core's idle task, so each source has its own. */
static uint64_t key_of(const struct sl_stacks *stacks, struct sl_stack_origin origin)
{
    const struct sl_context *context = origin.context;
    uint64_t id = context->has_context_id ? context->context_id : 0;
    uint64_t machine = context->has_vmid ? context->vmid & 0xffff : 0;

    if (context->thread > 0)
        return UINT64_C(1) << 63 | (uint64_t)context->thread;
    return (id && stacks->in_time_order ? 0 : (origin.source + UINT64_C(1)) << 48) | machine << 32 |
           id;
}

static uint32_t name_thread(struct sl_stacks *stacks, struct sl_stack_origin origin)
{
    const struct sl_context *context = origin.context;
    const struct sl_thread *thread = sl_capture_thread(stacks->capture, context->thread);
    const char *source = stacks->capture->sources.items[origin.source].name;
    bool has_id = context->has_context_id && context->context_id;
    char name[160], machine[32] = "";

    if (context->has_vmid && context->vmid)
        snprintf(machine, sizeof machine, " of VM %" PRIu32, context->vmid);
    if (context->thread > 0)
        snprintf(name, sizeof name, "%.100s/%" PRId32,
                 thread && thread->name && *thread->name ? thread->name : "thread",
                 context->thread);
    else if (has_id && (stacks->in_time_order || stacks->capture->sources.count == 1))
        snprintf(name, sizeof name, "context 0x%" PRIx32 "%s", context->context_id, machine);
    else if (has_id)
        snprintf(name, sizeof name, "context 0x%" PRIx32 "%s on %.80s", context->context_id,
                 machine, source);
    else
        snprintf(name, sizeof name, "%.100s%s", source, machine);
    return sl_routine_named(stacks->editor.routines, SL_ROUTINE_THREAD, name);
}

static struct sl_stack *thread_of(struct sl_stacks *stacks, struct sl_stack_origin origin)
{
    uint64_t key = key_of(stacks, origin);
    struct sl_stack *stack = stacks->running[origin.source];
    if (stack && stack->key == key)
        return stack;

    uint64_t *known = sl_map_at(&stacks->by_key, key);
    if (known && *known)
        return stacks->threads.items[*known - 1];
    if (!known || !SL_RESERVE(stacks->threads, 1) || !(stack = malloc(sizeof *stack)))
        return NULL;
    *stack = (struct sl_stack){.departure.target = SL_NO_ADDRESS,
                               .key = key,
                               .index = (uint32_t)stacks->threads.count,
                               .source = origin.source,
                               .name = name_thread(stacks, origin),
                               .process = origin.context->process,
                               .thread = origin.context->thread};
    stacks->threads.items[stacks->threads.count++] = stack;
    *known = stacks->threads.count;
    return stack;
}

/* The thread is seen to run on the source. */
static void schedule(struct sl_stacks *stacks, struct sl_stack *stack, uint32_t source)
{
    if (stacks->running[source] != stack || stack->source != source)
        stack->departure.is_interrupted = true;
    stacks->running[source] = stack;
    stack->source = source;
    stacks->editor.hides_returns =
        sl_source_has(&stacks->capture->sources.items[source].config, SL_FEATURE_RETURN_STACK);
}

/* ---- Ranges ---- */

static bool follow_graph(struct sl_stacks *stacks, const struct sl_graph *graph)
{
    if (graph->generation != stacks->generation)
        stacks->steps.count = 0;
    stacks->generation = graph->generation;
    return SL_EXTEND(stacks->steps, 2 * (size_t)graph->block_count) &&
           SL_EXTEND(stacks->points, graph->block_count);
}

static enum sl_transfer_of_control transfer_of(const struct sl_range *range)
{
    if (!range->executed || !sl_range_ends_in_branch(range))
        return SL_GOES_ON;
    switch (range->role) {
    case SL_ROLE_CALL: return SL_CALLS;
    case SL_ROLE_RETURN:
    case SL_ROLE_LIKELY_RETURN: return SL_RETURNS;
    case SL_ROLE_EXCEPTION_RETURN: return SL_LEAVES_HANDLER;
    default: break;
    }
    if (range->waypoint == SL_WAYPOINT_DIRECT)
        return SL_GOES_ON;
    return range->isa == SL_ISA_A64 ? SL_JUMPS : SL_MAY_RETURN;
}

SL_INLINE void count(struct sl_stacks *stacks, uint64_t instructions)
{
    const struct sl_stack_editor *editor = &stacks->editor;

    if (!stacks->is_selected)
        return;
    editor->stack->instructions += instructions;
    if (editor->observer.ran)
        editor->observer.ran(editor->observer.user, editor->stack, instructions);
}

static void depart(struct sl_stacks *stacks, const struct sl_graph *graph, uint32_t edge)
{
    const struct sl_range *range = &graph->ranges[edge];

    stacks->editor.stack->departure =
        (struct sl_departure){.target = SL_NO_ADDRESS,
                              .return_address = range->end,
                              .site = stacks->steps.items[edge].site,
                              .transfer = stacks->steps.items[edge].transfer};
}

static uint64_t target_of(const struct sl_graph *graph, uint32_t edge)
{
    const struct sl_range *range = &graph->ranges[edge];

    if (!range->executed || !sl_range_ends_in_branch(range))
        return range->end;
    return range->waypoint == SL_WAYPOINT_DIRECT ? graph->blocks[edge / 2].target : SL_NO_ADDRESS;
}

/* Takes a range function by function, and describes its edge on the way. */
static SL_NOINLINE void take_slowly(struct sl_stacks *stacks, const struct sl_graph *graph,
                                    uint32_t edge)
{
    const struct sl_range *range = &graph->ranges[edge];
    struct sl_place place = sl_place_of(graph, edge);
    struct sl_counted_run rest = sl_run_of(range);
    struct sl_routines *routines = stacks->editor.routines;
    struct sl_code_point *point = &stacks->points.items[edge / 2];
    struct sl_counted_run part;

    do {
        uint64_t address = rest.start, span;
        *point = sl_routines_locate(routines, &place, address, &span);
        part = sl_cut_placed_run(&rest, &place, span);
        sl_stack_arrive(&stacks->editor, address, point);
        count(stacks, part.instructions);
    } while (rest.size);

    uint32_t home = point->home;
    bool is_whole = part.instructions == range->instructions;
    bool is_entry = is_whole && point->starts_function && !routines->list.items[home].saves_context;
    enum sl_transfer_of_control transfer = transfer_of(range);
    uint64_t size = range->end - range->start;
    uint64_t last = point->link_address + part.size - part.last_size;
    stacks->steps.items[edge] =
        (struct step){.home = is_whole ? home : SL_NO_ROUTINE,
                      .next_home = transfer == SL_GOES_ON ? home : NO_HOME,
                      .instructions = range->instructions,
                      .hits = stacks->steps.items[edge].hits,
                      .start = range->start,
                      .size = size >> SIZE_BITS ? 0 : size,
                      .site = transfer == SL_CALLS ? sl_call_site_at(routines, last) : 0,
                      .transfer = transfer,
                      .entered = is_entry ? home : SL_NO_ROUTINE};
}

/* Code without a symbol gets its routine when it is first called. */
static SL_NOINLINE bool name_entry(struct sl_stacks *stacks, uint32_t edge)
{
    struct sl_routines *routines = stacks->editor.routines;
    struct step *step = &stacks->steps.items[edge];

    if (routines->list.items[step->home].kind == SL_ROUTINE_NAMELESS)
        step->entered = sl_routine_entered_at(routines, &stacks->points.items[edge / 2]);
    return step->entered;
}

/* What the rules would do with the commonest ways from one edge to the next; false for others. */
SL_INLINE bool take_short_cut(struct sl_stacks *stacks, uint32_t from, uint32_t to)
{
    struct sl_stack_editor *editor = &stacks->editor;
    struct sl_stack *stack = editor->stack;
    const struct step *last = &stacks->steps.items[from], *next = &stacks->steps.items[to];
    enum sl_transfer_of_control transfer = last->transfer;

    if (transfer == SL_CALLS) {
        uint64_t return_address = last->start + last->size;
        bool is_function = next->entered && next->entered == next->home;

        if (stack->frames.count >= SL_MAX_FRAMES || !last->size ||
            (!is_function &&
             (next->start == return_address || (!next->entered && !name_entry(stacks, to)))))
            return false;
        sl_stack_push(editor, next->entered, next->home, return_address, last->site, SL_STACK_CALL);
        return true;
    }
    if (stack->frames.count < 2 || !next->home)
        return false;

    const struct sl_stack_frame *top = &SL_LAST(stack->frames);
    bool returns =
        transfer == SL_RETURNS && top->return_address == next->start && top[-1].home == next->home;
    bool jumps = transfer == SL_GOES_ON || transfer == SL_JUMPS;
    if (!returns && !(jumps && next->entered == next->home && next->home != top->home))
        return jumps && next->home == top->home;
    sl_stack_tell(editor, returns ? SL_STACK_RETURN : SL_STACK_JUMP);
    stack->frames.count--;
    if (!returns)
        sl_stack_push(editor, next->home, next->home, top->return_address, top->site,
                      SL_STACK_TAIL_CALL);
    return true;
}

/* Returns the instructions that are still to be counted. */
static SL_NOINLINE uint64_t take_by_rules(struct sl_stacks *stacks, const struct sl_graph *graph,
                                          uint32_t edge)
{
    if (!stacks->steps.items[edge].home) {
        take_slowly(stacks, graph, edge);
        return 0;
    }
    sl_stack_arrive(&stacks->editor, graph->ranges[edge].start, &stacks->points.items[edge / 2]);
    return stacks->steps.items[edge].instructions;
}

static void take_edges(struct sl_stacks *stacks, const struct sl_graph *graph, const uint32_t *edge,
                       const uint32_t *end)
{
    struct step *steps = stacks->steps.items;
    uint64_t instructions = take_by_rules(stacks, graph, *edge);
    uint32_t hit = stacks->is_selected;

    for (;;) {
        for (struct step *step = &steps[*edge];; instructions += step->instructions) {
            uint32_t home = step->next_home;

            step->hits += hit;
            if (++edge == end || (step = &steps[*edge])->home != home)
                break;
        }
        count(stacks, instructions);
        if (edge == end)
            break;
        if (SL_LIKELY(take_short_cut(stacks, edge[-1], *edge))) {
            instructions = steps[*edge].instructions;
        } else {
            depart(stacks, graph, edge[-1]);
            instructions = take_by_rules(stacks, graph, *edge);
        }
    }
    depart(stacks, graph, end[-1]);
}

void sl_stacks_give_hits(struct sl_stacks *stacks, const struct sl_graph *graph)
{
    for (size_t edge = 0; stacks->ungiven_hits && edge < stacks->steps.count; edge++) {
        graph->counts[edge / 2].hits[edge % 2] += stacks->steps.items[edge].hits;
        stacks->steps.items[edge].hits = 0;
    }
    stacks->ungiven_hits = 0;
}

bool sl_stacks_add_ranges(struct sl_stacks *stacks, struct sl_stack_origin origin,
                          const struct sl_graph *graph, const uint32_t *edges, size_t count)
{
    struct sl_stack *stack = stacks->editor.stack = thread_of(stacks, origin);

    if (!stack || !follow_graph(stacks, graph))
        return false;
    schedule(stacks, stack, origin.source);
    stack->time = origin.time;
    if (stack->departure.is_interrupted || !stack->frames.count)
        stack->resumed_at = stack->instructions;
    stacks->is_selected = origin.is_selected;
    if (count > UINT32_MAX - stacks->ungiven_hits)
        sl_stacks_give_hits(stacks, graph);
    stacks->ungiven_hits += (uint32_t)count;
    take_edges(stacks, graph, edges, edges + count);
    stack->departure.target = target_of(graph, edges[count - 1]);
    return has_memory(stacks);
}

/* ---- Other elements ---- */

static void enter_missing_code(struct sl_stack_editor *editor, uint64_t address)
{
    sl_stack_arrive(editor, address, &(struct sl_code_point){.home = SL_MISSING_CODE});
    editor->stack->departure.transfer = SL_RUNS_UNSEEN;
}

/* A source can report these after its thread has moved to another. */
static void take_break(struct sl_stack_editor *editor, const struct sl_element *element)
{
    struct sl_departure *departure = &editor->stack->departure;

    switch (element->kind) {
    case SL_ELEMENT_GAP:
    case SL_ELEMENT_UNKNOWN_PATH: sl_stack_lose(editor); break;
    case SL_ELEMENT_TRANSACTION:
        if (element->transaction == SL_TRANSACTION_FAIL)
            sl_stack_lose(editor);
        break;
    case SL_ELEMENT_TRACE_ON:
        if (element->trace_on_reason == SL_TRACE_ON_OVERFLOW)
            sl_stack_lose(editor);
        departure->is_interrupted = true;
        break;
    case SL_ELEMENT_UNSYNCED: departure->is_interrupted = true; break;
    case SL_ELEMENT_EXCEPTION_RETURN:
        departure->transfer = SL_LEAVES_HANDLER;
        departure->target = SL_NO_ADDRESS;
        break;
    default: break;
    }
}

bool sl_stacks_add_element(struct sl_stacks *stacks, struct sl_stack_origin origin,
                           const struct sl_element *element)
{
    struct sl_stack_editor *editor = &stacks->editor;
    struct sl_stack *stack = editor->stack = thread_of(stacks, origin);
    if (!stack)
        return false;

    stack->time = origin.time;
    if (element->kind == SL_ELEMENT_EXCEPTION && !element->exception.data_marker) {
        schedule(stacks, stack, origin.source);
        sl_stack_take_exception(editor, &element->exception);
    } else if (element->kind == SL_ELEMENT_GAP && element->gap.reason == SL_GAP_NO_CODE) {
        schedule(stacks, stack, origin.source);
        enter_missing_code(editor, element->gap.address);
    } else if (stack->source == origin.source) {
        take_break(editor, element);
    }
    if (origin.is_selected && editor->observer.element && has_memory(stacks))
        editor->out_of_memory |= !editor->observer.element(editor->observer.user, stack, element);
    return has_memory(stacks);
}

bool sl_stacks_finish(struct sl_stacks *stacks)
{
    SL_EACH (stack, stacks->threads) {
        stacks->editor.stack = *stack;
        sl_stack_lose(&stacks->editor);
    }
    return has_memory(stacks);
}
