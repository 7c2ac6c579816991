/* Finds the innermost of nested address ranges by binary search. A zeroed set is empty. */
#ifndef SL_SYMBOLS_SPANS_H
#define SL_SYMBOLS_SPANS_H

#include "util/array.h"

#define SL_NO_SPAN UINT32_MAX

struct sl_span {
    uint64_t start, end;
    uint32_t value;
};

typedef SL_ARRAY(struct sl_span) sl_spans;

/* Cuts the spans so that none overlap. The one that starts later wins, then the shorter, then the
 * one with the higher value. If memory runs out, empties the set and returns false. */
bool sl_spans_flatten(sl_spans *spans);

/* The value at an address of a flattened set, or SL_NO_SPAN. `*end`, if given, becomes the first
 * address above that lies in another span or gap, or UINT64_MAX. */
uint32_t sl_spans_find(const sl_spans *spans, uint64_t address, uint64_t *end);

/* For a sorted array whose items begin with a uint64_t: how many are at or below the address. */
size_t sl_count_up_to(const void *items, size_t count, size_t item_size, uint64_t address);

#define SL_COUNT_UP_TO(array, address)                                                             \
    sl_count_up_to((array).items, (array).count, sizeof *(array).items, address)

#endif
