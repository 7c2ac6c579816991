#include "analysis/stacks/rules.h"

#include <stdio.h>

/* Searches go no further down a stack, which bounds the cost of one that finds nothing. */
enum { SEARCHED_FRAMES = 4096 };

/* A system call that is restarted, or a fault that is skipped, resumes one instruction away. */
enum { LONGEST_INSTRUCTION = 4 };

static const struct sl_departure no_departure = {.target = SL_NO_ADDRESS};

struct arrival {
    uint64_t address;
    const struct sl_code_point *point;
};

static const struct sl_routine *routine_of(const struct sl_stack_editor *editor, uint32_t routine)
{
    return &editor->routines->list.items[routine];
}

static bool is_exception(const struct sl_stack_frame *frame)
{
    return frame->home == SL_NO_ROUTINE;
}

/* Whether an exception entered the innermost frame. */
static bool is_in_handler(const struct sl_stack *stack)
{
    return stack->frames.count > 1 && is_exception(&stack->frames.items[stack->frames.count - 2]);
}

static bool is_nameless(const struct sl_stack_editor *editor, const struct arrival *at)
{
    return routine_of(editor, at->point->home)->kind != SL_ROUTINE_FUNCTION;
}

static bool could_be_entry(const struct sl_stack_editor *editor, const struct arrival *at)
{
    return at->point->starts_function || is_nameless(editor, at);
}

/* ---- Changes ---- */

/* Leaving an exception takes up whatever it interrupted. */
static void pop(struct sl_stack_editor *editor, enum sl_stack_change change)
{
    struct sl_stack *stack = editor->stack;

    sl_stack_tell(editor, change);
    stack->departure = is_exception(&stack->frames.items[--stack->frames.count])
                           ? stack->interrupted.items[--stack->interrupted.count]
                           : no_departure;
}

static void unwind_to(struct sl_stack_editor *editor, size_t depth, enum sl_stack_change last)
{
    while (editor->stack->frames.count > depth) {
        size_t left = editor->stack->frames.count - depth;
        bool is_handler = left == 2 && is_exception(&editor->stack->frames.items[depth]);
        pop(editor, left == 1 || is_handler || last == SL_STACK_LOST ? last : SL_STACK_UNWIND);
    }
}

void sl_stack_lose(struct sl_stack_editor *editor)
{
    unwind_to(editor, 0, SL_STACK_LOST);
    editor->stack->departure = no_departure;
    editor->stack->is_whole = false;
}

static void enter(struct sl_stack_editor *editor, const struct arrival *at, uint64_t return_address,
                  uint32_t site, enum sl_stack_change change)
{
    struct sl_stack *stack = editor->stack;
    uint32_t routine = sl_routine_entered_at(editor->routines, at->point);

    if (routine_of(editor, routine)->saves_context && stack->frames.count)
        SL_LAST(stack->frames).landing = return_address;
    sl_stack_push(editor, routine, at->point->home, return_address, site, change);
}

static void push_outermost(struct sl_stack_editor *editor, const struct arrival *at,
                           enum sl_stack_change change)
{
    sl_stack_push(editor, at->point->home, at->point->home, SL_NO_ADDRESS, 0, change);
}

static void start_afresh(struct sl_stack_editor *editor, const struct arrival *at)
{
    sl_stack_lose(editor);
    editor->stack->is_whole = at->point->starts_program;
    if (at->point->starts_program)
        enter(editor, at, SL_NO_ADDRESS, 0, SL_STACK_FOUND);
    else
        push_outermost(editor, at, SL_STACK_FOUND);
}

static void replace(struct sl_stack_editor *editor, const struct arrival *at)
{
    struct sl_stack *stack = editor->stack;
    struct sl_stack_frame old = SL_LAST(stack->frames);

    if (old.home == at->point->home)
        return;
    pop(editor, SL_STACK_JUMP);
    /* One frame stands for any number in missing code. */
    if (at->point->home != SL_MISSING_CODE || !stack->frames.count ||
        SL_LAST(stack->frames).home != SL_MISSING_CODE)
        enter(editor, at, old.return_address, old.site, SL_STACK_TAIL_CALL);
}

/* ---- Searches. Each unwinds to the frame that the address belongs in, if there is one. ---- */

static size_t lowest_searched(const struct sl_stack *stack)
{
    return stack->frames.count - SL_MIN(stack->frames.count, SEARCHED_FRAMES);
}

static bool resumes_at(const struct sl_stack_frame *exception, uint64_t address)
{
    return exception->return_address != SL_NO_ADDRESS &&
           exception->return_address + LONGEST_INSTRUCTION - address <= 2 * LONGEST_INSTRUCTION;
}

static bool return_to(struct sl_stack_editor *editor, uint64_t address)
{
    const struct sl_stack *stack = editor->stack;

    for (size_t i = stack->frames.count; i-- > lowest_searched(stack);) {
        const struct sl_stack_frame *frame = &stack->frames.items[i];
        if (is_exception(frame) ? resumes_at(frame, address) : frame->return_address == address) {
            unwind_to(editor, i, SL_STACK_RETURN);
            return true;
        }
    }
    return false;
}

