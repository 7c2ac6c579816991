/* Each source's totals. */
#ifndef SL_OUTPUT_STATS_H
#define SL_OUTPUT_STATS_H

#include "input/capture.h"
#include "pipeline/result.h"

#include <stdio.h>

void sl_write_stats_table(FILE *out, const struct sl_capture *capture,
                          const struct sl_result *result);

/* Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_write_stats_json(FILE *out, const struct sl_capture *capture,
                                   const struct sl_result *result);

#endif
