/* Rebuilds each thread's call stack from ranges and elements in order, and tells an observer of
 * every change. The innermost frame is always the function that is running, and a stack that the
 * trace no longer vouches for is dropped. docs/stacks.md gives the rules. */
#ifndef SL_ANALYSIS_STACKS_STACKS_H
#define SL_ANALYSIS_STACKS_STACKS_H

#include "analysis/stacks/routines.h"

enum { SL_MAX_FRAMES = 1 << 16 }; /* a stack that outgrows this is dropped */

#define SL_NO_ADDRESS UINT64_MAX

enum sl_transfer_of_control {
    SL_GOES_ON, /* to the next instruction, or by a direct branch */
    SL_CALLS,
    SL_RETURNS,
    SL_JUMPS,      /* indirectly */
    SL_MAY_RETURN, /* the same in AArch32, where any such jump can be a return */
    SL_ENTERS_HANDLER,
    SL_LEAVES_HANDLER,
    SL_RUNS_UNSEEN /* in code that is missing */
};

/* How a thread left the last code that it was seen in. */
struct sl_departure {
    uint64_t target;         /* or SL_NO_ADDRESS */
    uint64_t return_address; /* if it is a call */
    uint32_t site;           /* likewise; see sl_call_site_at */
    uint8_t transfer;        /* enum sl_transfer_of_control */
    bool is_interrupted;     /* the thread may have run unseen since */
};

struct sl_stack_frame {
    uint64_t return_address; /* or SL_NO_ADDRESS */
    uint64_t landing;        /* where its latest setjmp returned, or SL_NO_ADDRESS */
    uint64_t mark;           /* the observer's */
    uint32_t site;           /* of the call, in the caller; 0 if unknown */
    uint32_t routine;
    uint32_t home;    /* SL_NO_ROUTINE for an exception */
    bool is_selected; /* see sl_mark_selected_frame */
};

struct sl_stack {
    SL_ARRAY(struct sl_stack_frame) frames;    /* outermost first */
    SL_ARRAY(struct sl_departure) interrupted; /* one for each exception among the frames */
    struct sl_departure departure;
    uint64_t instructions; /* those that were selected, so far */
    uint64_t time;         /* as in the latest origin */
    uint64_t resumed_at;   /* its instructions when it last came back from a pause, or 0 */
    uint64_t key;
    uint32_t index;          /* threads are numbered as they appear */
    uint32_t source;         /* where it ran last */
    uint32_t name;           /* a routine */
    int32_t process, thread; /* -1 if the capture does not name them */
    bool is_whole;           /* the outermost frame has no caller */
};

#define SL_STACK_CHANGES(X)                                                                        \
    X(CALL, "call")                                                                                \
    X(TAIL_CALL, "tail-call") /* takes the place of the frame that has just left */                \
    X(EXCEPTION, "exception")                                                                      \
    X(FOUND, "found")       /* the first frame of a new stack */                                   \
    X(REVEALED, "revealed") /* the caller of all the frames since the stack was found */           \
    X(RETURN, "return")                                                                            \
    X(JUMP, "jump")                                                                                \
    X(UNWIND, "unwind")                                                                            \
    X(LOST, "lost")

enum sl_stack_change {
#define X(id, name) SL_STACK_##id,
    SL_STACK_CHANGES(X)
#undef X
};

static inline bool sl_change_enters(enum sl_stack_change change)
{
    return change <= SL_STACK_REVEALED;
}

/* For a frame that has just entered: a filter selects a function with all that it calls. */
static inline void sl_mark_selected_frame(struct sl_stack *stack,
                                          const struct sl_routines *routines,
                                          const struct sl_filter *filter)
{
    struct sl_stack_frame *frame = &SL_LAST(stack->frames);

    frame->is_selected = (stack->frames.count > 1 && frame[-1].is_selected) ||
                         sl_filter_has_routine(filter, &routines->list.items[frame->routine]);
}

/* Its functions return false if memory runs out. */
struct sl_stack_observer {
    void *user;

    /* The innermost frame has just entered, or is about to leave. */
    bool (*change)(void *user, struct sl_stack *stack, enum sl_stack_change change);

    /* These two are optional, and see only what is selected. */
    bool (*element)(void *user, const struct sl_stack *stack, const struct sl_element *element);
    void (*ran)(void *user, const struct sl_stack *stack, uint64_t instructions);
};

struct sl_stacks;

/* Unless the sources come `in_time_order`, a context ID is not followed from one to another.
 * Returns NULL if memory runs out. */
struct sl_stacks *sl_stacks_new(const struct sl_capture *capture, struct sl_routines *routines,
                                struct sl_stack_observer observer, bool in_time_order);
void sl_stacks_free(struct sl_stacks *stacks);

/* Where the next ranges or element come from. Those not selected change stacks, but add no
 * instructions. */
struct sl_stack_origin {
    const struct sl_context *context;
    uint64_t time; /* the source's latest timestamp, or 0 */
    uint32_t source;
    bool is_selected;
};

/* These three return false if memory runs out. */
bool sl_stacks_add_ranges(struct sl_stacks *stacks, struct sl_stack_origin origin,
                          const struct sl_graph *graph, const uint32_t *edges, size_t count);
bool sl_stacks_add_element(struct sl_stacks *stacks, struct sl_stack_origin origin,
                           const struct sl_element *element);

/* Adds to the graph's counts how often each range has been selected since the last such call, which
 * must have come just before any clearing of the graph. */
void sl_stacks_give_hits(struct sl_stacks *stacks, const struct sl_graph *graph);

/* At the end of the trace: every frame that is left is lost. */
bool sl_stacks_finish(struct sl_stacks *stacks);

#endif
