/* An outline of what each source did, in equal steps of its instructions. */
#ifndef SL_ANALYSIS_STACKS_ACTIVITY_H
#define SL_ANALYSIS_STACKS_ACTIVITY_H

#include "analysis/stacks/stacks.h"

enum { SL_ACTIVITY_STEPS = 300 };

/* The first four are a sample, from the start of the step. */
struct sl_activity_step {
    uint64_t time;
    uint32_t routine, thread; /* both are routines; SL_NO_ROUTINE if nothing ran */
    uint32_t depth;
    uint64_t gaps, exceptions;
};

struct sl_source_activity {
    struct sl_activity_step *steps; /* NULL if it has no instructions */
    uint64_t stride;                /* instructions in a step */
    uint64_t position, next_sample;
};

struct sl_activity {
    struct sl_source_activity *sources;
    size_t source_count;
    struct sl_stack_observer next; /* sees the changes of the stacks */
};

/* `result` gives each source's length. False if memory runs out; release it in any case. */
bool sl_activity_init(struct sl_activity *activity, const struct sl_capture *capture,
                      const struct sl_result *result, struct sl_stack_observer next);
struct sl_stack_observer sl_activity_observer(struct sl_activity *activity);
void sl_activity_release(struct sl_activity *activity);

#endif
