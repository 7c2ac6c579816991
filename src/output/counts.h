/* What every result that comes from counts has in common. */
#ifndef SL_OUTPUT_COUNTS_H
#define SL_OUTPUT_COUNTS_H

#include "analysis/counts.h"
#include "output/json.h"

/* "captures", and "losses" with a member for each kind. */
void sl_json_count_totals(struct sl_json *json, const struct sl_count_totals *totals);

/* The image's name, build and file, and how complete its symbols are. */
void sl_json_name_binary(struct sl_json *json, const struct sl_binary *binary);

/* One line that says what the trace lost, or that it lost nothing. */
void sl_write_losses(FILE *out, const struct sl_count_totals *totals);

/* The image's file name with its build mark, for a table. */
struct sl_image_label {
    char text[320];
};

struct sl_image_label sl_image_label(const struct sl_image_counts *entry);

#endif
