#include "counts.h"

#include "analysis/edge_counter.h"
#include "analysis/losses.h"
#include "analysis/saved.h"
#include "analysis/thread_sums.h"
#include "filters.h"
#include "job.h"
#include "message.h"
#include "output.h"
#include "output/number.h"
#include "pipeline/tally.h"

#include <stdlib.h>

/* The summary of a capture's losses does not name it. */
static void name_capture(const struct cli *cli, const struct sl_result *result)
{
    struct sl_totals sum = sl_sum_totals(cli->capture, result);

    if (cli->operand_count > 1 && (sum.gaps || sum.unsynced_bytes))
        cli_note("in %s:", cli->capture->path);
}

static void note_software_trace(const struct cli *cli, const struct sl_result *result)
{
    struct sl_totals sum = sl_sum_totals(cli->capture, result);

    if (!sum.instructions && (sum.elements[SL_ELEMENT_ITM] || sum.elements[SL_ELEMENT_STM]))
        cli_warn("%s: has no instruction trace to count; `sightline top` counts PC samples",
                 cli->capture->path);
}

static enum sl_status tally(const struct sl_job *job, const struct sl_filter *filter,
                            unsigned counting, struct sl_result *result)
{
    if (counting & CLI_THREAD_SUMS)
        return sl_sum_threads(job, filter, result);
    return filter ? sl_tally_filtered(job, filter, result) : sl_tally(job, result);
}

enum cli_status cli_add_result(const struct cli *cli, const struct sl_job *job,
                               enum sl_status status, struct sl_result *result)
{
    if (status == SL_OK && !sl_count_adder_finish(job->taker.user, result))
        status = SL_ERR_MEMORY;
    if (status == SL_OK)
        name_capture(cli, result);

    enum cli_status outcome = cli_finish_job(job, status, result);
    if (outcome == CLI_DONE)
        note_software_trace(cli, result);
    return status == SL_OK && outcome != CLI_DONE ? CLI_FOUND_FAULT : outcome;
}

static enum cli_status run_job(const struct cli *cli, const struct sl_job *job, unsigned counting)
{
    struct sl_result result = {0};
    struct sl_filter filter;
    enum cli_status outcome = cli_filter_for(cli, &filter);
    if (outcome != CLI_DONE)
        return outcome;

    enum sl_status status =
        tally(job, cli_filters_by_moment(cli) ? &filter : NULL, counting, &result);
    outcome = cli_add_result(cli, job, status, &result);
    sl_result_release(&result);
    return outcome;
}

static enum cli_status add_open_capture(const struct cli *cli, unsigned counting,
                                        struct sl_counts *counts, const struct cli_visitor *visitor)
{
    struct sl_job job = cli_job(cli);
    struct sl_count_adder adder = {
        .counts = counts, .capture = cli->capture, .with_jumps = counting & CLI_DIRECT_JUMPS};

    job.taker = sl_count_adder_taker(&adder);
    job.options.pairs = (counting & CLI_ALL_JUMPS) == CLI_ALL_JUMPS;
    job.options.split_threads = counting & CLI_SPLIT_THREADS;

    enum cli_status outcome =
        counting & CLI_VISITOR_DECODES ? CLI_DONE : run_job(cli, &job, counting);
    if (outcome == CLI_DONE && visitor)
        outcome = visitor->visit(visitor->user, &job);
    sl_count_adder_release(&adder);
    return outcome == CLI_FOUND_FAULT ? CLI_FAILED : outcome;
}

static enum cli_status add_capture(struct cli *cli, const char *path, unsigned counting,
                                   struct sl_counts *counts, const struct cli_visitor *visitor)
{
    enum cli_status outcome = cli_open(cli, path);

    if (outcome == CLI_DONE)
        outcome = add_open_capture(cli, counting, counts, visitor);
    cli_close(cli);
    return outcome;
}

static enum cli_status add_saved(const struct cli *cli, const char *path, unsigned counting,
                                 struct sl_counts *counts)
{
    struct sl_count_totals before = counts->totals;
    struct sl_error error;

    if ((counting & CLI_SPLIT_THREADS) || cli_filters_by_moment(cli) || cli->source_names.count ||
        cli->cpus.count || cli->open.ids.count)
        return cli_bad_usage(cli, "%s holds saved counts, which keep no sources, threads or times",
                             path);
    if (!(counting & CLI_SAVING) && cli->output_path && sl_is_same_file(path, cli->output_path))
        return cli_refuse_output(cli);

    enum cli_status outcome = cli_check(sl_counts_add_saved(counts, path, &error), &error);
    uint64_t gaps = counts->totals.gaps - before.gaps;
    if (outcome == CLI_DONE && gaps && !(counting & CLI_SAVING))
        cli_note("%s: its trace had %s gap%s", path, sl_grouped(gaps).text, sl_plural(gaps));
    return outcome;
}

static bool output_is_an_image(const struct cli *cli, const struct sl_counts *counts)
{
    SL_EACH (file, counts->files)
        if (cli->output_path && (*file)->path && sl_is_same_file((*file)->path, cli->output_path))
            return true;
    return false;
}

static bool is_empty(const struct sl_counts *counts)
{
    SL_EACH (entry, counts->images)
        if ((*entry)->runs.count)
            return false;
    return true;
}

enum cli_status cli_count_into(struct cli *cli, unsigned counting, struct sl_counts *counts,
                               const struct cli_visitor *visitor)
{
    enum cli_status outcome = CLI_DONE;

    for (char **path = cli->operands; *path && outcome == CLI_DONE; path++) {
        if (!sl_is_saved_counts(*path))
            outcome = add_capture(cli, *path, counting, counts, visitor);
        else if (visitor)
            outcome = cli_bad_usage(cli, "%s holds saved counts, which keep no call stacks", *path);
        else
            outcome = add_saved(cli, *path, counting, counts);
    }
    if (outcome != CLI_DONE)
        return outcome;
    if (!sl_counts_find_files(counts, &cli->open) || !sl_counts_settle(counts) ||
        (cli->filter.functions.count && !sl_counts_keep_functions(counts, &cli->filter)))
        return cli_check(SL_ERR_MEMORY, NULL);
    if (output_is_an_image(cli, counts))
        return cli_refuse_output(cli);
    if ((counting & CLI_NO_COUNTS) != CLI_NO_COUNTS && is_empty(counts) &&
        (cli_filters_by_moment(cli) || cli->filter.functions.count))
        cli_warn("nothing that ran passes the filters");
    return CLI_DONE;
}

enum cli_status cli_count(struct cli *cli, unsigned counting, struct sl_counts **counts)
{
    *counts = sl_counts_new(&cli->open);
    return *counts ? cli_count_into(cli, counting, *counts, NULL) : cli_check(SL_ERR_MEMORY, NULL);
}

enum cli_status cli_save_counts(const struct cli *cli, const struct sl_counts *counts)
{
    FILE *out = cli_output(cli);

    if (out)
        sl_write_saved_counts(out, counts);
    return out ? CLI_DONE : CLI_FAILED;
}

enum cli_status cli_check_memory(const struct sl_counts *counts, bool had_enough)
{
    had_enough = had_enough && !sl_symbols_ran_out_of_memory(counts->symbols);
    return cli_check(had_enough ? SL_OK : SL_ERR_MEMORY, NULL);
}
