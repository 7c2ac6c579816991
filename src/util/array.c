#include "util/array.h"

#include <stdlib.h>

bool sl_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t larger = SL_MAX(needed, *capacity * 2 + 8);
    void *memory;

    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, larger, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = larger;
    return true;
}

bool sl_array_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t item_size)
{
    char *bytes;

    if (needed > *capacity && !sl_array_grow(items, capacity, needed, item_size))
        return false;
    memcpy(&bytes, items, sizeof bytes);
    memset(bytes + *count * item_size, 0, (needed - *count) * item_size);
    *count = needed;
    return true;
}
