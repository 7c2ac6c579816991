/* Which of an image's functions, lines and branch directions ran, and which did not. */
#ifndef SL_ANALYSIS_COVERAGE_H
#define SL_ANALYSIS_COVERAGE_H

#include "analysis/heat.h"
#include "symbols/lines.h"

#define SL_NO_FILE UINT32_MAX

/* Read as one little-endian word, it sorts by file and then by number. */
struct sl_source_line {
    uint32_t number;
    uint32_t file; /* index in the coverage's files, or SL_NO_FILE */
};

struct sl_fraction {
    uint64_t covered, total;
};

/* Each of these three begins with its line, and is sorted by file and line. */

struct sl_covered_function {
    struct sl_source_line line;
    const struct sl_function *function;
    uint64_t count; /* its entries; at least 1 if any of it ran */
    struct sl_fraction bytes, directions;
};

struct sl_covered_line {
    struct sl_source_line line;
    uint64_t count;
};

/* A conditional branch. */
struct sl_covered_branch {
    struct sl_source_line line;
    uint64_t address;
    uint64_t taken, not_taken;
};

struct sl_coverage_summary {
    struct sl_fraction functions, lines, directions, bytes;
};

struct sl_coverage {
    const struct sl_image_counts *entry;
    struct sl_binary *binary;
    struct sl_heat heat;
    const char *why_no_lines;     /* or NULL */
    SL_ARRAY(const char *) files; /* in order */
    SL_ARRAY(struct sl_covered_function) functions;
    SL_ARRAY(struct sl_covered_line) lines;
    SL_ARRAY(struct sl_covered_branch) branches;
    struct sl_coverage_summary summary;
};

/* Needs settled counts with jumps. The filter selects functions. False if memory runs out; release
 * the coverage in any case. */
bool sl_coverage_build(struct sl_coverage *coverage, const struct sl_counts *counts,
                       const struct sl_image_counts *entry, const struct sl_filter *filter);
void sl_coverage_release(struct sl_coverage *coverage);

/* What ran of one source file, and its part of each array. */
struct sl_covered_file {
    const char *path;
    struct sl_coverage_summary summary; /* without bytes */
    size_t first_function, first_line, first_branch;
};

/* Moves on to the next file, from a zeroed one; false after the last. */
bool sl_coverage_next_file(const struct sl_coverage *coverage, struct sl_covered_file *file);

void sl_coverage_add_summary(struct sl_coverage_summary *sum,
                             const struct sl_coverage_summary *part);

#endif
