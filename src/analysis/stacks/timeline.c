#include "analysis/stacks/timeline.h"

#include <stdlib.h>

enum { MOST_ANCHORS = 1 << 20 };

static struct sl_timeline_track *track_of(struct sl_timeline *timeline,
                                          const struct sl_stack *stack)
{
    if (!SL_EXTEND(timeline->tracks, stack->index + 1))
        return NULL;

    struct sl_timeline_track *track = &timeline->tracks.items[stack->index];
    track->name = stack->name;
    track->process = stack->process;
    track->thread = stack->thread;
    if (stack->instructions) {
        track->position = stack->instructions;
        track->has_instructions = true;
    }
    return track;
}

/* ---- Slices ---- */

/* No slice is shorter than its callees, so none loses its caller. */
static void drop_short_slices(struct sl_timeline *timeline)
{
    size_t kept = 0;

    timeline->shortest = SL_MAX(timeline->shortest + timeline->shortest / 4 + 1, 2);
    SL_EACH (slice, timeline->slices)
        if (slice->end - slice->start >= timeline->shortest)
            timeline->slices.items[kept++] = *slice;
    timeline->slices.count = kept;
}

static bool add_slice(struct sl_timeline *timeline, const struct sl_stack *stack, uint64_t start,
                      uint32_t routine)
{
    struct sl_slice slice = {SL_MAX(start, timeline->from),
                             SL_MIN(stack->instructions, timeline->until), timeline->leavings++,
                             stack->index, routine};

    if (slice.end <= slice.start || slice.end - slice.start < timeline->shortest)
        return true;
    if (!SL_APPEND(timeline->slices, slice))
        return false;
    while (timeline->slices.count > timeline->limit)
        drop_short_slices(timeline);
    return true;
}

/* A frame's mark is where it began. */
static bool take_change(void *user, struct sl_stack *stack, enum sl_stack_change change)
{
    struct sl_timeline *timeline = user;
    struct sl_timeline_track *track = track_of(timeline, stack);
    struct sl_stack_frame *frame = &SL_LAST(stack->frames);

    if (!track)
        return false;
    if (change == SL_STACK_FOUND)
        track->found_at = stack->instructions;
    if (sl_change_enters(change)) {
        frame->mark = change == SL_STACK_REVEALED ? track->found_at : stack->instructions;
        sl_mark_selected_frame(stack, &timeline->routines, timeline->filter);
        return true;
    }
    if (frame->is_selected && !add_slice(timeline, stack, frame->mark, frame->routine))
        return false;
    if (change != SL_STACK_LOST || stack->frames.count > 1 || stack->is_whole ||
        timeline->filter->functions.count)
        return true;
    return add_slice(timeline, stack, track->found_at, SL_UNKNOWN_CALLERS);
}

/* ---- Times ---- */

static void thin_anchors(struct sl_timeline *timeline)
{
    timeline->anchor_count = 0;
    SL_EACH (track, timeline->tracks) {
        track->anchors.count = (track->anchors.count + 1) / 2;
        for (size_t i = 0; i < track->anchors.count; i++)
            track->anchors.items[i] = track->anchors.items[2 * i];
    }
}

static bool add_anchor(struct sl_timeline *timeline, struct sl_timeline_track *track, uint64_t time)
{
    struct sl_anchor anchor = {.position = track->position,
                               .time = sl_clock_nanoseconds(&timeline->capture->clock, time)};
    size_t count = track->anchors.count;

    if (count && anchor.time <= SL_LAST(track->anchors).time)
        return true;
    /* Of the anchors before the window and those after it, only the nearest matter. */
    if (count && anchor.position < timeline->from)
        track->anchors.count = 0;
    else if (count && SL_LAST(track->anchors).position > timeline->until)
        return true;
    else if (++timeline->anchor_count > MOST_ANCHORS)
        thin_anchors(timeline);
    return SL_APPEND(track->anchors, anchor);
}

static bool is_message(const struct sl_element *element)
{
    if (element->kind == SL_ELEMENT_STM)
        return element->stm.kind != SL_STM_TIME && element->stm.kind != SL_STM_FREQUENCY;
    return element->kind == SL_ELEMENT_ITM &&
           (element->itm.kind == SL_ITM_STIMULUS || element->itm.kind == SL_ITM_HARDWARE);
}

/* ITM's local time is a clock of its own, of use only if nothing else has one. Returns 0 if the
 * element gives no time. */
static uint64_t time_in(const struct sl_timeline *timeline, const struct sl_stack *stack,
                        const struct sl_element *element)
{
    if (element->kind == SL_ELEMENT_ITM && element->itm.kind == SL_ITM_LOCAL_TIME)
        return timeline->capture->sources.count == 1 && !stack->time ? element->itm.time : 0;
    if (element->kind == SL_ELEMENT_TIMESTAMP)
        return stack->source == element->source ? stack->time : 0;
    return element->kind == SL_ELEMENT_STM || element->kind == SL_ELEMENT_ITM ? stack->time : 0;
}

/* ---- Instants ---- */

static bool is_instant(const struct sl_element *element)
{
    switch (element->kind) {
    case SL_ELEMENT_GAP: return !element->gap.continues;
    case SL_ELEMENT_EXCEPTION: return !element->exception.data_marker;
    case SL_ELEMENT_UNKNOWN_PATH:
    case SL_ELEMENT_EVENT:
    case SL_ELEMENT_TRIGGER:
    case SL_ELEMENT_INSTRUMENTATION: return true;
    default: return is_message(element);
    }
}

