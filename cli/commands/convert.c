#include "analysis/extract/extract.h"
#include "input/snapshot/snapshot.h"
#include "job.h"
#include "message.h"
#include "util/string.h"

#include <inttypes.h>

enum { LISTED_PROCESSES = 20 };

static struct {
    const char *directory;
    const char *process;
} wanted;

static enum cli_status write_snapshot(const struct sl_capture *capture)
{
    struct sl_error error;
    return cli_check(sl_snapshot_write(capture, wanted.directory, &error), &error);
}

static bool is_wanted(const struct sl_traced_process *process)
{
    uint64_t id;
    if (!wanted.process)
        return true;
    if (sl_parse_number(wanted.process, &id))
        return id == (uint64_t)process->id;
    return strcmp(wanted.process, process->name) == 0;
}

static enum cli_status ask_for_process(const struct cli *cli, const struct sl_census *census,
                                       size_t matches)
{
    if (!census->processes.count)
        return cli_fail("%s: no process has any trace; `sightline doctor` can say why",
                        cli->capture->path);

    cli_note("these processes have trace:");
    for (size_t i = 0; i < SL_MIN(census->processes.count, LISTED_PROCESSES); i++) {
        const struct sl_traced_process *process = &census->processes.items[i];
        cli_note("  %7" PRId32 " %-16s %12" PRIu64 " instructions", process->id, process->name,
                 process->instructions);
    }
    if (!matches)
        return cli_bad_usage(cli, "--pid %s: no such process has trace", wanted.process);
    return cli_bad_usage(cli, "a snapshot holds one process; choose it with --pid PID");
}

static enum cli_status convert_process(const struct cli *cli, const struct sl_job *job,
                                       const struct sl_census *census)
{
    size_t matches = 0;
    int32_t chosen = -1;
    SL_EACH (process, census->processes) {
        matches += is_wanted(process);
        chosen = is_wanted(process) ? process->id : chosen;
    }
    if (matches != 1)
        return ask_for_process(cli, census, matches);

    struct sl_capture *extract;
    struct sl_error error;
    enum cli_status status =
        cli_check(sl_extract_process(job, census, chosen, &extract, &error), &error);
    if (status != CLI_DONE)
        return status;

    SL_EACH (warning, extract->warnings)
        cli_warn("%s", *warning);
    SL_EACH (code, extract->code_maps)
        SL_EACH (region, (*code)->regions)
            if (!region->image->bytes && region->first)
                cli_warn("%s: was not found, so the snapshot lacks its code", region->image->name);
    status = write_snapshot(extract);
    sl_capture_close(extract);
    return status;
}

static enum cli_status run(struct cli *cli)
{
    if (!wanted.directory)
        return cli_bad_usage(cli, "name the snapshot's directory with -o DIR");
    bool has_processes = strcmp(cli->capture->kind, "perf.data") == 0;
    if (!has_processes && wanted.process)
        return cli_bad_usage(cli, "--pid needs a perf.data");
    if (!has_processes)
        return write_snapshot(cli->capture);

    struct sl_job job = cli_job(cli);
    struct sl_census census;
    enum cli_status status = cli_check(sl_census_take(&job, &census), NULL);
    cli_clear_progress();
    if (status == CLI_DONE)
        status = convert_process(cli, &job, &census);
    sl_census_release(&census);
    return status;
}

const struct cli_command cli_convert_command = {
    .name = "convert",
    .summary = "write a snapshot directory that others can decode",
    .description =
        "Writes a raw buffer with its settings and code, or one process of a perf.data with the "
        "files that it ran in, as a snapshot directory. Sightline and OpenCSD read it with no "
        "options.",
    .shared = CLI_INPUT | CLI_THREADS,
    .options =
        (const struct cli_option[]){
            {"output", "DIR", "the snapshot directory to write", cli_set_text, &wanted.directory,
             'o'},
            CLI_TEXT("pid", "PID", &wanted.process,
                     "the process to keep, by ID or name, if several have trace"),
            {0}},
    .examples =
        (const struct cli_example[]){
            {"Pack a sink's buffer with the firmware that ran",
             "sightline convert etb.bin --protocol etm4 --framing coresight --id 0x10 "
             "--image firmware.elf -o snapshot"},
            {"Take one process out of a recording",
             "sightline convert perf.data --symfs root --pid 2101 -o snapshot"},
            {0}},
    .run = run,
};
