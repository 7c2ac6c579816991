/* One image's counts as a compiler wants them: by function, inlined call and line. */
#ifndef SL_ANALYSIS_SAMPLES_H
#define SL_ANALYSIS_SAMPLES_H

#include "analysis/counts.h"

enum sl_sample_kind {
    SL_SAMPLE_LINE,
    SL_SAMPLE_CALL, /* from the line before it to `name` */
    SL_SAMPLE_BODY  /* of a function, or of a call that was inlined */
};

/* A node of a tree. Links are indices, and 0 is the root, whose children are the functions. */
struct sl_sample {
    const char *name;
    uint64_t count;   /* for a body, the sum of its lines and bodies */
    uint64_t entries; /* for a function */
    uint32_t parent, first_child, next_sibling;
    uint32_t line; /* counted from the declaration of the function that it is in */
    uint32_t discriminator;
    uint8_t kind; /* enum sl_sample_kind */
};

typedef SL_ARRAY(struct sl_sample) sl_samples;

/* Fills an empty array from settled counts with jumps; false if memory runs out. */
bool sl_samples_build(sl_samples *samples, const struct sl_counts *counts,
                      const struct sl_image_counts *entry);

#endif
