/* What could have run comes from the binary alone, so code that never ran counts as uncovered. */
#include "analysis/coverage.h"

#include "analysis/line_counts.h"
#include "isa/isa.h"

#include <stdlib.h>

static void count_one(struct sl_fraction *fraction, bool is_covered)
{
    fraction->total++;
    fraction->covered += is_covered;
}

static void add_directions(struct sl_fraction *directions, const struct sl_covered_branch *branch)
{
    count_one(directions, branch->taken);
    count_one(directions, branch->not_taken);
}

static bool add_branch(struct sl_line_counter *lines, uint64_t address)
{
    struct sl_coverage *coverage = lines->coverage;
    uint64_t count = sl_heat_at(&coverage->heat, address, NULL);
    struct sl_covered_branch branch = {.address = address};

    branch.line = sl_line_counter_note(lines, sl_binary_line_at(coverage->binary, address, NULL));
    branch.taken = count ? sl_heat_taken(&coverage->heat, address) : 0;
    branch.not_taken = count - SL_MIN(count, branch.taken);
    add_directions(&coverage->summary.directions, &branch);
    return SL_APPEND(coverage->branches, branch);
}

static bool find_branches(struct sl_line_counter *lines, struct sl_code_extent code, uint64_t start)
{
    unsigned in_it_block = 0, size;

    for (uint64_t at = start; code.end - at >= 2; at += size) {
        const uint8_t *bytes = code.bytes + (at - start);
        size = code.isa == SL_ISA_T32 ? sl_t32_size(sl_load16(bytes)) : 4;
        if (code.end - at < size)
            break;

        uint32_t opcode = size == 2 ? sl_load16(bytes) : sl_load32(bytes);
        if (code.isa == SL_ISA_A64 && !sl_a64_may_be_waypoint(opcode))
            continue;
        struct sl_instruction instruction = sl_isa_classify(code.isa, opcode, at, 0);
        bool is_branch = instruction.waypoint == SL_WAYPOINT_DIRECT ||
                         instruction.waypoint == SL_WAYPOINT_INDIRECT;
        if (is_branch && (instruction.conditional || in_it_block) && !add_branch(lines, at))
            return false;
        in_it_block = in_it_block ? in_it_block - 1 : instruction.it_length;
    }
    return true;
}

static uint64_t bytes_that_ran(const struct sl_heat *heat, uint64_t start, uint64_t end)
{
    uint64_t size = 0;

    for (uint64_t at = start, next; at < end; at = next)
        if (sl_heat_at(heat, at, &next))
            size += SL_MIN(next, end) - at;
    return size;
}

/* Adds the bytes and the branches in a range, but not those of a function nested in `owner`. */
static bool add_code(struct sl_line_counter *lines, uint64_t start, uint64_t end,
                     const struct sl_function *owner)
{
    struct sl_coverage *coverage = lines->coverage;
    struct sl_code_extent code;

    for (uint64_t at = start; at < end; at = code.end) {
        code = sl_binary_code_at(coverage->binary, at);
        code.end = SL_MIN(code.end, end);
        if (code.is_data || sl_binary_function_at(coverage->binary, at, NULL) != owner)
            continue;
        coverage->summary.bytes.total += code.end - at;
        coverage->summary.bytes.covered += bytes_that_ran(&coverage->heat, at, code.end);
        if (code.bytes && code.is_certain && !find_branches(lines, code, at))
            return false;
    }
    return true;
}

static struct sl_fraction growth(struct sl_fraction before, struct sl_fraction after)
{
    return (struct sl_fraction){after.covered - before.covered, after.total - before.total};
}

static bool add_function(struct sl_line_counter *lines, const struct sl_function *function)
{
    struct sl_coverage *coverage = lines->coverage;
    struct sl_coverage_summary before = coverage->summary;
    struct sl_covered_function covered = {.function = function};

    if (!add_code(lines, function->start, function->end, function))
        return false;
    covered.bytes = growth(before.bytes, coverage->summary.bytes);
    covered.directions = growth(before.directions, coverage->summary.directions);
    if (!covered.bytes.total)
        return true;
    if (covered.bytes.covered)
        covered.count = SL_MAX(sl_heat_entries(&coverage->heat, function), 1);
    covered.line = sl_line_counter_add(lines, function, covered.count);
    count_one(&coverage->summary.functions, covered.count);
    return SL_APPEND(coverage->functions, covered);
}

