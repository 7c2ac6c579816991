/* Storage for the tables that the hot loops read.
 *
 * A table starts small, so that a short trace costs little. Once it outgrows that, it moves
 * straight to huge pages: one fault then does the work of 512, and lookups stop missing the TLB. */
#ifndef SL_FLOW_TABLE_H
#define SL_FLOW_TABLE_H

#include "util/base.h"

enum { SL_HUGE_PAGE = 2 << 20 };

/* Zeroed and aligned to a cache line; NULL if memory runs out. */
void *sl_table_new(size_t slots, size_t slot_size);
void sl_table_free(void *table, size_t slots, size_t slot_size);

/* The number of slots that follows `slots`, for a slot size that is a power of two. */
static inline uint32_t sl_table_next_size(uint32_t slots, size_t slot_size)
{
    return SL_MAX(slots * 2, (uint32_t)(SL_HUGE_PAGE / slot_size));
}

#endif
