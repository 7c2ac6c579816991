/* The hottest functions of a trace that may still be arriving, lately and in all. It counts
 * instructions, or DWT PC samples if no source traces instructions. */
#ifndef SL_ANALYSIS_HOT_H
#define SL_ANALYSIS_HOT_H

#include "analysis/flat.h"
#include "pipeline/walk.h"
#include "util/map.h"

struct sl_hot_row {
    struct sl_flat_row flat; /* `entry` is NULL for the samples of a sleeping core */
    uint64_t recent;
};

/* Zero it before sl_hot_start, and release it whatever happens. */
struct sl_hot {
    /* As of the last sl_hot_update. */
    SL_ARRAY(struct sl_hot_row) rows; /* hottest first */
    uint64_t total, recent;
    struct sl_result losses;
    struct sl_counts *counts;
    bool counts_samples;

    const struct sl_capture *capture;
    const struct sl_open_options *options;
    size_t first_late_source;
    struct sl_walk *walk;
    struct sl_map samples; /* since the last update, by source << 32 | address */
    struct sl_map earlier; /* each row's total at the last update */
    uint64_t asleep;
};

/* These return SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_hot_start(struct sl_hot *hot, const struct sl_job *job,
                            const struct sl_open_options *options);

/* Decodes some more. Also returns SL_END, or SL_NEED_INPUT several times a second if it is live. */
enum sl_status sl_hot_advance(struct sl_hot *hot);

/* Rebuilds the rows; "recent" is what came since the last call. */
enum sl_status sl_hot_update(struct sl_hot *hot, bool by_recent);

void sl_hot_release(struct sl_hot *hot);

#endif
