#include "util/array.h"

#include <stdlib.h>

/* Past this, unused room matters more than growing often: realloc then remaps, and copies nothing.
 */
enum { LARGE_BYTES = 4 << 20 };

static bool resize(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    void *memory;

    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, wanted, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}

bool sl_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t extra = *capacity * item_size < LARGE_BYTES ? *capacity + 8 : *capacity / 8;
    return resize(items, capacity, SL_MAX(needed, *capacity + extra), item_size);
}

void sl_array_trim(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (*capacity > count + 1)
        resize(items, capacity, count + 1, item_size); /* a size of 0 would free it */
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
