/* Each thread's calls and events, in bounded memory: when there are too many calls, the shortest
 * go. A position is a count of the thread's instructions, or of a software source's messages. */
#ifndef SL_ANALYSIS_STACKS_TIMELINE_H
#define SL_ANALYSIS_STACKS_TIMELINE_H

#include "analysis/stacks/stacks.h"

enum sl_axis { SL_AXIS_INSTRUCTIONS, SL_AXIS_TICKS, SL_AXIS_NANOSECONDS };

struct sl_slice {
    uint64_t start, end;
    uint64_t order; /* of leaving, so a caller's is above its callees' */
    uint32_t track, routine;
};

struct sl_instant {
    struct sl_element element;
    uint64_t position;
    uint32_t track;
};

/* The time at a position. */
struct sl_anchor {
    uint64_t position, time;
    uint64_t pause; /* where the thread stood still before the next anchor, or 0 */
};

struct sl_timeline_track {
    SL_ARRAY(struct sl_anchor) anchors; /* rising in both */
    uint64_t position;
    uint64_t resumed_at;
    uint64_t found_at; /* where the present stack began */
    uint32_t name;     /* a routine; SL_NO_ROUTINE if nothing happened */
    int32_t process, thread;
    bool has_instructions;
};

/* Zero it, then set the first group of members. */
struct sl_timeline {
    struct sl_routines routines; /* with its counts */
    const struct sl_capture *capture;
    const struct sl_filter *filter; /* selects functions, with all that they call */
    uint64_t from, until;           /* the positions to keep */
    size_t limit;                   /* of slices, of gaps, and of other instants */
    bool wants_instructions;        /* as the axis, even if there are times */

    SL_ARRAY(struct sl_timeline_track) tracks; /* by thread */
    SL_ARRAY(struct sl_slice) slices; /* once finished: by track and start, callers first */
    SL_ARRAY(struct sl_instant) instants;
    uint64_t shortest; /* slices of fewer instructions are left out */
    uint64_t instants_left_out;
    enum sl_axis axis;

    uint64_t origin;          /* the earliest time, if that is the axis */
    uint64_t instants_met[2]; /* others, and gaps */
    uint64_t leavings;
    size_t anchor_count;
    double pace; /* time for each position while running, over all tracks */
};

struct sl_stack_observer sl_timeline_observer(struct sl_timeline *timeline);
void sl_timeline_finish(struct sl_timeline *timeline);
void sl_timeline_release(struct sl_timeline *timeline);

/* Where a position lies on the axis. Between timestamps, instructions are spread evenly, except
 * that around a pause they keep the usual pace. */
uint64_t sl_timeline_place(const struct sl_timeline *timeline, uint32_t track, uint64_t position);

#endif
