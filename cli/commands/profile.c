#include "output/profile.h"

#include "binaries.h"
#include "counts.h"
#include "message.h"
#include "output.h"
#include "symbols/lines.h"

#include <stdlib.h>

enum { TABLE_ROWS = 40 };
#define NOT_GIVEN UINT64_MAX

static struct {
    unsigned grouping;
    uint64_t top;
    const char *binary;
} chosen = {.top = NOT_GIVEN};

enum format { TABLE, JSON, AUTOFDO, LLVM, BOLT, COUNTS };

static enum cli_status write_flat(const struct cli *cli, const struct sl_counts *counts)
{
    FILE *out = cli_output(cli);
    uint64_t top = chosen.top == NOT_GIVEN && cli->format == TABLE ? TABLE_ROWS : chosen.top;
    size_t limit = top ? (size_t)SL_MIN(top, SIZE_MAX) : SIZE_MAX;
    struct sl_flat flat;

    if (!out)
        return CLI_FAILED;
    if (chosen.grouping == SL_BY_FUNCTION)
        cli_note_missing_symbols(counts);

    bool ok = sl_flat_build(&flat, counts, chosen.grouping);
    if (ok)
        (cli->format == JSON ? sl_write_flat_json : sl_write_flat_table)(out, counts, &flat, limit);
    free(flat.rows.items);
    return cli_check_memory(counts, ok);
}

/* Counts that have a build ID are in AutoFDO's own terms, so it alone can do without the file. */
static enum cli_status check_exportable(enum format format, const struct sl_image_counts *entry,
                                        struct sl_binary *binary)
{
    const struct sl_image *image = entry->image;
    bool has_file = image->state == SL_IMAGE_ELF && !sl_is_core_file(image);

    if (format == AUTOFDO ? !entry->key.build_id.size && (!has_file || image->debug_only)
                          : !has_file)
        return cli_fail("%s: a compiler profile needs the program's ELF file; supply it with "
                        "--image FILE",
                        image->name);
    if (format == LLVM && sl_binary_why_no_lines(binary))
        return cli_fail(
            "%s: LLVM's profile needs source lines, but %s; --format autofdo needs none",
            image->name, sl_binary_why_no_lines(binary));
    if (format == LLVM && sl_binary_symbol_origin(binary) != SL_SYMBOLS_FULL)
        return cli_fail("%s: LLVM's profile needs a symbol table, but it is stripped", image->name);
    return CLI_DONE;
}

static enum cli_status write_for_compiler(const struct cli *cli, const struct sl_counts *counts)
{
    static sl_compiler_profile_writer *const writers[] = {
        [AUTOFDO] = sl_write_autofdo, [LLVM] = sl_write_llvm_samples, [BOLT] = sl_write_bolt};
    const struct sl_image_counts *entry = cli_choose_binary(counts, chosen.binary);
    if (!entry)
        return CLI_FAILED;

    struct sl_binary *binary = sl_counts_binary(counts, entry);
    if (!binary)
        return cli_check_memory(counts, false);

    FILE *out = check_exportable(cli->format, entry, binary) == CLI_DONE ? cli_output(cli) : NULL;
    return out ? cli_check_memory(counts, writers[cli->format](out, counts, entry)) : CLI_FAILED;
}

static const struct {
    unsigned counting;
    enum cli_status (*write)(const struct cli *cli, const struct sl_counts *counts);
} formats[] = {
    [TABLE] = {0, write_flat},
    [JSON] = {0, write_flat},
    [AUTOFDO] = {CLI_ALL_JUMPS, write_for_compiler},
    [LLVM] = {CLI_ALL_JUMPS, write_for_compiler},
    [BOLT] = {CLI_ALL_JUMPS, write_for_compiler},
    [COUNTS] = {CLI_ALL_JUMPS | CLI_SAVING, cli_save_counts},
};

static enum cli_status keep_chosen_binary(struct sl_counts *counts)
{
    enum cli_status outcome = cli_require_binary(counts, chosen.binary);

    SL_EACH (entry, counts->images)
        if (!cli_binary_matches(*entry, chosen.binary))
            (*entry)->runs.count = (*entry)->jumps.count = 0;
    return outcome;
}

static enum cli_status run(struct cli *cli)
{
    unsigned counting = formats[cli->format].counting;
    struct sl_counts *counts;

    if (formats[cli->format].write != write_flat && (chosen.grouping || chosen.top != NOT_GIVEN))
        return cli_bad_usage(cli, "--by and --top apply only to the table and to JSON");
    if (chosen.grouping == SL_BY_THREAD)
        counting |= CLI_SPLIT_THREADS;

    enum cli_status outcome = cli_count(cli, counting, &counts);
    if (outcome == CLI_DONE && chosen.binary && formats[cli->format].write != write_for_compiler)
        outcome = keep_chosen_binary(counts);
    if (outcome == CLI_DONE)
        outcome = formats[cli->format].write(cli, counts);
    sl_counts_free(counts);
    return outcome;
}

static const struct cli_option options[] = {
    CLI_CHOICE("by", "function|image|thread", &chosen.grouping, "what a row counts"),
    CLI_NUMBER("top", "N", &chosen.top,
               "only the N hottest rows, or 0 for all (default: 40 in the table, all in JSON)"),
    CLI_TEXT("binary", "NAME", &chosen.binary,
             "only the image with this name or build ID (default for a compiler's profile: the "
             "program that ran most)"),
    {0}};

static const struct cli_example examples[] = {
    {"The hottest functions", "sightline profile perf.data --symfs rootfs/"},
    {"Name a snapshot's code with its ELF file",
     "sightline profile snapshot/ --image firmware.elf"},
    {"A profile for clang -fprofile-sample-use, from several runs",
     "sightline profile run1.data run2.data --format llvm --binary server -o server.prof"},
    {"Save the counts, to merge them later",
     "sightline profile perf.data --format counts -o 1.counts"},
    {0}};

const struct cli_command cli_profile_command = {
    .name = "profile",
    .summary = "count instructions by function, or write a compiler's profile",
    .description =
        "Counts every instruction that ran, and cycles where they were traced. The operands are "
        "captures or saved counts; those of the same build add up.\n"
        "autofdo is for create_llvm_prof and create_gcov, llvm for clang and llvm-profdata, and "
        "bolt for perf2bolt --pa. counts is for merge, profile and coverage.",
    .operands = CLI_ONE_OR_MORE,
    .operand_names = "CAPTURE...",
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT | CLI_FILTERS,
    .formats = "table|json|autofdo|llvm|bolt|counts",
    .options = options,
    .examples = examples,
    .run = run,
};
