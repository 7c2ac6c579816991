#include "pipeline/tally.h"

#include "pipeline/spread.h"

enum sl_status sl_tally(const struct sl_job *job, struct sl_result *result)
{
    struct sl_job counting = *job;

    counting.options.kinds = 0;
    counting.options.sums_cycles = counting.options.sums_hits = job->totals_only;
    return sl_spread(&counting, (struct sl_consumer){0}, result);
}

enum sl_status sl_tally_totals(const struct sl_job *job, struct sl_result *result)
{
    struct sl_job totals = *job;

    totals.totals_only = true;
    return sl_tally(&totals, result);
}
