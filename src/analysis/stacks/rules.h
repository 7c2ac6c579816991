/* What calls, returns, jumps and exceptions do to one stack. */
#ifndef SL_ANALYSIS_STACKS_RULES_H
#define SL_ANALYSIS_STACKS_RULES_H

#include "analysis/stacks/stacks.h"

struct sl_stack_editor {
    struct sl_stack *stack;
    struct sl_routines *routines;
    struct sl_stack_observer observer;
    bool hides_returns; /* the source leaves out their targets, so missing code can return unseen */
    bool out_of_memory; /* sticky */
};

SL_INLINE void sl_stack_tell(struct sl_stack_editor *editor, enum sl_stack_change change)
{
    if (!editor->out_of_memory &&
        !editor->observer.change(editor->observer.user, editor->stack, change))
        editor->out_of_memory = true;
}

SL_INLINE void sl_stack_push(struct sl_stack_editor *editor, uint32_t routine, uint32_t home,
                             uint64_t return_address, uint32_t site, enum sl_stack_change change)
{
    struct sl_stack *stack = editor->stack;

    if (SL_UNLIKELY(!SL_RESERVE(stack->frames, 1))) {
        editor->out_of_memory = true;
        return;
    }

    struct sl_stack_frame *frame = &stack->frames.items[stack->frames.count++];
    frame->return_address = return_address;
    frame->landing = SL_NO_ADDRESS;
    frame->site = site;
    frame->routine = routine;
    frame->home = home;
    sl_stack_tell(editor, change);
}

/* The thread is next seen at this address. Afterwards the point's home is the innermost frame's. */
void sl_stack_arrive(struct sl_stack_editor *editor, uint64_t address,
                     const struct sl_code_point *point);

void sl_stack_take_exception(struct sl_stack_editor *editor, const struct sl_exception *exception);
void sl_stack_lose(struct sl_stack_editor *editor);

#endif
