/* Runs a job on as many threads as it allows and can use. */
#ifndef SL_PIPELINE_SPREAD_H
#define SL_PIPELINE_SPREAD_H

#include "pipeline/consumer.h"

enum { SL_MAX_THREADS = 16 }; /* beyond this, the one thread that reads is the limit */

/* Returns as sl_render does. */
enum sl_status sl_spread(const struct sl_job *job, struct sl_consumer consumer,
                         struct sl_result *result);

#endif
