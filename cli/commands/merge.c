#include "counts.h"

static enum cli_status run(struct cli *cli)
{
    struct sl_counts *counts;
    enum cli_status outcome = cli_count(cli, CLI_ALL_JUMPS | CLI_SAVING, &counts);

    if (outcome == CLI_DONE)
        outcome = cli_save_counts(cli, counts);
    sl_counts_free(counts);
    return outcome;
}

static const struct cli_example examples[] = {
    {"Add up what `sightline profile --format counts` saved",
     "sightline merge jobs/*.counts -o fleet.counts"},
    {"Add a capture to a running total", "sightline merge fleet.counts perf.data -o fleet.counts"},
    {0}};

const struct cli_command cli_merge_command = {
    .name = "merge",
    .summary = "add up saved counts, for profile and coverage",
    .description =
        "Adds saved counts, or captures, by build ID and offset. Any order and any "
        "grouping give the same total, and different builds are kept apart. Saved counts "
        "can be merged without their binaries.",
    .operands = CLI_ONE_OR_MORE,
    .operand_names = "COUNTS...",
    .shared = CLI_INPUT | CLI_THREADS | CLI_OUTPUT,
    .examples = examples,
    .run = run,
};
