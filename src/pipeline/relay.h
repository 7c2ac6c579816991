/* Threads take pieces in turn, decode them at once, and complete them in order. See leg.h. */
#ifndef SL_PIPELINE_RELAY_H
#define SL_PIPELINE_RELAY_H

#include "pipeline/consumer.h"

/* The calling thread is one of job->threads. Each has a graph of its own; while those take more
 * than job->graph_bytes, threads retire, down to one. Returns as sl_render does. */
enum sl_status sl_relay(const struct sl_job *job, struct sl_consumer consumer,
                        struct sl_result *result);

#endif
