/* A radix sort, several times quicker than qsort on tables of addresses. */
#ifndef SL_UTIL_SORT_H
#define SL_UTIL_SORT_H

#include "util/array.h"

/* Like qsort, for items that begin with 64 bits of key, by which `compare` orders them first. */
void sl_sort_by_key(void *items, size_t count, size_t item_size,
                    int (*compare)(const void *, const void *));

#define SL_SORT_BY_KEY(array, compare)                                                             \
    sl_sort_by_key((array).items, (array).count, sizeof *(array).items, compare)

/* Sorts likewise, then adds each item to the first of those equal to it. Returns how many remain.
 */
size_t sl_add_up_by_key(void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *),
                        void (*add)(void *sum, const void *item));

#define SL_ADD_UP_BY_KEY(array, compare, add)                                                      \
    ((array).count =                                                                               \
         sl_add_up_by_key((array).items, (array).count, sizeof *(array).items, compare, add))

#endif
