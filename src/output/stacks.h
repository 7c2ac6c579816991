/* Results that come from call stacks. */
#ifndef SL_OUTPUT_STACKS_H
#define SL_OUTPUT_STACKS_H

#include "analysis/stacks/call_profile.h"
#include "analysis/stacks/timeline.h"
#include "pipeline/job.h"

#include <stdio.h>

/* Takes the whole job past the observer on this thread, in time order where the sources have
 * timestamps. With `counts_ranges` it also gives what a filtered tally would, but for pairs and
 * cycles. The caller releases the result, even after an error.
 * Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_follow_stacks(const struct sl_job *job, const struct sl_filter *filter,
                                struct sl_routines *routines, struct sl_stack_observer observer,
                                bool counts_ranges, struct sl_result *result);

/* These three take what is finished, and return false if memory runs out. */

/* Only the stacks that hold one of the filter's functions. */
bool sl_write_folded(FILE *out, const struct sl_call_profile *profile,
                     const struct sl_filter *filter);

/* Needs numbered sites, and its counts settled. */
bool sl_write_callgrind(FILE *out, const struct sl_call_profile *profile);

/* The JSON of Chrome's trace viewer, which Perfetto and speedscope read. */
bool sl_write_trace_events(FILE *out, const struct sl_timeline *timeline);

/* A phrase for what the timeline's axis measures. */
const char *sl_axis_text(enum sl_axis axis);

#endif
