#include "output/coverage.h"

#include "binaries.h"
#include "counts.h"
#include "message.h"
#include "output.h"

static struct {
    unsigned detail;
    cli_list binaries;
} chosen;

enum format { TABLE, JSON, LCOV };

static bool is_chosen(struct sl_image_counts *entry)
{
    SL_EACH (wanted, chosen.binaries)
        if (cli_binary_matches(entry, *wanted))
            return true;
    return !chosen.binaries.count;
}

static bool has_lines(const struct sl_counts *counts, struct sl_image_counts *entry)
{
    struct sl_binary *binary = is_chosen(entry) ? sl_counts_binary(counts, entry) : NULL;
    return binary && !sl_binary_why_no_lines(binary);
}

/* lcov adds up the records of a source file, whichever build they are from. */
static enum cli_status check_lcov(const struct sl_counts *counts)
{
    bool has_any = false;

    SL_EACH (entry, counts->images) {
        if (!has_lines(counts, *entry))
            continue;
        has_any = true;
        for (struct sl_image_counts **other = counts->images.items; other != entry; other++)
            if (!strcmp(sl_base_name((*other)->image->name), sl_base_name((*entry)->image->name)) &&
                has_lines(counts, *other))
                return cli_refuse_two_builds(*other, *entry);
    }
    if (cli_check_memory(counts, true) != CLI_DONE)
        return CLI_FAILED;
    return has_any ? CLI_DONE
                   : cli_fail("lcov needs source lines, which no image has; --format json gives "
                              "the addresses that ran");
}

static void note_missing_lines(const struct sl_counts *counts)
{
    SL_EACH (entry, counts->images) {
        struct sl_binary *binary =
            is_chosen(*entry) && (*entry)->runs.count ? sl_counts_binary(counts, *entry) : NULL;
        if (binary && sl_binary_image(binary)->state == SL_IMAGE_ELF &&
            sl_binary_why_no_lines(binary))
            cli_note("%s: no source lines: %s", (*entry)->image->name,
                     sl_binary_why_no_lines(binary));
    }
}

static enum cli_status write_coverage(const struct cli *cli, struct sl_counts *counts)
{
    static const struct sl_coverage_format *const formats[] = {
        [TABLE] = &sl_coverage_table, [JSON] = &sl_coverage_json, [LCOV] = &sl_coverage_lcov};
    struct sl_coverage_output output = {.counts = counts, .detail = chosen.detail};

    SL_EACH (wanted, chosen.binaries)
        if (cli_require_binary(counts, *wanted) != CLI_DONE)
            return CLI_FAILED;
    SL_EACH (entry, counts->images)
        if (!is_chosen(*entry))
            sl_counts_clear_image(*entry);
    cli_note_missing_symbols(counts);
    note_missing_lines(counts);
    if (cli->format == LCOV && check_lcov(counts) != CLI_DONE)
        return CLI_FAILED;
    output.out = cli_output(cli);
    return output.out ? cli_check_memory(counts, sl_write_coverage(&output, formats[cli->format],
                                                                   &cli->filter, is_chosen))
                      : CLI_FAILED;
}

static enum cli_status run(struct cli *cli)
{
    struct sl_counts *counts;
    enum cli_status outcome = cli_count(cli, CLI_DIRECT_JUMPS, &counts);

    if (outcome == CLI_DONE)
        outcome = write_coverage(cli, counts);
    sl_counts_free(counts);
    return outcome;
}

static const struct cli_option options[] = {
    CLI_CHOICE("by", "image|file|function", &chosen.detail, "how fine the table's rows are"),
    CLI_LIST("binary", "NAME", &chosen.binaries,
             "only the image with this name or build ID; may be repeated"),
    {0}};

static const struct cli_example examples[] = {
    {"How much of each source file ran",
     "sightline coverage snapshot/ --image firmware.elf --by file"},
    {"A whole test suite, for genhtml",
     "sightline coverage tests/*.data --binary server --format lcov -o server.info"},
    {0}};

const struct cli_command cli_coverage_command = {
    .name = "coverage",
    .summary = "say which functions, lines and branch directions ran",
    .description = "Compares the trace with the binaries, which need no instrumentation. Code that "
                   "never ran is uncovered, and so is code that ran only where trace was lost; the "
                   "result states those losses. The operands are captures or saved counts.",
    .operands = CLI_ONE_OR_MORE,
    .operand_names = "CAPTURE...",
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT | CLI_SOURCES | CLI_FILTERS,
    .formats = "table|json|lcov",
    .options = options,
    .examples = examples,
    .run = run,
};
