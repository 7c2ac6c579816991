#include "input/snapshot/snapshot.h"
#include "job.h"
#include "message.h"
#include "output.h"
#include "output/diagnosis.h"

enum { FORMAT_TEXT, FORMAT_JSON };

static bool wants_fix;

static enum cli_status examine(struct cli *cli, struct sl_capture *capture, const char *directory,
                               struct sl_diagnosis *diagnosis)
{
    struct sl_error error = {""};
    FILE *out = cli_output(cli);

    if (!out || cli_check(sl_diagnose(capture, diagnosis, &error), &error) != CLI_DONE)
        return CLI_FAILED;

    enum sl_status written = SL_OK;
    if (directory && !capture->sources.count)
        directory = NULL;
    if (directory)
        written = sl_snapshot_write(capture, directory, &error);
    (cli->format == FORMAT_JSON ? sl_write_diagnosis_json : sl_write_diagnosis_text)(
        out, diagnosis, written ? NULL : directory);
    if (written != SL_OK)
        return cli_check(written, &error);
    return diagnosis->fault_count ? CLI_FOUND_FAULT : CLI_DONE;
}

static enum cli_status run(struct cli *cli)
{
    const char *directory = wants_fix ? cli->output_path : NULL;
    struct sl_diagnosis diagnosis = {0};
    struct sl_capture *capture;

    if (wants_fix && !directory)
        return cli_bad_usage(cli, "--fix needs -o DIR, since the input is never changed");
    if (wants_fix)
        cli->output_path = NULL;
    cli->open.keep_unknown = true;

    enum cli_status status = cli_open(cli, cli->operands[0], &capture);
    if (status != CLI_DONE)
        return status;
    status = examine(cli, capture, directory, &diagnosis);
    sl_diagnosis_release(&diagnosis);
    sl_capture_close(capture);
    return status;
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
