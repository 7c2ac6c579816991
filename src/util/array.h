/* Growable arrays. A zeroed one is empty; release it with free(array.items). */
#ifndef SL_UTIL_ARRAY_H
#define SL_UTIL_ARRAY_H

#include "util/base.h"

#define SL_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be bracketed */          \
        size_t count, capacity;                                                                    \
    }

/* `items` is the address of the array's pointer. On failure the array is unchanged. */
bool sl_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `extra` more items; false if memory runs out. */
#define SL_RESERVE(array, extra)                                                                   \
    ((array).capacity - (array).count >= (extra) ||                                                \
     sl_array_grow(&(array).items, &(array).capacity, (array).count + (extra),                     \
                   sizeof(__typeof__(*(array).items))))

/* Appends a value; false if memory runs out. */
#define SL_APPEND(array, ...)                                                                      \
    (SL_RESERVE(array, 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#endif