/* Where symbols are missing, what lies between the functions is code too, not padding. */
static bool add_unnamed_code(struct sl_line_counter *lines)
{
    struct sl_coverage *coverage = lines->coverage;
    size_t count;
    const struct sl_span *sections = sl_binary_code_sections(coverage->binary, &count);

    for (size_t i = 0; i < count; i++)
        if (!add_code(lines, sections[i].start, sections[i].end, NULL))
            return false;
    if (!count) {
        uint64_t size = bytes_that_ran(&coverage->heat, 0, UINT64_MAX);
        coverage->summary.bytes =
            (struct sl_fraction){size, SL_MAX(size, coverage->entry->key.size)};
    }
    return true;
}

static bool add_all(struct sl_line_counter *lines, const struct sl_filter *filter)
{
    struct sl_binary *binary = lines->coverage->binary;
    size_t count;
    const struct sl_function *functions = sl_binary_functions(binary, &count);

    for (size_t i = 0; i < count; i++) {
        bool is_wanted = sl_filter_has_symbol(filter, binary, &functions[i]);
        if (is_wanted && !functions[i].is_stub && !add_function(lines, &functions[i]))
            return false;
    }
    return filter->functions.count || sl_binary_symbol_origin(binary) == SL_SYMBOLS_FULL ||
           add_unnamed_code(lines);
}

bool sl_coverage_build(struct sl_coverage *coverage, const struct sl_counts *counts,
                       const struct sl_image_counts *entry, const struct sl_filter *filter)
{
    struct sl_line_counter lines = {.coverage = coverage};

    *coverage = (struct sl_coverage){.entry = entry, .binary = sl_counts_binary(counts, entry)};
    if (!coverage->binary || !sl_heat_build(&coverage->heat, entry, coverage->binary))
        return false;
    coverage->why_no_lines = sl_binary_why_no_lines(coverage->binary);

    bool ok = add_all(&lines, filter);
    SL_EACH (line, coverage->lines)
        count_one(&coverage->summary.lines, line->count);
    return sl_line_counter_finish(&lines) && ok;
}

void sl_coverage_release(struct sl_coverage *coverage)
{
    sl_heat_release(&coverage->heat);
    free(coverage->files.items);
    free(coverage->functions.items);
    free(coverage->lines.items);
    free(coverage->branches.items);
}

static void add_fraction(struct sl_fraction *sum, struct sl_fraction part)
{
    sum->covered += part.covered;
    sum->total += part.total;
}

void sl_coverage_add_summary(struct sl_coverage_summary *sum,
                             const struct sl_coverage_summary *part)
{
    add_fraction(&sum->functions, part->functions);
    add_fraction(&sum->lines, part->lines);
    add_fraction(&sum->directions, part->directions);
    add_fraction(&sum->bytes, part->bytes);
}

/* Whether item `i` exists and is in the file. */
#define IS_IN_FILE(array, i, index) ((i) < (array).count && (array).items[i].line.file == (index))

bool sl_coverage_next_file(const struct sl_coverage *coverage, struct sl_covered_file *file)
{
    struct sl_coverage_summary *summary = &file->summary;

    file->first_function += (size_t)summary->functions.total;
    file->first_line += (size_t)summary->lines.total;
    file->first_branch += (size_t)summary->directions.total / 2;
    if (file->first_line == coverage->lines.count)
        return false;

    uint32_t index = coverage->lines.items[file->first_line].line.file;
    file->path = coverage->files.items[index];
    *summary = (struct sl_coverage_summary){0};
    for (size_t i = file->first_function; IS_IN_FILE(coverage->functions, i, index); i++)
        count_one(&summary->functions, coverage->functions.items[i].count);
    for (size_t i = file->first_line; IS_IN_FILE(coverage->lines, i, index); i++)
        count_one(&summary->lines, coverage->lines.items[i].count);
    for (size_t i = file->first_branch; IS_IN_FILE(coverage->branches, i, index); i++)
        add_directions(&summary->directions, &coverage->branches.items[i]);
    return true;
}
