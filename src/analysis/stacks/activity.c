#include "analysis/stacks/activity.h"

#include <stdlib.h>

bool sl_activity_init(struct sl_activity *activity, const struct sl_capture *capture,
                      const struct sl_result *result, struct sl_stack_observer next)
{
    *activity = (struct sl_activity){calloc(capture->sources.count + 1, sizeof *activity->sources),
                                     capture->sources.count, next};
    for (size_t i = 0; activity->sources && i < activity->source_count; i++) {
        struct sl_source_activity *source = &activity->sources[i];
        uint64_t instructions = result->sources[i].totals.instructions;

        source->stride = (instructions + SL_ACTIVITY_STEPS - 1) / SL_ACTIVITY_STEPS;
        if (instructions && !(source->steps = calloc(SL_ACTIVITY_STEPS, sizeof *source->steps)))
            return false;
    }
    return activity->sources != NULL;
}

static struct sl_activity_step *step_at(const struct sl_source_activity *source, uint64_t position)
{
    return &source->steps[SL_MIN(position / source->stride, SL_ACTIVITY_STEPS - 1)];
}

static bool pass_on(void *user, struct sl_stack *stack, enum sl_stack_change change)
{
    const struct sl_stack_observer *next = &((struct sl_activity *)user)->next;
    return next->change(next->user, stack, change);
}

static bool take_element(void *user, const struct sl_stack *stack, const struct sl_element *element)
{
    const struct sl_source_activity *source =
        &((struct sl_activity *)user)->sources[element->source];

    (void)stack;
    if (source->steps && element->kind == SL_ELEMENT_GAP)
        step_at(source, source->position - (source->position > 0))->gaps += !element->gap.continues;
    if (source->steps && element->kind == SL_ELEMENT_EXCEPTION)
        step_at(source, source->position - (source->position > 0))->exceptions++;
    return true;
}

static void take_run(void *user, const struct sl_stack *stack, uint64_t instructions)
{
    struct sl_source_activity *source = &((struct sl_activity *)user)->sources[stack->source];

    source->position += instructions;
    for (; source->steps && stack->frames.count && source->next_sample < source->position;
         source->next_sample += source->stride) {
        struct sl_activity_step *step = step_at(source, source->next_sample);
        step->time = stack->time;
        step->routine = SL_LAST(stack->frames).routine;
        step->thread = stack->name;
        step->depth = (uint32_t)stack->frames.count;
    }
}

struct sl_stack_observer sl_activity_observer(struct sl_activity *activity)
{
    return (struct sl_stack_observer){activity, pass_on, take_element, take_run};
}

void sl_activity_release(struct sl_activity *activity)
{
    for (size_t i = 0; activity->sources && i < activity->source_count; i++)
        free(activity->sources[i].steps);
    free(activity->sources);
}
