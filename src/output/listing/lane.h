/* A lane is one walk through the capture, with a place in its latest batch. With a lane for each
 * source, sources can be merged while only one batch of each is in memory. */
#ifndef SL_OUTPUT_LISTING_LANE_H
#define SL_OUTPUT_LISTING_LANE_H

#include "output/listing/lister.h"
#include "pipeline/walk.h"

struct sl_lane {
    struct sl_walk *walk;
    struct sl_cursor cursor;
    bool *sources;
    uint64_t next_time; /* of what the cursor is at */
};

#define SL_ALL_SOURCES UINT32_MAX /* of those that the job selects */

/* Close a lane even after an error. Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_lane_open(struct sl_lane *lane, const struct sl_job *job, uint32_t source);
void sl_lane_close(struct sl_lane *lane);

/* Makes sure that the cursor has more. The results are those of sl_walk_next. */
enum sl_status sl_lane_fill(struct sl_lane *lane, struct sl_lister *lister);

#endif
