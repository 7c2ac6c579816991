#include "pipeline/render.h"

#include "pipeline/spread.h"

enum sl_status sl_render(const struct sl_job *job, const struct sl_renderer *renderer,
                         struct sl_result *result)
{
    return sl_spread(job, (struct sl_consumer){.renderer = renderer}, result);
}
