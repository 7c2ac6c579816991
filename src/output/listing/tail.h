/* Finds how little of a source must be decoded for its last rows. */
#ifndef SL_OUTPUT_LISTING_TAIL_H
#define SL_OUTPUT_LISTING_TAIL_H

#include "output/listing/listing.h"

struct sl_listed_tail {
    uint64_t bytes;      /* for struct sl_selection */
    uint64_t extra_rows; /* that those bytes give before the last listing->last */
    uint64_t end;        /* the offset of the source's last byte */
};

/* Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_find_tail(const struct sl_job *job, const struct sl_listing *listing,
                            uint32_t source, struct sl_listed_tail *tail);

#endif
