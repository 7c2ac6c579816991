/* A line's count is that of its hottest statement, added up over the copies that inlining made.
 * Instructions that the compiler did not mark as a statement's start may have been moved out of
 * their line's branch of the program, so they count only for a line that has no such mark. */
#include "analysis/line_counts.h"

#include "util/sort.h"

#include <stdlib.h>

/* A flag in a line's slot. */
#define HAS_STATEMENT (UINT64_C(1) << 32)

static uint32_t file_index(struct sl_line_counter *counter, const char *path)
{
    struct sl_coverage *coverage = counter->coverage;
    uint64_t *known = sl_map_at_hot(&counter->files, (uintptr_t)path);

    if (known && !*known && SL_APPEND(coverage->files, path))
        *known = coverage->files.count;
    return known ? (uint32_t)*known - 1 : SL_NO_FILE;
}

static uint64_t *slot_of(struct sl_line_counter *counter, struct sl_source_line line)
{
    const uint32_t page_lines = SL_COUNT_OF(counter->pages.items->lines);
    uint64_t key = (uint64_t)line.file << 32 | line.number / page_lines;
    uint64_t *page = line.file == SL_NO_FILE ? NULL : sl_map_at_hot(&counter->page_index, key);

    if (page && !*page && SL_APPEND(counter->pages, (struct sl_line_page){{0}}))
        *page = counter->pages.count;
    return page && *page ? &counter->pages.items[*page - 1].lines[line.number % page_lines] : NULL;
}

/* The line's slot, or NULL if it is unknown or memory ran out. */
static uint64_t *find_line(struct sl_line_counter *counter, struct sl_line line)
{
    if (!line.file || !line.number)
        return NULL;

    struct sl_coverage *coverage = counter->coverage;
    struct sl_covered_line blank = {.line = {line.number, file_index(counter, line.file)}};
    uint64_t *known = slot_of(counter, blank.line);

    if (known && !*known && SL_APPEND(coverage->lines, blank))
        *known = coverage->lines.count;
    counter->out_of_memory |= !known || !*known;
    return known && *known ? known : NULL;
}

static struct sl_covered_line *line_of(const struct sl_line_counter *counter, const uint64_t *value)
{
    return &counter->coverage->lines.items[(uint32_t)*value - 1];
}

struct sl_source_line sl_line_counter_note(struct sl_line_counter *counter, struct sl_line line)
{
    const uint64_t *known = find_line(counter, line);
    return known ? line_of(counter, known)->line : (struct sl_source_line){.file = SL_NO_FILE};
}

/* A statement without instructions shares its address with code inlined in it, so the copy that a
 * line belongs to is the enclosing scope that is declared closest above it. */
static uint32_t copy_of(const struct sl_scope *innermost, struct sl_line line)
{
    const struct sl_scope *best = NULL;

    for (const struct sl_scope *scope = innermost; scope; scope = scope->caller) {
        uint32_t declared = scope->declaration.number;
        if (scope->declaration.file == line.file && declared <= line.number &&
            (!best || declared > best->declaration.number))
            best = scope;
    }
    return best ? best->index : innermost ? innermost->index : UINT32_MAX;
}

static void raise_copy(struct sl_line_counter *counter, const uint64_t *line, uint32_t copy,
                       uint64_t count)
{
    /* The flag keeps a line's statements apart from the instructions counted before the first. */
    uint64_t key = (uint64_t)copy << 32 | (uint32_t)*line << 1 | (*line & HAS_STATEMENT) >> 32;
    uint64_t *peak = sl_map_at(&counter->copies, key);

    counter->out_of_memory |= !peak;
    if (peak && count > *peak) {
        line_of(counter, line)->count += count - *peak;
        *peak = count;
    }
}

static void add_row(struct sl_line_counter *counter, const struct sl_line_row *row, uint64_t count)
{
    uint64_t *line = find_line(counter, row->line);

    if (!line || (!row->is_statement && (*line & HAS_STATEMENT)))
        return;
    if (row->is_statement && !(*line & HAS_STATEMENT)) {
        *line |= HAS_STATEMENT;
        line_of(counter, line)->count = 0;
    }
    if (count) {
        const struct sl_scope *scope =
            sl_binary_scope_at(counter->coverage->binary, row->address, NULL);
        raise_copy(counter, line, copy_of(scope, row->line), count);
    }
}

struct sl_source_line sl_line_counter_add(struct sl_line_counter *counter,
                                          const struct sl_function *function, uint64_t entries)
{
    const struct sl_heat *heat = &counter->coverage->heat;
    struct sl_binary *binary = counter->coverage->binary;
    size_t count;
    const struct sl_line_row *rows =
        sl_binary_line_rows(binary, function->start, function->end, &count);

    if (!count)
        return (struct sl_source_line){.file = SL_NO_FILE};
    for (size_t i = 0; i < count; i++) {
        uint64_t end = i + 1 < count ? rows[i + 1].address : function->end;
        add_row(counter, &rows[i], entries ? sl_heat_peak(heat, rows[i].address, end) : 0);
    }

    struct sl_line_row heading = {function->start, sl_binary_function_line(binary, function->start),
                                  .is_statement = true};
    add_row(counter, &heading, entries);
    return sl_line_counter_note(counter, heading.line);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_lines(const void *left, const void *right)
{
    const struct sl_source_line *a = left, *b = right;
    return a->file != b->file ? SL_COMPARE(a->file, b->file) : SL_COMPARE(a->number, b->number);
}

static int compare_functions(const void *left, const void *right)
{
    const struct sl_covered_function *a = left, *b = right;
    int order = compare_lines(a, b);
    return order ? order : SL_COMPARE(a->function->index, b->function->index);
}

static int compare_branches(const void *left, const void *right)
{
    const struct sl_covered_branch *a = left, *b = right;
    int order = compare_lines(a, b);
    return order ? order : SL_COMPARE(a->address, b->address);
}

static void renumber(struct sl_source_line *line, const uint32_t *new_index)
{
    if (line->file != SL_NO_FILE)
        line->file = new_index[line->file];
}

static void sort_by_line(struct sl_line_counter *counter, uint32_t *new_index)
{
    struct sl_coverage *coverage = counter->coverage;

    SL_SORT(coverage->files, compare_paths);
    for (uint32_t i = 0; i < coverage->files.count; i++)
        new_index[file_index(counter, coverage->files.items[i])] = i;
    SL_EACH (function, coverage->functions)
        renumber(&function->line, new_index);
    SL_EACH (line, coverage->lines)
        renumber(&line->line, new_index);
    SL_EACH (branch, coverage->branches)
        renumber(&branch->line, new_index);
    SL_SORT_BY_KEY(coverage->functions, compare_functions);
    SL_SORT_BY_KEY(coverage->lines, compare_lines);
    SL_SORT_BY_KEY(coverage->branches, compare_branches);
}

bool sl_line_counter_finish(struct sl_line_counter *counter)
{
    uint32_t *new_index = calloc(counter->coverage->files.count + 1, sizeof *new_index);
    bool ok = new_index && !counter->out_of_memory;

    if (ok)
        sort_by_line(counter, new_index);
    free(new_index);
    sl_map_release(&counter->files);
    free(counter->pages.items);
    sl_map_release(&counter->page_index);
    sl_map_release(&counter->copies);
    return ok;
}
