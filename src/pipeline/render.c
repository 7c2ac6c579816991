#include "pipeline/render.h"

#include "pipeline/spread.h"

enum sl_status sl_render(const struct sl_job *job, const struct sl_renderer *renderer,
                         struct sl_result *result)
{
    struct sl_job ordered = *job;

    ordered.options.ordered = true;
    return sl_spread(&ordered, renderer, result);
}
