#include "analysis/flat.h"

#include <stdlib.h>

static void add_cost(struct sl_flat *flat, size_t row, const struct sl_counted_run *run)
{
    uint64_t instructions = run->count * run->instructions;

    flat->rows.items[row].instructions += instructions;
    flat->rows.items[row].cycles += run->cycles;
    flat->instructions += instructions;
    flat->cycles += run->cycles;
}

/* Adds the run to the row that `rows` has for the key, which starts as `blank`. */
static bool add_to_row(struct sl_flat *flat, struct sl_map *rows, uint32_t key,
                       const struct sl_flat_row *blank, const struct sl_counted_run *run)
{
    uint64_t *row = sl_map_at(rows, key);

    if (!row || (!*row && !SL_APPEND(flat->rows, *blank)))
        return false;
    if (!*row)
        *row = flat->rows.count;
    add_cost(flat, (size_t)*row - 1, run);
    return true;
}

/* The latest row of code without a symbol. It reaches on until a hole or a return. */
struct stretch {
    size_t row;
    uint64_t start, end;
    bool ends_in_return;
};

static bool add_unnamed(struct sl_flat *flat, struct stretch *stretch,
                        const struct sl_flat_row *blank, const struct sl_counted_run *run)
{
    if (!stretch->end || blank->start < stretch->start ||
        blank->start + stretch->ends_in_return > stretch->end) {
        if (!SL_APPEND(flat->rows, *blank))
            return false;
        *stretch = (struct stretch){.row = flat->rows.count - 1, .start = blank->start};
    }
    if (blank->end >= stretch->end) {
        flat->rows.items[stretch->row].end = stretch->end = blank->end;
        stretch->ends_in_return = run->role == SL_ROLE_RETURN || run->role == SL_ROLE_LIKELY_RETURN;
    }
    add_cost(flat, stretch->row, run);
    return true;
}

static bool add_functions(struct sl_flat *flat, struct sl_flat_row row)
{
    struct sl_map rows = {0};
    struct stretch stretch = {0};
    struct sl_run_part part;
    bool ok = true;

    for (struct sl_run_cursor at = sl_runs_of(row.entry); sl_next_run(&at);) {
        while (ok && sl_next_run_part(&at.run, row.binary, &part)) {
            row.function = part.function;
            row.start = part.function ? part.function->start : part.link_address;
            row.end = part.function ? part.function->end : part.link_address + part.run.size;
            ok = part.function ? add_to_row(flat, &rows, part.function->index, &row, &part.run)
                               : add_unnamed(flat, &stretch, &row, &part.run);
        }
    }
    sl_map_release(&rows);
    return ok;
}

static bool add_image(struct sl_flat *flat, struct sl_flat_row row)
{
    if (!SL_APPEND(flat->rows, row))
        return false;
    for (struct sl_run_cursor at = sl_runs_of(row.entry); sl_next_run(&at);)
        add_cost(flat, flat->rows.count - 1, &at.run);
    return true;
}

static bool add_images(struct sl_flat *flat, const struct sl_counts *counts)
{
    SL_EACH (entry, counts->images) {
        if (!(*entry)->runs.count)
            continue;
        struct sl_flat_row row = {
            .entry = *entry, .binary = sl_counts_binary(counts, *entry), .thread = -1};
        if (!row.binary || !(flat->grouping == SL_BY_IMAGE ? add_image : add_functions)(flat, row))
            return false;
    }
    return true;
}

static bool add_threads(struct sl_flat *flat, const struct sl_counts *counts)
{
    struct sl_map rows = {0};
    bool ok = true;

    SL_EACH (entry, counts->images) {
        for (struct sl_run_cursor at = sl_runs_of(*entry); sl_next_run(&at);) {
            struct sl_flat_row row = {.thread = at.run.thread};
            ok = ok && add_to_row(flat, &rows, (uint32_t)at.run.thread, &row, &at.run);
        }
    }
    SL_EACH (thread, counts->threads) {
        const uint64_t *row = ok ? sl_map_find(&rows, (uint32_t)thread->thread) : NULL;
        if (row)
            flat->rows.items[*row - 1].naming = thread;
    }
    sl_map_release(&rows);
    return ok;
}

static int compare_hottest_first(const void *left, const void *right)
{
    const struct sl_flat_row *a = left, *b = right;

    if (a->instructions != b->instructions)
        return SL_COMPARE(b->instructions, a->instructions);
    if (a->entry != b->entry)
        return SL_COMPARE(a->entry->index, b->entry->index);
    return a->start != b->start ? SL_COMPARE(a->start, b->start) : SL_COMPARE(a->thread, b->thread);
}

static int compare_most_inclusive_first(const void *left, const void *right)
{
    const struct sl_flat_row *a = left, *b = right;
    return a->inclusive != b->inclusive ? SL_COMPARE(b->inclusive, a->inclusive)
                                        : compare_hottest_first(left, right);
}

void sl_flat_sort(struct sl_flat *flat, bool by_inclusive)
{
    SL_SORT(flat->rows, by_inclusive ? compare_most_inclusive_first : compare_hottest_first);
}

bool sl_flat_build(struct sl_flat *flat, const struct sl_counts *counts, enum sl_grouping grouping)
{
    *flat = (struct sl_flat){.grouping = grouping};
    if (!(grouping == SL_BY_THREAD ? add_threads : add_images)(flat, counts))
        return false;
    sl_flat_sort(flat, false);
    return true;
}
