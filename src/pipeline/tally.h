#ifndef SL_PIPELINE_TALLY_H
#define SL_PIPELINE_TALLY_H

#include "pipeline/job.h"
#include "pipeline/result.h"

/* Counts how often each range ran, on job->threads threads. Needs no order, so it is the fastest
 * way through a capture. The caller releases the result, even after an error.
 * Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_tally(const struct sl_job *job, struct sl_result *result);

/* The same without result->ranges, for callers that want only totals and losses. */
enum sl_status sl_tally_totals(const struct sl_job *job, struct sl_result *result);

#endif
