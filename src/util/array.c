#include "util/array.h"

#include <stdlib.h>

/* Past this, unused room matters more than growing often: realloc then remaps, and copies nothing.
 */
enum { LARGE_BYTES = 4 << 20 };

bool sl_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t extra = *capacity * item_size < LARGE_BYTES ? *capacity + 8 : *capacity / 8;
    size_t larger = SL_MAX(needed, *capacity + extra);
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
