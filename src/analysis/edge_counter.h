/* Counts ranges and indirect branches from ordered batches. Slower than pipeline/tally.h, but it
 * can leave out stretches of the trace, and clearing it costs only as much as was counted. */
#ifndef SL_ANALYSIS_EDGE_COUNTER_H
#define SL_ANALYSIS_EDGE_COUNTER_H

#include "analysis/filter.h"
#include "pipeline/job.h"
#include "pipeline/result.h"

struct sl_edge_counter;

/* `filter` selects threads and times, and may be NULL. Returns NULL if memory runs out. */
struct sl_edge_counter *sl_edge_counter_new(const struct sl_job *job,
                                            const struct sl_filter *filter);
void sl_edge_counter_free(struct sl_edge_counter *counter);

/* These two return false if memory runs out. */
bool sl_edge_counter_add(struct sl_edge_counter *counter, const struct sl_batch *batch);

/* Moves the counts to the result's ranges and pairs, and starts afresh. */
bool sl_edge_counter_hand_over(struct sl_edge_counter *counter, struct sl_result *result);

/* Like sl_tally, for the filter's threads and times, on one thread. The totals ignore the filter.
 */
enum sl_status sl_tally_filtered(const struct sl_job *job, const struct sl_filter *filter,
                                 struct sl_result *result);

#endif
