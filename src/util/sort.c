#include "util/sort.h"

#include <stdlib.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 128 };

static uint64_t bits_that_vary(const char *items, size_t count, size_t size)
{
    uint64_t varying = 0;

    for (size_t i = 1; i < count; i++)
        varying |= sl_load64(items + i * size) ^ sl_load64(items);
    return varying;
}

static void distribute(const char *from, char *to, size_t count, size_t size, unsigned shift)
{
    size_t next[DIGITS] = {0}, total = 0;

    for (size_t i = 0; i < count; i++)
        next[(sl_load64(from + i * size) >> shift) % DIGITS]++;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        total += next[digit];
        next[digit] = total - next[digit];
    }
    for (const char *item = from; item < from + count * size; item += size)
        memcpy(to + next[(sl_load64(item) >> shift) % DIGITS]++ * size, item, size);
}

/* The passes keep the order of equal keys, which is usually right already. */
static void sort_ties(char *items, size_t count, size_t size,
                      int (*compare)(const void *, const void *))
{
    for (char *first = items, *end = items + count * size, *next; first < end; first = next) {
        bool is_in_order = true;
        for (next = first + size; next < end && sl_load64(next) == sl_load64(first); next += size)
            is_in_order = is_in_order && compare(next - size, next) <= 0;
        if (!is_in_order)
            qsort(first, (size_t)(next - first) / size, size, compare);
    }
}

void sl_sort_by_key(void *items, size_t count, size_t item_size,
                    int (*compare)(const void *, const void *))
{
    char *spare = count > FEW ? malloc(count * item_size) : NULL, *from = items, *to = spare;

    if (!spare) {
        if (count)
            qsort(items, count, item_size, compare);
        return;
    }
    for (uint64_t varying = bits_that_vary(items, count, item_size); varying;) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        char *sorted = to;

        distribute(from, to, count, item_size, shift);
        to = from;
        from = sorted;
        varying &= ~sl_low_mask(shift + DIGIT_BITS);
    }
    if (from == spare)
        memcpy(items, spare, count * item_size);
    free(spare);
    sort_ties(items, count, item_size, compare);
}

size_t sl_add_up_by_key(void *items, size_t count, size_t item_size,
                        int (*compare)(const void *, const void *),
                        void (*add)(void *sum, const void *item))
{
    char *all = items, *sum = items;
    size_t kept = count > 0;

    sl_sort_by_key(items, count, item_size, compare);
    for (size_t i = 1; i < count; i++) {
        const char *item = all + i * item_size;
        if (sl_load64(sum) == sl_load64(item) && !compare(sum, item))
            add(sum, item);
        else
            sum = memmove(all + kept++ * item_size, item, item_size);
    }
    return kept;
}
