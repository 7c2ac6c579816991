#include "analysis/heat.h"

#include "symbols/spans.h"
#include "util/sort.h"

#include <stdlib.h>

static int compare_points(const void *left, const void *right)
{
    const struct sl_heat_point *a = left, *b = right;
    return SL_COMPARE(a->address, b->address);
}

static void add_count(void *sum, const void *item)
{
    ((struct sl_heat_point *)sum)->count += ((const struct sl_heat_point *)item)->count;
}

/* Turns changes of the count into counts. */
static void integrate(sl_heat_points *steps)
{
    size_t kept = 0;
    uint64_t count = 0;

    SL_EACH (step, *steps) {
        count += step->count;
        if (step->count)
            steps->items[kept++] = (struct sl_heat_point){step->address, count};
    }
    steps->count = kept;
}

/* Most runs start where the one before ended, so adding up at once halves the points. */
static bool add_point(sl_heat_points *points, uint64_t address, uint64_t count)
{
    if (!points->count || SL_LAST(*points).address != address)
        return !count || SL_APPEND(*points, (struct sl_heat_point){address, count});
    SL_LAST(*points).count += count;
    return true;
}

static bool add_loops(struct sl_heat *heat, const struct sl_image_counts *entry,
                      const struct sl_binary *binary)
{
    for (struct sl_jump_cursor at = sl_jumps_of(entry); sl_next_jump(&at);) {
        if (at.jump.to_image != entry->index || at.jump.role != SL_ROLE_NONE ||
            at.jump.to > at.jump.from)
            continue;
        uint64_t to = sl_binary_link_address(binary, at.jump.to);
        const struct sl_function *function = sl_binary_function_at(binary, to, NULL);
        if (function && function->start == to && at.jump.from - at.jump.to < function->end - to &&
            !add_point(&heat->loops, to, at.jump.count))
            return false;
    }
    return true;
}

bool sl_heat_build(struct sl_heat *heat, const struct sl_image_counts *entry,
                   const struct sl_binary *binary)
{
    for (struct sl_run_cursor at = sl_runs_of(entry); sl_next_run(&at);) {
        uint64_t start = sl_binary_link_address(binary, at.run.start), end = start + at.run.size;
        if (!add_point(&heat->steps, start, at.run.count) ||
            !add_point(&heat->steps, end, -at.run.count) ||
            !add_point(&heat->taken, end - at.run.last_size, at.run.taken))
            return false;
    }
    if (!add_loops(heat, entry, binary))
        return false;
    SL_ADD_UP_BY_KEY(heat->steps, compare_points, add_count);
    integrate(&heat->steps);
    SL_ADD_UP_BY_KEY(heat->taken, compare_points, add_count);
    SL_ADD_UP_BY_KEY(heat->loops, compare_points, add_count);
    return true;
}

void sl_heat_release(struct sl_heat *heat)
{
    free(heat->steps.items);
    free(heat->taken.items);
    free(heat->loops.items);
    *heat = (struct sl_heat){0};
}

uint64_t sl_heat_at(const struct sl_heat *heat, uint64_t address, uint64_t *end)
{
    size_t after = SL_COUNT_UP_TO(heat->steps, address);

    if (end)
        *end = after < heat->steps.count ? heat->steps.items[after].address : UINT64_MAX;
    return after ? heat->steps.items[after - 1].count : 0;
}

uint64_t sl_heat_peak(const struct sl_heat *heat, uint64_t start, uint64_t end)
{
    size_t after = SL_COUNT_UP_TO(heat->steps, start);
    uint64_t peak = after ? heat->steps.items[after - 1].count : 0;

    for (; after < heat->steps.count && heat->steps.items[after].address < end; after++)
        peak = SL_MAX(peak, heat->steps.items[after].count);
    return peak;
}

static uint64_t count_at(const sl_heat_points *points, uint64_t address)
{
    size_t after = SL_COUNT_UP_TO(*points, address);
    return after && points->items[after - 1].address == address ? points->items[after - 1].count
                                                                : 0;
}

uint64_t sl_heat_taken(const struct sl_heat *heat, uint64_t address)
{
    return count_at(&heat->taken, address);
}

uint64_t sl_heat_entries(const struct sl_heat *heat, const struct sl_function *function)
{
    uint64_t count = sl_heat_at(heat, function->start, NULL);
    uint64_t loops = count_at(&heat->loops, function->start);

    return count - SL_MIN(count, loops);
}
