#include "analysis/losses.h"

#include <stdlib.h>

/* Unmapped addresses closer than this are likely to belong to one image. */
enum { CLUSTER_DISTANCE = 1 << 20 };

struct sl_totals sl_sum_totals(const struct sl_capture *capture, const struct sl_result *result)
{
    struct sl_totals sum = {0};

    for (size_t i = 0; i < capture->sources.count; i++)
        sl_totals_add(&sum, &result->sources[i].totals);
    return sum;
}

static struct sl_missing_region region_of(const struct sl_miss *miss)
{
    const struct sl_region *region =
        sl_code_find(miss->place.code, miss->address, miss->place.spaces);
    bool is_unavailable = region && !region->bytes && !region->read;

    return (struct sl_missing_region){is_unavailable ? region->image : NULL, miss->address,
                                      miss->address, miss->visits, miss->atoms_lost};
}

static int by_place(const void *left, const void *right)
{
    const struct sl_missing_region *a = left, *b = right;
    uint32_t a_index = a->image ? a->image->index : UINT32_MAX;
    uint32_t b_index = b->image ? b->image->index : UINT32_MAX;

    return a_index != b_index ? SL_COMPARE(a_index, b_index) : SL_COMPARE(a->first, b->first);
}

static int by_cost(const void *left, const void *right)
{
    const struct sl_missing_region *a = left, *b = right;

    if (a->atoms_lost != b->atoms_lost)
        return SL_COMPARE(b->atoms_lost, a->atoms_lost);
    return a->visits != b->visits ? SL_COMPARE(b->visits, a->visits) : by_place(left, right);
}

static void join_neighbours(sl_missing_regions *regions)
{
    struct sl_missing_region *joined = regions->items;

    for (size_t i = 1; i < regions->count; i++) {
        const struct sl_missing_region *next = &regions->items[i];
        if (next->image != joined->image ||
            (!next->image && next->first - joined->last >= CLUSTER_DISTANCE)) {
            *++joined = *next;
            continue;
        }
        joined->last = next->last;
        joined->visits += next->visits;
        joined->atoms_lost += next->atoms_lost;
    }
    regions->count = (size_t)(joined - regions->items) + 1;
}

bool sl_find_missing_regions(const struct sl_result *result, sl_missing_regions *regions)
{
    if (result->misses.count == 0)
        return true;
    if (!SL_RESERVE(*regions, result->misses.count))
        return false;
    for (size_t i = 0; i < result->misses.count; i++)
        regions->items[regions->count++] = region_of(&result->misses.items[i]);
    qsort(regions->items, regions->count, sizeof *regions->items, by_place);
    join_neighbours(regions);
    qsort(regions->items, regions->count, sizeof *regions->items, by_cost);
    return true;
}
