/* Counts as a text file, for adding up a fleet's captures. docs/profiles.md gives the format. */
#ifndef SL_ANALYSIS_SAVED_H
#define SL_ANALYSIS_SAVED_H

#include "analysis/counts.h"

#include <stdio.h>

/* The counts must be settled, with jumps. Threads are not kept: their IDs mean nothing elsewhere.
 */
void sl_write_saved_counts(FILE *out, const struct sl_counts *counts);

/* Whether the path is a regular file that begins like one, of any version. */
bool sl_is_saved_counts(const char *path);

/* Returns SL_OK, SL_ERR_IO, SL_ERR_FORMAT or SL_ERR_MEMORY; after an error the counts hold a part
 * of the file. */
enum sl_status sl_counts_add_saved(struct sl_counts *counts, const char *path,
                                   struct sl_error *error);

#endif
