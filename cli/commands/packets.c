#include "output/packets.h"

#include "job.h"
#include "losses.h"
#include "message.h"
#include "output.h"
#include "output/number.h"

enum { FORMAT_TEXT, FORMAT_JSONL };

static enum cli_status run(struct cli *cli)
{
    struct sl_job job = cli_job(cli);
    struct sl_sink sink = {.write = cli_write};
    struct sl_packet_totals totals;

    if (!cli_output(cli))
        return CLI_FAILED;
    if (cli->format == FORMAT_TEXT) /* in JSON, each row is marked */
        cli_mark_best_effort(cli, false);

    enum sl_status status = sl_list_packets(&job, cli->format == FORMAT_JSONL, sink, &totals);
    cli_clear_progress();
    if (status != SL_OK)
        return cli_check(status, NULL);
    if (totals.damaged)
        cli_note("%s packet%s reserved, malformed or cut short", sl_grouped(totals.damaged).text,
                 totals.damaged == 1 ? " is" : "s are");
    return cli_require_sync(cli->capture, totals.bytes, totals.sound > 0);
}

static const struct cli_example examples[] = {
    {"One source's packets", "sightline packets snapshot/ --id 0x10"},
    {"A buffer that was read from a sink, with one trace unit behind it",
     "sightline packets cstrace.bin --protocol etm4 --framing coresight --id 0x10"},
    {0}};

const struct cli_command cli_packets_command = {
    .name = "packets",
    .summary = "list the packets, with their raw bytes",
    .description = "Lists each packet: its offset in the capture, trace ID, raw bytes and "
                   "meaning. Needs no code.",
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT | CLI_SOURCES,
    .formats = "text|jsonl",
    .examples = examples,
    .run = run,
};
