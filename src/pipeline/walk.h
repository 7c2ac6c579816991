/* Pulls a capture's batches or packets, in order, on the calling thread. */
#ifndef SL_PIPELINE_WALK_H
#define SL_PIPELINE_WALK_H

#include "pipeline/job.h"
#include "pipeline/result.h"
#include "protocol/protocol.h"

struct sl_walk;

/* Without job->options.ordered, batches hold only events and the ranges are counted.
 * Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_walk_new(const struct sl_job *job, struct sl_walk **walk);
void sl_walk_free(struct sl_walk *walk);

/* Of all sources, so far. */
struct sl_totals sl_walk_totals(const struct sl_walk *walk);

/* The batch is valid until the next call. Returns SL_OK, SL_END, SL_ERR_MEMORY, or SL_NEED_INPUT
 * while a live buffer is idle. */
enum sl_status sl_walk_next(struct sl_walk *walk, struct sl_batch *batch);

/* The same for packets, which are parsed but not applied. Use one of the two on a walk. */
enum sl_status sl_walk_next_packet(struct sl_walk *walk, uint32_t *source,
                                   struct sl_parsed *packet);

/* Hands over the totals so far, and the counts since the last such call. The caller releases the
 * result, even after SL_ERR_MEMORY. */
enum sl_status sl_walk_take_result(struct sl_walk *walk, struct sl_result *result);

#endif
