/* The flat profile, and the profiles that compilers and optimisers read. */
#ifndef SL_OUTPUT_PROFILE_H
#define SL_OUTPUT_PROFILE_H

#include "analysis/flat.h"

#include <stdio.h>

/* These two write the first `limit` rows, and the totals of all. */
void sl_write_flat_table(FILE *out, const struct sl_counts *counts, const struct sl_flat *flat,
                         size_t limit);
void sl_write_flat_json(FILE *out, const struct sl_counts *counts, const struct sl_flat *flat,
                        size_t limit);

/* The name of a row by function. Code without a symbol is named by its addresses, in `spare`. */
const char *sl_flat_row_name(const struct sl_flat_row *row, char spare[40]);

/* Each of these describes one image, from settled counts with jumps. False if memory runs out. */
typedef bool sl_compiler_profile_writer(FILE *out, const struct sl_counts *counts,
                                        const struct sl_image_counts *entry);

sl_compiler_profile_writer sl_write_autofdo, sl_write_llvm_samples, sl_write_bolt;

#endif
