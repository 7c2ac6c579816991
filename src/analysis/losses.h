/* What a decode lost, and where the missing code was. */
#ifndef SL_ANALYSIS_LOSSES_H
#define SL_ANALYSIS_LOSSES_H

#include "input/capture.h"
#include "pipeline/result.h"

/* All of the capture's sources together. */
struct sl_totals sl_sum_totals(const struct sl_capture *capture, const struct sl_result *result);

/* A file that is not available, or a cluster of addresses at which nothing is mapped. */
struct sl_missing_region {
    const struct sl_image *image; /* NULL for a cluster */
    uint64_t first, last;         /* the lowest and highest addresses that were reached */
    uint64_t visits, atoms_lost;
};

typedef SL_ARRAY(struct sl_missing_region) sl_missing_regions;

/* Fills an empty array, costliest first; false if memory runs out. */
bool sl_find_missing_regions(const struct sl_result *result, sl_missing_regions *regions);

#endif
