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

bool sl_array_extend(void *items, size_t *count, size_t *capacity, size_t needed, size_t item_size);

/* Appends zeroed items until there are at least `needed`; false if memory runs out. */
#define SL_EXTEND(array, needed)                                                                   \
    ((array).count >= (needed) ||                                                                  \
     sl_array_extend(&(array).items, &(array).count, &(array).capacity, needed,                    \
                     sizeof(__typeof__(*(array).items))))

void sl_array_trim(void *items, size_t count, size_t *capacity, size_t item_size);

/* Gives back the room that is not in use, if the allocator will take it. */
#define SL_TRIM(array)                                                                             \
    sl_array_trim(&(array).items, (array).count, &(array).capacity,                                \
                  sizeof(__typeof__(*(array).items)))

/* Appends a value; false if memory runs out. */
#define SL_APPEND(array, ...)                                                                      \
    (SL_RESERVE(array, 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#define SL_SORT(array, compare)                                                                    \
    ((array).count                                                                                 \
         ? qsort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare)        \
         : (void)0)

/* Advances `index` to the first value below `end` for which `is_before`, an expression in `index`,
 * is false. It must be true for all values before that one, and for none after. */
#define SL_BISECT(index, end, is_before)                                                           \
    do {                                                                                           \
        size_t low_ = (index), high_ = (end);                                                      \
        while (low_ < high_) {                                                                     \
            (index) = low_ + (high_ - low_) / 2;                                                   \
            if (is_before)                                                                         \
                low_ = (index) + 1;                                                                \
            else                                                                                   \
                high_ = (index);                                                                   \
        }                                                                                          \
        (index) = low_;                                                                            \
    } while (0)

#define SL_LAST(array) ((array).items[(array).count - 1])

/* Points `item` at each item in turn. The array must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot be bracketed */
#define SL_EACH(item, array)                                                                       \
    for (__typeof__(*(array).items) *item = (array).items;                                         \
         item && item != (array).items + (array).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
