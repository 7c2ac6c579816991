#include "output/profile.h"

#include "binaries.h"
#include "counts.h"
#include "filters.h"
#include "message.h"
#include "output.h"
#include "output/stacks.h"
#include "stacks.h"
#include "symbols/lines.h"

#include <stdlib.h>

enum { TABLE_ROWS = 40 };
#define NOT_GIVEN UINT64_MAX

static struct {
    unsigned grouping;
    uint64_t top;
    const char *binary;
    bool inclusive;
} chosen = {.top = NOT_GIVEN};

static struct sl_call_profile calls;

enum format { TABLE, JSON, FOLDED, CALLGRIND, AUTOFDO, LLVM, BOLT, COUNTS };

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
    if (ok && chosen.inclusive) {
        ok = sl_flat_add_inclusive(&flat, &calls, &cli->filter);
        sl_flat_sort(&flat, cli->format == TABLE);
    }
    if (ok)
        (cli->format == JSON ? sl_write_flat_json : sl_write_flat_table)(out, counts, &flat, limit);
    free(flat.rows.items);
    return cli_check_memory(counts, ok);
}

static enum cli_status write_stacks(const struct cli *cli, const struct sl_counts *counts)
{
    FILE *out = cli_output(cli);

    if (!out)
        return CLI_FAILED;
    cli_note_nameless_code(&calls.routines);
    if (!sl_call_tree_total(&calls.tree))
        cli_warn("there are no call stacks: no instruction was traced, or none passes the filters");
    return cli_check_memory(counts, cli->format == FOLDED
                                        ? sl_write_folded(out, &calls, &cli->filter)
                                        : sl_write_callgrind(out, &calls));
}

/* Counts that have a build ID are in AutoFDO's own terms, so it alone can do without the file. */
static enum cli_status check_exportable(enum format format, const struct sl_image_counts *entry,
                                        const struct sl_binary *binary, const char *why_no_lines)
{
    const struct sl_image *image = entry->image;
    bool has_file = image->state == SL_IMAGE_ELF && !sl_is_core_file(image);

    if (format == AUTOFDO ? !entry->key.build_id.size && (!has_file || image->debug_only)
                          : !has_file)
        return cli_fail("%s: a compiler profile needs the program's ELF file; supply it with "
                        "--image FILE",
                        image->name);
    if (why_no_lines)
        return cli_fail(
            "%s: LLVM's profile needs source lines, but %s; --format autofdo needs none",
            image->name, why_no_lines);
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
    const char *why_no_lines =
        binary && cli->format == LLVM ? sl_binary_why_no_lines(binary) : NULL;
    if (cli_check_memory(counts, binary) != CLI_DONE ||
        check_exportable(cli->format, entry, binary, why_no_lines) != CLI_DONE)
        return CLI_FAILED;

    FILE *out = cli_output(cli);
    return out ? cli_check_memory(counts, writers[cli->format](out, counts, entry)) : CLI_FAILED;
}

static const struct {
    unsigned counting;
    enum cli_status (*write)(const struct cli *cli, const struct sl_counts *counts);
} formats[] = {
    [TABLE] = {0, write_flat},
    [JSON] = {0, write_flat},
    [FOLDED] = {CLI_NO_COUNTS, write_stacks},
    [CALLGRIND] = {CLI_VISITOR_DECODES, write_stacks},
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
            sl_counts_clear_image(*entry);
    return outcome;
}

static const char *conflict_in(const struct cli *cli)
{
    bool is_flat = formats[cli->format].write == write_flat;

    if (!is_flat && (chosen.top != NOT_GIVEN || chosen.inclusive))
        return "--top and --inclusive apply only to the table and to JSON";
    if (!is_flat && chosen.grouping && (cli->format != FOLDED || chosen.grouping != SL_BY_THREAD))
        return "--by applies only to the table and to JSON, and --by thread to folded stacks";
    if (chosen.inclusive && chosen.grouping)
        return "--inclusive counts by function";
    if (formats[cli->format].write == write_stacks && chosen.binary)
        return "call stacks pass through every image, so --binary does not apply";
    if (cli->format == CALLGRIND && cli->filter.functions.count)
        return "callgrind holds every function, so --function does not apply";
    return NULL;
}

static enum cli_status add_stacks(void *user, const struct sl_job *job)
{
    const struct cli *cli = user;
    bool is_only_decode = formats[cli->format].counting & CLI_VISITOR_DECODES;
    struct sl_result result = {0};
    enum cli_status outcome =
        cli_follow_stacks(cli, job, &calls.routines, sl_call_profile_observer(&calls),
                          is_only_decode ? &result : NULL);

