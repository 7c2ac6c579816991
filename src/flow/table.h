/* Storage for the hash tables that the hot loops read. */
#ifndef SL_FLOW_TABLE_H
#define SL_FLOW_TABLE_H

#include "util/base.h"

/* Zeroed and aligned to a cache line; NULL if memory runs out. Release it with free. */
void *sl_table_new(size_t slots, size_t slot_size);

/* Small tables grow in long strides, since rehashing is most of what they cost. */
static inline uint32_t sl_table_growth(uint32_t mask)
{
    return mask < 65535 ? 4 : 2;
}

#endif
