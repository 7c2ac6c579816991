/* Matches the routines of a call profile with the rows of a flat one. */
#include "analysis/stacks/call_profile.h"

#include <stdlib.h>

static int compare_places(const void *left, const void *right)
{
    const struct sl_flat_row *a = left, *b = right;

    if (a->entry != b->entry)
        return SL_COMPARE(a->entry->index, b->entry->index);
    return SL_COMPARE(a->start, b->start);
}

/* Code without a symbol counts in the row that holds the address at which it was entered. */
static int compare_to_row(const void *key, const void *item)
{
    const struct sl_flat_row *wanted = key, *row = item;
    bool is_inside = wanted->entry == row->entry && !row->function && wanted->start >= row->start &&
                     wanted->start < row->end;

    return is_inside ? 0 : compare_places(key, item);
}

/* Gives each routine 1 + the index of its row, or 0. */
static bool assign_rows(struct sl_flat *flat, const struct sl_routines *routines,
                        const struct sl_filter *filter, uint32_t *groups)
{
    size_t sorted = flat->rows.count;

    SL_SORT(flat->rows, compare_places);
    for (size_t i = 0; i < routines->list.count; i++) {
        const struct sl_routine *routine = &routines->list.items[i];
        if (routine->kind != SL_ROUTINE_FUNCTION && routine->kind != SL_ROUTINE_ADDRESS)
            continue;

        struct sl_flat_row row = {.entry = routine->entry,
                                  .binary = routine->binary,
                                  .function = routine->function,
                                  .start = routine->start,
                                  .end = routine->function ? routine->function->end : 0,
                                  .thread = -1};
        const struct sl_flat_row *found =
            sorted ? bsearch(&row, flat->rows.items, sorted, sizeof row, compare_to_row) : NULL;
        if (found) {
            groups[i] = (uint32_t)(found - flat->rows.items) + 1;
        } else if (row.function && row.entry->runs.count &&
                   sl_filter_has_symbol(filter, row.binary, row.function)) {
            if (!SL_APPEND(flat->rows, row))
                return false;
            groups[i] = (uint32_t)flat->rows.count;
        }
    }
    return true;
}

static void fill_rows(struct sl_flat *flat, const uint64_t *sums)
{
    size_t kept = 0;

    for (size_t i = 0; i < flat->rows.count; i++) {
        struct sl_flat_row row = flat->rows.items[i];
        row.inclusive = SL_MAX(sums[i + 1], row.instructions);
        if (row.inclusive || row.cycles)
            flat->rows.items[kept++] = row;
    }
    flat->rows.count = kept;
}

bool sl_flat_add_inclusive(struct sl_flat *flat, const struct sl_call_profile *profile,
                           const struct sl_filter *filter)
{
    uint32_t *groups = calloc(profile->routines.list.count + 1, sizeof *groups);
    bool ok = groups && assign_rows(flat, &profile->routines, filter, groups);
    uint64_t *sums = ok ? calloc(flat->rows.count + 1, sizeof *sums) : NULL;

    ok = sums && sl_call_tree_sum_inclusive(&profile->tree, groups, flat->rows.count + 1, sums);
    if (ok)
        fill_rows(flat, sums);
    flat->inclusive = sl_call_tree_total(&profile->tree);
    sl_flat_sort(flat, false);
    free(groups);
    free(sums);
    return ok;
}
