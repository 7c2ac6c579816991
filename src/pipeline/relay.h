/* Threads take pieces in turn, decode them at once, and complete them in order. See leg.h. */
#ifndef SL_PIPELINE_RELAY_H
#define SL_PIPELINE_RELAY_H

#include "pipeline/render.h"

/* The calling thread is one of `threads`. Returns as sl_render does. */
enum sl_status sl_relay(const struct sl_job *job, unsigned threads, struct sl_reader *reader,
                        const struct sl_renderer *renderer, struct sl_result *result);

#endif
