#include "flow/table.h"

#include <stdlib.h>

enum { CACHE_LINE = 64 };

void *sl_table_new(size_t slots, size_t slot_size)
{
    if (slots > SIZE_MAX / slot_size)
        return NULL;

    void *table = aligned_alloc(CACHE_LINE, slots * slot_size);
    return table ? memset(table, 0, slots * slot_size) : NULL;
}