    sl_result_release(&result);
    return outcome;
}

/* The images come first, so that each routine is named from the best file of its build. */
static enum cli_status add_stacks_and_counts(void *user, const struct sl_job *job)
{
    const struct cli *cli = user;
    struct sl_result result = {0};
    struct sl_filter filter;
    enum cli_status outcome = cli_filter_for(cli, &filter);
    if (outcome != CLI_DONE)
        return outcome;

    enum sl_status status = sl_counts_add_images(calls.routines.counts, job->capture)
                                ? sl_follow_stacks(job, &filter, &calls.routines,
                                                   sl_call_profile_observer(&calls), true, &result)
                                : SL_ERR_MEMORY;
    outcome = cli_add_result(cli, job, status, &result);
    sl_result_release(&result);
    if (outcome == CLI_DONE && !sl_routines_update_names(&calls.routines))
        return cli_check(SL_ERR_MEMORY, NULL);
    return outcome;
}

static unsigned thread_counting(const struct cli *cli)
{
    if (chosen.grouping != SL_BY_THREAD)
        return 0;
    return CLI_SPLIT_THREADS | (chosen.binary || cli->filter.functions.count ? 0 : CLI_THREAD_SUMS);
}

static enum cli_status count(struct cli *cli, struct sl_counts *counts)
{
    unsigned counting = formats[cli->format].counting;

    if (chosen.binary || cli->filter.functions.count)
        counting &= ~(unsigned)CLI_SAVING;
    if (!chosen.inclusive && formats[cli->format].write != write_stacks)
        return cli_count_into(cli, counting | thread_counting(cli), counts, NULL);
    calls =
        (struct sl_call_profile){.by_thread = chosen.grouping == SL_BY_THREAD,
                                 .routines = {counts, .numbers_sites = cli->format == CALLGRIND}};
    cli->needs_whole_capture = cli->format != FOLDED;

    enum cli_status outcome = cli_count_into(
        cli, counting, counts,
        &(struct cli_visitor){cli->format == CALLGRIND ? add_stacks_and_counts : add_stacks, cli});
    return outcome == CLI_DONE ? cli_finish_call_profile(&calls) : outcome;
}

static enum cli_status run(struct cli *cli)
{
    if (conflict_in(cli))
        return cli_bad_usage(cli, "%s", conflict_in(cli));

    struct sl_counts *counts = sl_counts_new(&cli->open);
    if (!counts)
        return cli_check(SL_ERR_MEMORY, NULL);

    enum cli_status outcome = count(cli, counts);
    if (outcome == CLI_DONE && chosen.binary && formats[cli->format].write != write_for_compiler)
        outcome = keep_chosen_binary(counts);
    if (outcome == CLI_DONE)
        outcome = formats[cli->format].write(cli, counts);
    sl_call_profile_release(&calls);
    sl_counts_free(counts);
    return outcome;
}

static const struct cli_option options[] = {
    CLI_CHOICE("by", "function|image|thread", &chosen.grouping, "what a row counts"),
    CLI_FLAG("inclusive", &chosen.inclusive,
             "follow the call stacks, and also count each function with all that it called"),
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
    {"The costliest functions, with what they called", "sightline profile perf.data --inclusive"},
    {"Call stacks for speedscope or flamegraph.pl",
     "sightline profile perf.data --format folded -o stacks.folded"},
    {"A profile for clang -fprofile-sample-use, from several runs",
     "sightline profile run1.data run2.data --format llvm --binary server -o server.prof"},
    {"Save the counts, to merge them later",
     "sightline profile perf.data --format counts -o 1.counts"},
    {0}};

const struct cli_command cli_profile_command = {
    .name = "profile",
    .summary = "count instructions by function or call stack, or for a compiler",
    .description =
        "Counts every instruction that ran, and cycles where they were traced. The operands are "
        "captures or saved counts; those of the same build add up.\n"
        "folded is for flame graphs, and callgrind for KCachegrind; both hold call stacks. "
        "autofdo is for create_llvm_prof and create_gcov, llvm for clang and llvm-profdata, and "
        "bolt for perf2bolt --pa. counts is for merge, profile and coverage.",
    .operands = CLI_ONE_OR_MORE,
    .operand_names = "CAPTURE...",
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT | CLI_SOURCES | CLI_FILTERS,
    .formats = "table|json|folded|callgrind|autofdo|llvm|bolt|counts",
    .options = options,
    .examples = examples,
    .run = run,
};
