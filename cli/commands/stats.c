#include "output/stats.h"

#include "job.h"
#include "output.h"
#include "pipeline/tally.h"

enum { FORMAT_TABLE, FORMAT_JSON };

static enum cli_status run(struct cli *cli)
{
    struct sl_job job = cli_job(cli);
    struct sl_result result = {0};
    FILE *out = cli_output(cli);

    if (!out)
        return CLI_FAILED;

    enum sl_status status = sl_tally_totals(&job, &result);
    if (status == SL_OK && cli->format == FORMAT_JSON)
        status = sl_write_stats_json(out, cli->capture, &result);
    else if (status == SL_OK)
        sl_write_stats_table(out, cli->capture, &result);

    enum cli_status outcome = cli_finish_job(&job, status, &result);
    sl_result_release(&result);
    return outcome;
}

static const struct cli_example examples[] = {
    {"How much each source executed, and what was lost", "sightline stats snapshot/"},
    {"The same for a script, with gaps by reason and all missing code",
     "sightline stats perf.data --symfs rootfs/ --format json"},
    {0}};

const struct cli_command cli_stats_command = {
    .name = "stats",
    .summary = "count each source's instructions and gaps",
    .description = "Decodes the whole capture, and counts each source's bytes, instructions, "
                   "ranges, gaps and other elements.",
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT,
    .formats = "table|json",
    .examples = examples,
    .run = run,
};
