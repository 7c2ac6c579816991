#include "output/listing/lane.h"

#include "util/error.h"

#include <stdlib.h>

enum sl_status sl_lane_open(struct sl_lane *lane, const struct sl_job *job, uint32_t source)
{
    struct sl_job own = *job;

    *lane = (struct sl_lane){0};
    if (source != SL_ALL_SOURCES) {
        lane->sources = calloc(job->capture->sources.count, sizeof *lane->sources);
        if (!lane->sources)
            return SL_ERR_MEMORY;
        lane->sources[source] = true;
        own.selection.sources = lane->sources;
    }
    return sl_walk_new(&own, &lane->walk);
}

void sl_lane_close(struct sl_lane *lane)
{
    sl_walk_free(lane->walk);
    free(lane->sources);
    *lane = (struct sl_lane){0};
}

static bool may_bring_a_thread(const struct sl_element *element, const struct sl_track *track)
{
    return element->kind == SL_ELEMENT_TRACE_ON ||
           (element->kind == SL_ELEMENT_CONTEXT &&
            element->context.context_id != track->context.context_id);
}

/* A core's latest timestamp can be older than the thread's last moments on another core. The first
 * timestamp of its turn is not. */
static uint64_t time_of_turn(const struct sl_cursor *cursor, uint64_t otherwise)
{
    const struct sl_trail *trail = cursor->batch.trail;

    for (size_t i = cursor->event_at; i < trail->events.count; i++) {
        const struct sl_element *element = &trail->events.items[i].element;
        if (element->kind == SL_ELEMENT_TIMESTAMP || element->kind == SL_ELEMENT_UNSYNCED)
            return sl_element_time(element, otherwise);
    }
    return otherwise;
}

enum sl_status sl_lane_fill(struct sl_lane *lane, struct sl_lister *lister)
{
    struct sl_cursor *cursor = &lane->cursor;

    while (!sl_cursor_has_more(cursor)) {
        struct sl_batch batch;
        cursor->batch.trail = NULL;
        SL_TRY(sl_walk_next(lane->walk, &batch));
        sl_lister_begin(lister, cursor, &batch);
    }

    const struct sl_element *element = sl_cursor_element(cursor);
    const struct sl_track *track = &lister->tracks[cursor->batch.source];
    if (element && lister->listing->view->follows_threads && may_bring_a_thread(element, track))
        lane->next_time = time_of_turn(cursor, track->time);
    else
        lane->next_time = element ? sl_element_time(element, track->time) : track->time;
    return SL_OK;
}
