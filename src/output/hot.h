#ifndef SL_OUTPUT_HOT_H
#define SL_OUTPUT_HOT_H

#include "analysis/hot.h"

#include <stdio.h>

enum { SL_HOT_HEADER_LINES = 2 };

/* A line of totals, the titles, and up to `limit` rows. */
void sl_write_hot_table(FILE *out, const struct sl_hot *hot, size_t limit, bool with_recent);

#endif
