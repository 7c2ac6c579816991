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

/* The thread is next seen at this address. Afterwards the point's home is the innermost frame's. */
void sl_stack_arrive(struct sl_stack_editor *editor, uint64_t address,
                     const struct sl_code_point *point);

void sl_stack_take_exception(struct sl_stack_editor *editor, const struct sl_exception *exception);
void sl_stack_lose(struct sl_stack_editor *editor);

#endif