static bool take_element(void *user, const struct sl_stack *stack, const struct sl_element *element)
{
    struct sl_timeline *timeline = user;
    uint64_t time = time_in(timeline, stack, element);

    if (!time && !is_instant(element))
        return true;

    struct sl_timeline_track *track = track_of(timeline, stack);
    if (!track)
        return false;
    track->position += is_message(element);
    if (time && !add_anchor(timeline, track, time))
        return false;
    if (!is_instant(element) || track->position < timeline->from ||
        track->position > timeline->until)
        return true;

    /* Gaps have room of their own, so that a flood of exceptions cannot hide them. */
    if (timeline->instants_met[element->kind == SL_ELEMENT_GAP]++ < timeline->limit)
        return SL_APPEND(timeline->instants,
                         (struct sl_instant){*element, track->position, stack->index});
    timeline->instants_left_out++;
    return true;
}

/* A timestamp at the very position can be from before the pause or from after it. */
static void mark_pause(struct sl_timeline_track *track, uint64_t position)
{
    track->resumed_at = position;
    for (size_t i = track->anchors.count; i-- > 0;) {
        track->anchors.items[i].pause = position;
        if (track->anchors.items[i].position < position)
            break;
    }
}

static void take_run(void *user, const struct sl_stack *stack, uint64_t instructions)
{
    struct sl_timeline *timeline = user;

    (void)instructions;
    if (!stack->time || stack->index >= timeline->tracks.count)
        return;

    struct sl_timeline_track *track = &timeline->tracks.items[stack->index];
    /* A thread can come and go between two timestamps. */
    if (!track->anchors.count && !add_anchor(timeline, track, stack->time))
        timeline->routines.out_of_memory = true;
    if (track->resumed_at != stack->resumed_at)
        mark_pause(track, stack->resumed_at);
}

struct sl_stack_observer sl_timeline_observer(struct sl_timeline *timeline)
{
    return (struct sl_stack_observer){timeline, take_change, take_element, take_run};
}

/* ---- The axis ---- */

static int compare_slices(const void *left, const void *right)
{
    const struct sl_slice *a = left, *b = right;

    if (a->track != b->track)
        return SL_COMPARE(a->track, b->track);
    return a->start != b->start ? SL_COMPARE(a->start, b->start) : SL_COMPARE(b->order, a->order);
}

/* Over the tracks of one kind; 0 if no two timestamps tell. */
static double pace_of(const struct sl_timeline *timeline, bool has_instructions, bool with_pauses)
{
    uint64_t positions = 0, time = 0;

    SL_EACH (track, timeline->tracks) {
        for (size_t i = 1; track->has_instructions == has_instructions && i < track->anchors.count;
             i++) {
            const struct sl_anchor *anchor = &track->anchors.items[i];
            if (with_pauses || (!anchor[-1].pause && anchor[-1].position < anchor->position)) {
                positions += anchor->position - anchor[-1].position;
                time += anchor->time - anchor[-1].time;
            }
        }
    }
    return positions ? (double)time / (double)positions : 0;
}

void sl_timeline_finish(struct sl_timeline *timeline)
{
    bool has_times = !timeline->wants_instructions, has_instructions = false;

    SL_EACH (track, timeline->tracks) {
        has_instructions |= track->has_instructions;
        has_times &= track->anchors.count || !track->has_instructions;
        if (track->anchors.count &&
            (!timeline->origin || track->anchors.items->time < timeline->origin))
            timeline->origin = track->anchors.items->time;
    }
    timeline->pace = pace_of(timeline, has_instructions, false);
    if (timeline->pace == 0)
        timeline->pace = pace_of(timeline, has_instructions, true);
    if (has_times && timeline->pace > 0)
        timeline->axis = timeline->capture->clock.known ? SL_AXIS_NANOSECONDS : SL_AXIS_TICKS;
    SL_SORT(timeline->slices, compare_slices);
}

/* The number of anchors at or before the position. */
static size_t count_anchors(const struct sl_timeline_track *track, uint64_t position)
{
    size_t at = 0;

    SL_BISECT(at, track->anchors.count, track->anchors.items[at].position <= position);
    return at;
}

/* Rounds down, and stays within the limit however a double rounds. */
static uint64_t time_for(uint64_t positions, double pace, uint64_t limit)
{
    double time = (double)positions * pace;
    return time < (double)limit ? SL_MIN((uint64_t)time, limit) : limit;
}

uint64_t sl_timeline_place(const struct sl_timeline *timeline, uint32_t track, uint64_t position)
{
    const struct sl_timeline_track *own = &timeline->tracks.items[track];
    const struct sl_anchor *anchors = own->anchors.items;
    size_t count = count_anchors(own, position);

    if (timeline->axis == SL_AXIS_INSTRUCTIONS)
        return position;
    if (!own->anchors.count)
        return timeline->origin + position;
    if (count == 0)
        return anchors->time -
               time_for(anchors->position - position, timeline->pace, anchors->time);

    const struct sl_anchor *before = &anchors[count - 1], *after = &anchors[count];
    uint64_t limit = UINT64_MAX - before->time;
    double pace = timeline->pace;
    if (count < own->anchors.count) {
        limit = after->time - before->time;
        pace = (double)limit / (double)(after->position - before->position);
        if (before->pause && pace > timeline->pace)
            pace = timeline->pace;
        if (before->pause && position > before->pause)
            return after->time - time_for(after->position - position, pace, limit);
    } else if (!own->has_instructions) {
        pace = 0;
    }
    return before->time + time_for(position - before->position, pace, limit);
}

void sl_timeline_release(struct sl_timeline *timeline)
{
    SL_EACH (track, timeline->tracks)
        free(track->anchors.items);
    free(timeline->tracks.items);
    free(timeline->slices.items);
    free(timeline->instants.items);
    sl_routines_release(&timeline->routines);
}
