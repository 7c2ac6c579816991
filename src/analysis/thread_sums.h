/* Each thread's instructions and cycles. Unlike a tally that splits threads, it lets them share
 * their blocks, so its time and memory do not grow with their number. */
#ifndef SL_ANALYSIS_THREAD_SUMS_H
#define SL_ANALYSIS_THREAD_SUMS_H

#include "analysis/filter.h"
#include "pipeline/job.h"
#include "pipeline/result.h"

/* Like sl_tally, but each thread has one range, of one instruction and in no code. `filter` selects
 * threads and times, and may be NULL. */
enum sl_status sl_sum_threads(const struct sl_job *job, const struct sl_filter *filter,
                              struct sl_result *result);

#endif
