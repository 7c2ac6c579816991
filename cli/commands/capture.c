#include "input/board/board.h"
#include "input/snapshot/snapshot.h"
#include "message.h"
#include "output.h"
#include "system/outfile.h"
#include "util/string.h"

#include <stdlib.h>
#include <strings.h>

static struct sl_board_request request;
static const char *directory;
static bool wants_list;

/* Without 0x, digits copied from a memory map would pass for decimal. */
static const char *scan_address(const char *text, uint64_t *address)
{
    const char *end = sl_scan_number(text, address);
    return end && (!*address || strncasecmp(text, "0x", 2) == 0) ? end : NULL;
}

static const char *set_range(const struct cli_option *option, const char *text)
{
    (void)option;
    struct sl_address_range range;
    const char *rest = scan_address(text, &range.start);
    rest = rest && *rest == '-' ? scan_address(rest + 1, &range.end) : NULL;
    if (!rest || *rest || range.end <= range.start)
        return "two rising addresses with 0x, as in 0x400000-0x480000";
    return SL_APPEND(request.ranges, range) ? NULL : cli_no_memory;
}

static const char *set_size(const struct cli_option *option, const char *text)
{
    static const char units[] = "KkMmGg";
    uint64_t size;
    const char *rest = sl_scan_number(text, &size);
    const char *unit = rest && *rest ? strchr(units, *rest) : NULL;
    unsigned shift = unit ? 10 * (unsigned)((unit - units) / 2 + 1) : 0;
    if (!rest || rest[unit != NULL] || !size || size > UINT32_MAX >> shift)
        return "a size below 4G, such as 4096 or 64M";
    *(uint64_t *)option->target = size << shift;
    return NULL;
}

static void list_device(FILE *out, const struct sl_topology *topology,
                        const struct sl_device *device)
{
    char kind[48];
    if (device->role != SL_DEVICE_SOURCE)
        snprintf(kind, sizeof kind, "%s", sl_device_role_name(device->role));
    else
        snprintf(kind, sizeof kind, device->cpu < 0 ? "%s source" : "%s source, CPU %d",
                 sl_protocol_name(device->protocol), device->cpu);

    const char *state = "";
    if (device->is_enabled)
        state = !sl_device_is_sink(device) || sl_topology_user_of(topology, device) ? "in use"
                                                                                    : "marked";
    fprintf(out, "%-16s %-24s %-7s", device->name, kind, state);
    SL_EACH (next, device->outputs)
        fprintf(out, "%s%s", next == device->outputs.items ? " -> " : ", ",
                topology->devices.items[*next].name);
    fputc('\n', out);
}

static enum cli_status list_topology(struct cli *cli)
{
    struct sl_sysfs sysfs;
    struct sl_topology topology = {0};
    struct sl_error error;
    enum sl_status status = sl_sysfs_open(&sysfs, request.root, sl_kernel_driver, &error);
    if (!status)
        status = sl_topology_read(&topology, &sysfs, &error);

    FILE *out = status ? NULL : cli_output(cli);
    SL_EACH (device, topology.devices)
        if (out)
            list_device(out, &topology, device);
    sl_topology_release(&topology);
    sl_sysfs_close(&sysfs);
    return status || out ? cli_check(status, &error) : CLI_FAILED;
}

static enum cli_status save(const struct sl_capture *capture)
{
    struct sl_error error;
    SL_EACH (warning, capture->warnings)
        cli_warn("%s", *warning);
    enum cli_status status = cli_check(sl_snapshot_write(capture, directory, &error), &error);
    if (status == CLI_DONE)
        cli_note("saved %zu bytes of trace from %s in %s",
                 capture->buffers.items->fragments.items->size, capture->buffers.items->name,
                 directory);
    return status;
}

static enum cli_status capture_command(struct cli *cli)
{
    if (!cli->operand_count || !directory)
        return cli_bad_usage(cli, "give -o DIR and, after --, the command to trace");
    uint64_t period = request.sync_period;
    if (period && (period < 256 || period > 1 << 20 || (period & (period - 1))))
        return cli_bad_usage(cli, "--sync-period takes a power of two from 256 to 1M");

    /* A directory that cannot be written should not cost a run. */
    struct sl_error error;
    struct sl_outdir trial;
    enum sl_status status = sl_outdir_open(&trial, directory, "snapshot.ini", &error);
    if (status)
        return cli_check(status, &error);
    sl_outdir_close(&trial, SL_END, NULL);

    struct sl_capture *capture;
    request.command = cli->operands;
    status = sl_board_capture(&request, sl_kernel_driver, &capture, &error);
    enum cli_status saved = capture ? save(capture) : CLI_FAILED;
    sl_capture_close(capture);
    return status ? cli_check(status, &error) : saved;
}

static enum cli_status run(struct cli *cli)
{
    enum cli_status status = wants_list ? list_topology(cli) : capture_command(cli);
    free(request.ranges.items);
    return status;
}

const struct cli_command cli_capture_command = {
    .name = "capture",
    .summary = "trace a command on an Arm Linux board, through sysfs",
    .description =
        "Programs the CoreSight sources and a sink, runs the command, and saves the trace with the "
        "registers and the program's code as a snapshot that decodes anywhere. Every setting is "
        "put back afterwards, and Ctrl-C ends the command and keeps the trace. It needs root.\n"
        "This command has been tested against a model of the driver, and has not been run on "
        "hardware.",
    .operands = CLI_ANY_OPERANDS,
    .operand_names = "-o DIR -- COMMAND...",
    .options =
        (const struct cli_option[]){
            {"output", "DIR", "the snapshot directory to write", cli_set_text, &directory, 'o'},
            CLI_FLAG("list", &wants_list, "show the devices and their connections, and stop"),
            CLI_TEXT("sink", "NAME", &request.sink, "default: the largest that the sources reach"),
            CLI_LIST("source", "NAME", &request.sources,
                     "a source to enable; repeatable; default: every free CPU's"),
            CLI_LIST("cpu", "N", &request.sources,
                     "the same, by CPU; the command runs on the traced CPUs"),
            CLI_OPTION("buffer-size", "BYTES", set_size, &request.buffer_size,
                       "of a sink in system RAM, such as 64M"),
            CLI_OPTION("range", "START-END", set_range, NULL,
                       "trace only these addresses; repeatable"),
            CLI_FLAG("only-program", &request.only_program,
                     "trace the command's own file, not its libraries"),
            CLI_FLAG("kernel", &request.kernel, "trace the kernel too, and save its code"),
            CLI_FLAG("timestamps", &request.timestamps, "add timestamps"),
            CLI_FLAG("cycles", &request.cycles, "add cycle counts"),
            CLI_FLAG("branch-broadcast", &request.branch_broadcast,
                     "add the target of every branch"),
            CLI_FLAG("return-stack", &request.return_stack,
                     "leave out predictable return addresses"),
            CLI_OPTION("sync-period", "BYTES", set_size, &request.sync_period,
                       "between sync points; keep it well below the sink's size"),
            CLI_TEXT("sysfs", "DIR", &request.root,
                     "find sys/, dev/ and the kernel's proc/ files below DIR"),
            {0}},
    .examples =
        (const struct cli_example[]){
            {"See what the board has", "sightline capture --list"},
            {"Trace a program on one CPU",
             "sightline capture --cpu 1 --buffer-size 64M -o run -- ./program"},
            {0}},
    .run = run,
};
