/* Turns counts of instructions into counts of source lines, for coverage.c. */
#ifndef SL_ANALYSIS_LINE_COUNTS_H
#define SL_ANALYSIS_LINE_COUNTS_H

#include "analysis/coverage.h"

/* Neighbouring lines are looked up together, so they are kept together. */
struct sl_line_page {
    uint64_t lines[32]; /* 1 + an index in the coverage's lines, and a flag; or 0 */
};

/* A zeroed one, with its coverage set, is empty. */
struct sl_line_counter {
    struct sl_coverage *coverage;
    struct sl_map files; /* from the address of a path to 1 + its index */
    SL_ARRAY(struct sl_line_page) pages;
    struct sl_map page_index; /* from a file and a page of it to 1 + an index in `pages` */
    struct sl_map copies;     /* from a line's index and a scope's to the count of that copy */
    bool out_of_memory;
};

/* Lists the line as code, whether or not it ran. */
struct sl_source_line sl_line_counter_note(struct sl_line_counter *counter, struct sl_line line);

/* Counts a function's lines, and returns the one that declares it. */
struct sl_source_line sl_line_counter_add(struct sl_line_counter *counter,
                                          const struct sl_function *function, uint64_t entries);

/* Sorts all that the coverage holds by file and line, and releases the counter. */
bool sl_line_counter_finish(struct sl_line_counter *counter);

#endif
