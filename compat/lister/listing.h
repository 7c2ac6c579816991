/* One run of the lister over a snapshot. */
#ifndef LISTER_LISTING_H
#define LISTER_LISTING_H

#include "input/capture.h"
#include "lister/options.h"
#include "tree/tree.h"

struct listing {
    const struct lister_options *options;
    struct dcd_output *output;
    struct sl_capture *capture;
    uint32_t buffer; /* whose sources have the decoders */
    struct dcd_logger logger;
    struct dcd_tree tree;
    unsigned waits;                                /* elements still to be answered with WAIT */
    uint64_t counts[OCSD_GEN_TRC_ELEM_CUSTOM + 1]; /* of elements, by type, under -profile */
};

/* False if the snapshot could not be decoded. */
bool lister_list(const struct lister_options *options, struct dcd_output *output);

static inline bool lister_has(const struct listing *listing, enum lister_mode mode)
{
    return listing->options->modes & mode;
}

/* ---- report.c ---- */

void lister_report_snapshot(struct listing *listing);
void lister_report_memory(struct listing *listing);
void lister_report_statistics(struct listing *listing);
void lister_report_counts(struct listing *listing);

/* ---- feed.c ---- */

/* Sends a buffer through the tree; false after a fatal error. */
bool lister_feed(struct listing *listing, const struct sl_buffer *buffer);

#endif
