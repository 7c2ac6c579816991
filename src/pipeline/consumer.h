#ifndef SL_PIPELINE_CONSUMER_H
#define SL_PIPELINE_CONSUMER_H

#include "pipeline/digest.h"
#include "pipeline/render.h"

/* Who gets a job's ordered batches: one of these, or neither if the job only counts. */
struct sl_consumer {
    const struct sl_renderer *renderer;
    const struct sl_digester *digester;
};

#endif
