/* Adds up a result's repeated entries. */
#include "pipeline/result.h"

#include <stdlib.h>

struct kind {
    size_t size;
    int (*compare)(const void *a, const void *b);
    void (*add)(void *sum, const void *entry);
    bool (*is_nothing)(const void *entry);
};

static int compare_keys(const struct sl_place *a, uint64_t a_first, uint64_t a_second,
                        const struct sl_place *b, uint64_t b_first, uint64_t b_second)
{
    uint64_t left[] = {a_first, a_second, (uintptr_t)a->code, a->spaces, (uint32_t)a->thread};
    uint64_t right[] = {b_first, b_second, (uintptr_t)b->code, b->spaces, (uint32_t)b->thread};

    for (size_t i = 0; i < SL_COUNT_OF(left); i++)
        if (left[i] != right[i])
            return SL_COMPARE(left[i], right[i]);
    return 0;
}

static int compare_misses(const void *left, const void *right)
{
    const struct sl_miss *a = left, *b = right;
    return compare_keys(&a->place, a->address, 0, &b->place, b->address, 0);
}

static void add_miss(void *sum, const void *entry)
{
    ((struct sl_miss *)sum)->visits += ((const struct sl_miss *)entry)->visits;
    ((struct sl_miss *)sum)->atoms_lost += ((const struct sl_miss *)entry)->atoms_lost;
}

static bool is_no_miss(const void *entry)
{
    const struct sl_miss *miss = entry;
    return !miss->visits && !miss->atoms_lost;
}

static uint64_t shape_of(const struct sl_range *range)
{
    return (range->end - range->start) << 24 | (unsigned)range->waypoint << 16 |
           (unsigned)range->conditional << 8 | range->isa;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct sl_range_count *a = left, *b = right;
    return compare_keys(&a->place, a->range.start, shape_of(&a->range), &b->place, b->range.start,
                        shape_of(&b->range));
}

static void add_range(void *sum, const void *entry)
{
    struct sl_range_count *to = sum;
    const struct sl_range_count *from = entry;

    to->hits[0] += from->hits[0];
    to->hits[1] += from->hits[1];
    to->cycles += from->cycles;
}

static bool is_no_range(const void *entry)
{
    const struct sl_range_count *count = entry;
    return !count->hits[0] && !count->hits[1] && !count->cycles;
}

static int compare_pairs(const void *left, const void *right)
{
    const struct sl_pair_count *a = left, *b = right;
    return compare_keys(&a->place, a->from, a->to, &b->place, b->from, b->to);
}

static void add_pair(void *sum, const void *entry)
{
    ((struct sl_pair_count *)sum)->hits += ((const struct sl_pair_count *)entry)->hits;
}

static bool is_no_pair(const void *entry)
{
    return !((const struct sl_pair_count *)entry)->hits;
}

/* Returns how many entries are left. */
static size_t combine(void *items, size_t count, struct kind kind)
{
    char *entries = items;
    size_t kept = 0;

    if (count)
        qsort(entries, count, kind.size, kind.compare);
    for (size_t at = 0; at < count;) {
        char *sum = memmove(entries + kept * kind.size, entries + at * kind.size, kind.size);
        for (at++; at < count && kind.compare(sum, entries + at * kind.size) == 0; at++)
            kind.add(sum, entries + at * kind.size);
        kept += !kind.is_nothing(sum);
    }
    return kept;
}

void sl_result_combine(struct sl_result *result)
{
    struct kind misses = {sizeof(struct sl_miss), compare_misses, add_miss, is_no_miss};
    struct kind ranges = {sizeof(struct sl_range_count), compare_ranges, add_range, is_no_range};
    struct kind pairs = {sizeof(struct sl_pair_count), compare_pairs, add_pair, is_no_pair};

    result->misses.count = combine(result->misses.items, result->misses.count, misses);
    result->ranges.count = combine(result->ranges.items, result->ranges.count, ranges);
    result->pairs.count = combine(result->pairs.items, result->pairs.count, pairs);
}
