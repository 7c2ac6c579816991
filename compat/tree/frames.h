/* A tree's deformatter: hands each run of a frame to its decoder, numbered as OpenCSD does. */
#ifndef DCD_TREE_FRAMES_H
#define DCD_TREE_FRAMES_H

#include "frame/port.h"
#include "frame/unpack.h"
#include "text/output.h"

struct dcd_tree;
struct dcd_block;

struct dcd_frames {
    uint32_t flags; /* OCSD_DFRMTR_* */
    unsigned trace_id;
    sl_unpack_fn *unpack;

    /* The frame in hand */
    struct sl_frame_run runs[SL_MAX_FRAME_RUNS];
    size_t run_count, next_run;
    ocsd_trc_index_t base;
    bool ending; /* the trace ends with it */

    struct dcd_output *printer;    /* for the flags' raw output, or NULL */
    bool hidden[SL_TRACE_IDS + 1]; /* IDs that are neither printed nor decoded */
    ocsd_demux_stats_t stats;
    struct sl_port port;
};

void dcd_frames_init(struct dcd_frames *frames, uint32_t flags);
void dcd_frames_reset(struct dcd_frames *frames);

/* Goes on with the frame in hand, then with the block. Of aligned frames, a partial one at the
 * block's end is left out. */
void dcd_frames_feed(struct dcd_tree *tree, struct dcd_block *block);

#endif
