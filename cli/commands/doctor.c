#include "analysis/extract/extract.h"
#include "input/snapshot/snapshot.h"
#include "job.h"
#include "message.h"
#include "output.h"
#include "output/diagnosis.h"
#include "util/error.h"

enum { FORMAT_TEXT, FORMAT_JSON };

static bool wants_fix;
static const char *directory; /* with --fix */

/* A snapshot holds one process, so of a recording it gets the busiest. */
static enum sl_status write_busiest(const struct sl_job *job, struct sl_error *error)
{
    struct sl_capture *extract = NULL;
    struct sl_census census;
    enum sl_status status = sl_census_take(job, &census);

    cli_clear_progress();
    if (status == SL_OK && !census.processes.count)
        status = sl_fail(error, SL_ERR_FORMAT, "%s: no process has any trace to write",
                         job->capture->path);
    if (status == SL_OK)
        status = sl_extract_process(job, &census, census.processes.items[0].id, &extract, error);
    if (status == SL_OK)
        status = sl_snapshot_write(extract, directory, error);
    if (status == SL_OK && census.processes.count > 1)
        cli_note(
            "%s holds the busiest of %zu processes, %s; `sightline convert --pid` writes another",
            directory, census.processes.count, census.processes.items[0].name);
    sl_capture_close(extract);
    sl_census_release(&census);
    return status;
}

static enum sl_status write_repaired(const struct cli *cli, struct sl_error *error)
{
    const struct sl_capture *capture = cli->capture;
    struct sl_job job = cli_job(cli);

    if (!capture->sources.count)
        return sl_fail(error, SL_ERR_FORMAT, "%s: holds no trace to repair", capture->path);
    if (strcmp(capture->kind, "perf.data") == 0)
        return write_busiest(&job, error);
    return sl_snapshot_write(capture, directory, error);
}

static enum cli_status write_findings(const struct cli *cli, FILE *out,
                                      const struct sl_diagnosis *diagnosis)
{
    struct sl_error error = {""};
    enum sl_status written = wants_fix ? write_repaired(cli, &error) : SL_OK;

    (cli->format == FORMAT_JSON ? sl_write_diagnosis_json : sl_write_diagnosis_text)(
        out, diagnosis, written ? NULL : directory);
    if (written != SL_OK)
        return cli_check(written, &error);
    return diagnosis->fault_count ? CLI_FOUND_FAULT : CLI_DONE;
}

static enum cli_status examine(struct cli *cli)
{
    struct sl_diagnosis diagnosis = {0};
    struct sl_error error = {""};
    FILE *out = cli_output(cli);
    enum cli_status status = CLI_FAILED;

    if (out && cli_check(sl_diagnose(cli->capture, &diagnosis, &error), &error) == CLI_DONE)
        status = write_findings(cli, out, &diagnosis);
    sl_diagnosis_release(&diagnosis);
    return status;
}

static enum cli_status run(struct cli *cli)
{
    if (wants_fix && !cli->output_path)
        return cli_bad_usage(cli, "--fix needs -o DIR, since the input is never changed");
    if (wants_fix) {
        directory = cli->output_path;
        cli->output_path = NULL;
    }
    cli->open.keep_unknown = true;
    return cli_run_on_capture(cli, examine);
}

static const struct cli_option options[] = {
    CLI_FLAG("fix", &wants_fix, "write a repaired snapshot to the directory that -o names"), {0}};

static const struct cli_example examples[] = {
    {"Why is the decode empty, or garbage?", "sightline doctor snapshot/"},
    {"Repair what can be repaired", "sightline doctor snapshot/ --fix -o repaired/"},
    {"Find where the kernel was loaded, and make a snapshot of a bare dump",
     "sightline doctor cstrace.bin --image vmlinux --fix -o snapshot/"},
    {0}};

const struct cli_command cli_doctor_command = {
    .name = "doctor",
    .summary = "say why a capture decodes badly, and repair it",
    .description = "Tries other framings, protocols, settings and load addresses, and keeps what "
                   "explains the bytes. Each finding has its evidence, its cost and a fix, with "
                   "the likeliest root cause first.\nExits with 1 if it finds a fault.",
    .operands = CLI_ONE_OPERAND,
    .shared = CLI_INPUT | CLI_THREADS | CLI_OUTPUT,
    .formats = "text|json",
    .options = options,
    .examples = examples,
    .run = run,
};
