#include "output/info.h"

#include "message.h"
#include "output.h"

enum { FORMAT_TEXT, FORMAT_JSON };

static enum cli_status run(struct cli *cli)
{
    FILE *out = cli_output(cli);

    if (!out)
        return CLI_FAILED;
    if (cli->format == FORMAT_JSON)
        sl_write_info_json(out, cli->capture);
    else if (!sl_write_info_text(out, cli->capture))
        return cli_check(SL_ERR_MEMORY, NULL);
    return CLI_DONE;
}

static const struct cli_example examples[] = {
    {"The sources, buffers and code of a snapshot", "sightline info snapshot/"},
    {"Which binaries a recording needs, and which were found",
     "sightline info perf.data --symfs rootfs/"},
    {0}};

const struct cli_command cli_info_command = {
    .name = "info",
    .summary = "show what a capture holds",
    .description = "Shows a capture's buffers, trace sources and their settings, code and "
                   "threads, without decoding it.",
    .shared = CLI_INPUT | CLI_THREADS | CLI_OUTPUT,
    .formats = "text|json",
    .examples = examples,
    .run = run,
};
