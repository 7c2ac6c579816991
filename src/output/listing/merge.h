#ifndef SL_OUTPUT_LISTING_MERGE_H
#define SL_OUTPUT_LISTING_MERGE_H

#include "output/listing/listing.h"

/* The rows of sl_list on the calling thread, which suits every view and order. */
enum sl_status sl_list_in_lanes(const struct sl_job *job, const struct sl_listing *listing,
                                struct sl_result *result);

#endif
