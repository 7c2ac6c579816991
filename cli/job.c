#include "job.h"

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
    return input && sl_is_same_file(input, path);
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

#define BEST_EFFORT "best-effort parse: what comes before a sync packet is a guess"

/* A live capture may have no sources yet. */
static bool assumes_sync(const struct cli *cli, const struct sl_capture *capture)
{
    SL_EACH (source, capture->sources)
        if (source->assume_sync)
            return true;
    return cli->open.assume_sync;
}

void cli_mark_best_effort(const struct cli *cli, bool json)
{
    if (assumes_sync(cli, cli->capture))
        fputs(json ? "{\"kind\":\"best-effort\"}\n" : "# " BEST_EFFORT "\n", cli_output(cli));
}

enum cli_status cli_open(const struct cli *cli, const char *path, struct sl_capture **capture)
{
    struct sl_error error = {""};
    struct sl_open_options options = cli->open;

    if (sl_is_endpoint(path))
        options.live = (struct sl_live_options){.allowed = (cli->command->shared & CLI_LIVE) &&
                                                           !cli->reads_twice,
                                                .stop = cli_catch_interrupt(),
                                                .report = report_on_stream};

    enum sl_status status = sl_capture_open_with(path, &options, capture, &error);

    if (status != SL_OK)
        return cli_check(status, &error);
    if (cli->output_path && capture_reads(*capture, cli->output_path)) {
        sl_capture_close(*capture);
        *capture = NULL;
        return cli_refuse_output(cli);
    }
    if ((*capture)->inferred)
        cli_note("inferred: %s", (*capture)->inferred);
    if (assumes_sync(cli, *capture))
        cli_warn(BEST_EFFORT);
    for (size_t i = 0; i < (*capture)->warnings.count; i++)
        cli_warn("%s", (*capture)->warnings.items[i]);
    return CLI_DONE;
}

static unsigned usable_cpus(void)
{
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    return (unsigned)SL_MIN(CPU_COUNT(&cpus), CLI_MAX_THREADS);
}

struct sl_job cli_job(const struct cli *cli, const struct sl_capture *capture)
{
    struct sl_job job = sl_job_default(capture);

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
