/* The flat profile: exact instructions and cycles in each function, image or thread. */
#ifndef SL_ANALYSIS_FLAT_H
#define SL_ANALYSIS_FLAT_H

#include "analysis/counts.h"

enum sl_grouping { SL_BY_FUNCTION, SL_BY_IMAGE, SL_BY_THREAD };

struct sl_flat_row {
    uint64_t instructions, cycles;

    /* By image or by function. */
    const struct sl_image_counts *entry;
    struct sl_binary *binary;

    /* By function. Code outside every symbol has a row for each stretch of addresses that ran. */
    const struct sl_function *function;
    uint64_t start, end; /* link addresses */
    uint64_t inclusive;  /* with the instructions of its callees; 0 unless stacks were followed */

    /* By thread. */
    int32_t thread;                 /* -1 if unknown */
    const struct sl_thread *naming; /* or NULL */
};

struct sl_flat {
    enum sl_grouping grouping;
    SL_ARRAY(struct sl_flat_row) rows; /* hottest first */
    uint64_t instructions, cycles;
    uint64_t inclusive; /* the whole that the rows' inclusive counts are shares of, or 0 */
};

/* Sums settled counts. False if memory runs out; free rows.items in any case. */
bool sl_flat_build(struct sl_flat *flat, const struct sl_counts *counts, enum sl_grouping grouping);

void sl_flat_sort(struct sl_flat *flat, bool by_inclusive);

#endif