static bool land_after_setjmp(struct sl_stack_editor *editor, uint64_t address)
{
    const struct sl_stack *stack = editor->stack;

    for (size_t i = stack->frames.count; i-- > lowest_searched(stack);) {
        if (stack->frames.items[i].landing == address) {
            unwind_to(editor, i + 1, SL_STACK_UNWIND);
            editor->stack->departure = no_departure;
            return true;
        }
    }
    return false;
}

/* As a C++ exception does. Of several frames of the function, the trace does not say which. */
static bool land_in_function(struct sl_stack_editor *editor, const struct arrival *at)
{
    const struct sl_stack *stack = editor->stack;
    size_t depth = stack->frames.count, found = 0, matches = 0;

    if (is_nameless(editor, at) && at->point->home != SL_MISSING_CODE)
        return false;
    if (depth > 1 && stack->frames.items[depth - 2].home == at->point->home) {
        pop(editor, SL_STACK_RETURN);
        return true;
    }
    for (size_t i = lowest_searched(stack); i < depth; i++) {
        if (stack->frames.items[i].home == at->point->home) {
            found = i;
            matches++;
        }
    }
    if (matches == 1)
        unwind_to(editor, found + 1, SL_STACK_UNWIND);
    return matches == 1;
}

/* `address` is SL_NO_ADDRESS to leave the innermost exception wherever it resumes. */
static bool leave_handler(struct sl_stack_editor *editor, uint64_t address)
{
    const struct sl_stack *stack = editor->stack;
    size_t i = stack->frames.count;

    if (!stack->interrupted.count)
        return false;
    while (!is_exception(&stack->frames.items[--i]))
        continue;
    if (address != SL_NO_ADDRESS && stack->frames.items[i].return_address != SL_NO_ADDRESS &&
        !resumes_at(&stack->frames.items[i], address))
        return return_to(editor, address);
    unwind_to(editor, i, SL_STACK_RETURN);
    return true;
}

/* ---- Transfers. Each returns true if it only uncovered an earlier departure to follow. ---- */

static bool follow_call(struct sl_stack_editor *editor, const struct arrival *at)
{
    const struct sl_stack *stack = editor->stack;
    const struct sl_departure *call = &stack->departure;

    /* A call within a function only reads the program counter, or is a long jump in Thumb. */
    if (at->address == call->return_address && !at->point->starts_function)
        return false;
    if (at->point->home == SL_LAST(stack->frames).home && !could_be_entry(editor, at))
        return false;
    if (stack->frames.count >= SL_MAX_FRAMES)
        start_afresh(editor, at);
    else
        enter(editor, at, call->return_address, call->site, SL_STACK_CALL);
    return false;
}

static bool follow_return(struct sl_stack_editor *editor, const struct arrival *at)
{
    struct sl_stack *stack = editor->stack;

    if (return_to(editor, at->address) || land_after_setjmp(editor, at->address))
        return true;
    if (stack->frames.count == 1 && !stack->is_whole && !at->point->starts_function) {
        pop(editor, SL_STACK_RETURN);
        push_outermost(editor, at, SL_STACK_REVEALED);
    } else if (is_in_handler(stack) && could_be_entry(editor, at)) {
        replace(editor, at); /* a signal handler returns to a trampoline */
    } else if (at->point->starts_function || !land_in_function(editor, at)) {
        start_afresh(editor, at);
    }
    return false;
}

static bool follow_jump(struct sl_stack_editor *editor, const struct arrival *at, bool may_return)
{
    const struct sl_stack_frame *top = &SL_LAST(editor->stack->frames);

    if (may_return && (top->return_address == at->address || is_in_handler(editor->stack)) &&
        return_to(editor, at->address))
        return true;
    if (top->home == at->point->home)
        return false;
    if (at->point->starts_function || routine_of(editor, top->home)->is_fragment) {
        replace(editor, at);
        return false;
    }
    if (land_after_setjmp(editor, at->address) || return_to(editor, at->address))
        return true;
    if (is_nameless(editor, at) || routine_of(editor, at->point->home)->is_fragment)
        replace(editor, at);
    else if (!land_in_function(editor, at))
        start_afresh(editor, at);
    return false;
}

static bool follow_exception(struct sl_stack_editor *editor, const struct arrival *at)
{
    uint64_t return_address = SL_LAST(editor->stack->frames).return_address;

    if (return_address == at->address)
        return return_to(editor, at->address);
    enter(editor, at, SL_NO_ADDRESS, 0, SL_STACK_CALL);
    return false;
}

static bool follow_missing_code(struct sl_stack_editor *editor, const struct arrival *at)
{
    if (at->point->home == SL_MISSING_CODE)
        return false;
    if (return_to(editor, at->address) || land_after_setjmp(editor, at->address))
        return true;
    if (at->point->starts_function && !editor->hides_returns &&
        editor->stack->frames.count < SL_MAX_FRAMES)
        enter(editor, at, SL_NO_ADDRESS, 0, SL_STACK_CALL);
    else
        start_afresh(editor, at);
    return false;
}

