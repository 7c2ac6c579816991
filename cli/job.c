#include "job.h"

#include "analysis/saved.h"
#include "filters.h"
#include "input/live/endpoint.h"
#include "input/snapshot/description.h"
#include "losses.h"
#include "message.h"
#include "output.h"
#include "signals.h"
#include "util/string.h"

#include <sched.h>
#include <stdlib.h>

static bool is_same(const char *input, const char *path)
{
    return input && sl_is_same_file(strcmp(input, "-") ? input : "/dev/stdin", path);
}

static bool snapshot_reads(const struct sl_snapshot *snapshot, const char *path)
{
    bool reads = is_same(snapshot->index.path, path) || is_same(snapshot->metadata.path, path);

    SL_EACH (device, snapshot->devices)
        reads = reads || is_same(device->ini.path, path);
    SL_EACH (buffer, snapshot->buffers) {
        SL_EACH (name, buffer->files) {
            char *part = sl_format("%s/%s", snapshot->folder, *name);
            reads = reads || is_same(part, path);
            free(part);
        }
    }
    return reads;
}

static bool capture_reads(const struct sl_capture *capture, const char *path)
{
    if (!sl_is_regular_file(path))
        return false;

    bool reads = is_same(capture->path, path);
    for (size_t i = 0; i < capture->buffers.count; i++)
        reads = reads || is_same(capture->buffers.items[i].path, path);
    for (size_t i = 0; i < capture->images.count; i++)
        reads = reads || is_same(capture->images.items[i]->path, path);
    return reads || (capture->snapshot && snapshot_reads(capture->snapshot, path));
}

static void report_on_stream(const char *stream, const char *text)
{
    cli_warn("%s: %s", stream, text);
}

enum cli_status cli_refuse_output(const struct cli *cli)
{
    return cli_bad_usage(cli, "%s is an input, so the results cannot replace it", cli->output_path);
}

enum cli_status cli_spare_sources(const struct cli *cli, const struct sl_symbols *symbols)
{
    if (cli->output_path && sl_symbols_read_source(symbols, cli->output_path))
        return cli_refuse_output(cli);
    return CLI_DONE;
}

#define BEST_EFFORT "best-effort parse: what comes before a sync packet is a guess"

/* A live capture may have no sources yet. */
static bool assumes_sync(const struct cli *cli)
{
    SL_EACH (source, cli->capture->sources)
        if (source->assume_sync)
            return true;
    return cli->open.assume_sync;
}

void cli_mark_best_effort(const struct cli *cli, bool json)
{
    if (assumes_sync(cli))
        fputs(json ? "{\"kind\":\"best-effort\"}\n" : "# " BEST_EFFORT "\n", cli_output(cli));
}

static void report_on_capture(const struct cli *cli)
{
    if (cli->capture->inferred)
        cli_note("inferred: %s", cli->capture->inferred);
    if (assumes_sync(cli))
        cli_warn(BEST_EFFORT);
    SL_EACH (warning, cli->capture->warnings)
        cli_warn("%s", *warning);
}

enum cli_status cli_open(struct cli *cli, const char *path)
{
    struct sl_error error = {""};
    struct sl_open_options options = cli->open;

    if (sl_is_saved_counts(path))
        return cli_bad_usage(
            cli, "%s holds saved counts, which only profile, coverage and merge read", path);
    if (sl_is_endpoint(path))
        options.live = (struct sl_live_options){.allowed = (cli->command->shared & CLI_LIVE) &&
                                                           !cli->needs_whole_capture,
                                                .stop = cli_catch_interrupt(),
                                                .report = report_on_stream};

    enum sl_status status = sl_capture_open_with(path, &options, &cli->capture, &error);
    if (status != SL_OK)
        return cli_check(status, &error);
    if (cli->output_path && capture_reads(cli->capture, cli->output_path))
        return cli_refuse_output(cli);
    report_on_capture(cli);
    return cli_choose_sources(cli);
}

void cli_close(struct cli *cli)
{
    sl_capture_close(cli->capture);
    free(cli->chosen_sources);
    cli->capture = NULL;
    cli->chosen_sources = NULL;
}

enum cli_status cli_run_on_capture(struct cli *cli, enum cli_status (*run)(struct cli *cli))
{
    enum cli_status status = cli_open(cli, cli->operands[0]);

    if (status == CLI_DONE)
        status = run(cli);
    cli_close(cli);
    return status;
}

static unsigned usable_cpus(void)
{
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    return (unsigned)SL_MIN(CPU_COUNT(&cpus), CLI_MAX_THREADS);
}

struct sl_job cli_job(const struct cli *cli)
{
    struct sl_job job = sl_job_default(cli->capture);

    job.selection.sources = cli->chosen_sources;
    job.threads = cli->threads ? cli->threads : usable_cpus();
    job.progress = cli_show_progress;
    return job;
}

enum cli_status cli_finish_job(const struct sl_job *job, enum sl_status status,
                               const struct sl_result *result)
{
    cli_clear_progress();
    if (status != SL_OK && status != SL_END)
        return cli_check(status, NULL);
    return cli_report_losses(job, result);
}
