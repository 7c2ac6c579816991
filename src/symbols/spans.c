#include "symbols/spans.h"

#include "util/sort.h"

#include <stdlib.h>

static int compare_outer_first(const void *left, const void *right)
{
    const struct sl_span *a = left, *b = right;

    if (a->start != b->start)
        return SL_COMPARE(a->start, b->start);
    return a->end != b->end ? SL_COMPARE(b->end, a->end) : SL_COMPARE(a->value, b->value);
}

bool sl_spans_flatten(sl_spans *spans)
{
    sl_spans flat = {0};
    struct sl_span *open = spans->items; /* a stack, in the slots that the sweep has passed */
    size_t depth = 0;
    uint64_t at = 0;

    if (!spans->count)
        return true;

    bool ok = sl_array_grow(&flat.items, &flat.capacity, spans->count * 2, sizeof *flat.items);
    SL_SORT_BY_KEY(*spans, compare_outer_first);
    for (size_t i = 0; ok && i <= spans->count; i++) {
        uint64_t next = i < spans->count ? spans->items[i].start : UINT64_MAX;
        while (depth && at < next) {
            const struct sl_span *top = &open[depth - 1];
            uint64_t end = SL_MIN(top->end, next);
            if (end > at) {
                flat.items[flat.count++] = (struct sl_span){at, end, top->value};
                at = end;
            }
            depth -= top->end <= at;
        }
        at = next;
        if (i < spans->count)
            open[depth++] = spans->items[i];
    }
    free(spans->items);
    *spans = flat;
    return ok;
}

size_t sl_count_up_to(const void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t low = 0;

    while (count) {
        size_t half = count / 2;
        bool below = sl_load64((const char *)items + (low + half) * item_size) <= address;
        low += below ? count - half : 0;
        count = half;
    }
    return low;
}

uint32_t sl_spans_find(const sl_spans *spans, uint64_t address, uint64_t *end)
{
    size_t after = SL_COUNT_UP_TO(*spans, address);

    if (after && address < spans->items[after - 1].end) {
        if (end)
            *end = spans->items[after - 1].end;
        return spans->items[after - 1].value;
    }
    if (end)
        *end = after < spans->count ? spans->items[after].start : UINT64_MAX;
    return SL_NO_SPAN;
}