/* Whether a thread that may have run unseen is just where it was going. */
static bool carries_on(const struct sl_stack_editor *editor, const struct arrival *at)
{
    const struct sl_departure *departure = &editor->stack->departure;
    const struct sl_stack_frame *top = &SL_LAST(editor->stack->frames);

    if (departure->target != SL_NO_ADDRESS)
        return departure->target == at->address;
    switch (departure->transfer) {
    case SL_CALLS: return could_be_entry(editor, at) && at->address != departure->return_address;
    case SL_JUMPS:
    case SL_MAY_RETURN: return top->home == at->point->home || at->point->starts_function;
    case SL_ENTERS_HANDLER: return at->point->starts_function;
    case SL_LEAVES_HANDLER: return true;
    default: return false;
    }
}

/* Tracing was off, as it is outside an address filter: only a return vouches for the stack. */
static bool follow_absence(struct sl_stack_editor *editor, const struct arrival *at)
{
    const struct sl_departure *departure = &editor->stack->departure;

    if (departure->transfer == SL_CALLS && departure->return_address == at->address)
        return false;
    if (return_to(editor, at->address))
        return true;
    if (departure->transfer != SL_RUNS_UNSEEN || at->point->home != SL_MISSING_CODE)
        start_afresh(editor, at);
    return false;
}

static bool follow(struct sl_stack_editor *editor, const struct arrival *at)
{
    const struct sl_departure *departure = &editor->stack->departure;

    if (departure->is_interrupted && !carries_on(editor, at))
        return follow_absence(editor, at);
    switch (departure->transfer) {
    case SL_CALLS: return follow_call(editor, at);
    case SL_RETURNS: return follow_return(editor, at);
    case SL_JUMPS: return follow_jump(editor, at, false);
    case SL_MAY_RETURN: return follow_jump(editor, at, true);
    case SL_ENTERS_HANDLER: return follow_exception(editor, at);
    case SL_RUNS_UNSEEN: return follow_missing_code(editor, at);
    case SL_LEAVES_HANDLER:
        if (leave_handler(editor, at->address))
            return true;
        start_afresh(editor, at);
        return false;
    default: return false;
    }
}

void sl_stack_arrive(struct sl_stack_editor *editor, uint64_t address,
                     const struct sl_code_point *point)
{
    struct sl_stack *stack = editor->stack;
    struct arrival at = {address, point};

    while (stack->frames.count && follow(editor, &at))
        continue;
    if (!stack->frames.count || is_exception(&SL_LAST(stack->frames)))
        start_afresh(editor, &at);
    else
        replace(editor, &at);
    stack->departure = no_departure;
}

/* ---- Exceptions ---- */

/* The exception's return address tells where a return that came just before it went. */
static uint64_t settle_before_exception(struct sl_stack_editor *editor,
                                        const struct sl_exception *exception)
{
    struct sl_stack *stack = editor->stack;
    const struct sl_departure *departure = &stack->departure;
    uint64_t address =
        exception->has_return_address ? exception->return_address : departure->target;

    if (departure->transfer == SL_LEAVES_HANDLER || exception->tail_chained) {
        if (!leave_handler(editor, exception->tail_chained ? SL_NO_ADDRESS : address))
            sl_stack_lose(editor);
        return exception->tail_chained ? departure->target : address;
    }
    if (address == SL_NO_ADDRESS || !stack->frames.count)
        return address;
    if (departure->transfer == SL_RETURNS ||
        (departure->transfer == SL_ENTERS_HANDLER && departure->is_interrupted))
        return_to(editor, address);
    if (departure->is_interrupted && departure->target != SL_NO_ADDRESS &&
        departure->target != address)
        sl_stack_lose(editor);
    return address;
}

void sl_stack_take_exception(struct sl_stack_editor *editor, const struct sl_exception *exception)
{
    struct sl_stack *stack = editor->stack;
    uint64_t return_address = settle_before_exception(editor, exception);
    char name[64];

    if (stack->frames.count >= SL_MAX_FRAMES)
        sl_stack_lose(editor);
    stack->departure.target = return_address;
    stack->departure.is_interrupted = false;
    if (!SL_RESERVE(stack->frames, 1) || !SL_APPEND(stack->interrupted, stack->departure)) {
        editor->out_of_memory = true;
        return;
    }
    if (exception->name)
        snprintf(name, sizeof name, "[exception %s]", exception->name);
    else
        snprintf(name, sizeof name, "[exception %u]", exception->number);
    sl_stack_push(editor, sl_routine_named(editor->routines, SL_ROUTINE_EXCEPTION, name),
                  SL_NO_ROUTINE, return_address, 0,
                  stack->frames.count ? SL_STACK_EXCEPTION : SL_STACK_FOUND);
    stack->departure =
        (struct sl_departure){.target = SL_NO_ADDRESS, .transfer = SL_ENTERS_HANDLER};
}
