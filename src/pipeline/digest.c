#include "pipeline/digest.h"

#include "pipeline/spread.h"

enum sl_status sl_digest(const struct sl_job *job, const struct sl_digester *digester,
                         struct sl_result *result)
{
    return sl_spread(job, (struct sl_consumer){.digester = digester}, result);
}
