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
    uint64_t time = lister->tracks[cursor->batch.source].time;
    lane->next_time = element ? sl_element_time(element, time) : time;
    return SL_OK;
}
