#include "filters.h"
#include "job.h"
#include "message.h"
#include "output.h"
#include "output/channel.h"
#include "output/listing/listing.h"
#include "stacks.h"
#include "util/map.h"
#include "util/string.h"

enum { ORDER_TIME, ORDER_CAPTURE, ORDER_DEFAULT };

#define VIEW_NAMES "ranges|branches|instructions|lines|calls"
static const struct sl_listing_view *const views[] = {
    &sl_ranges_view, &sl_branches_view, &sl_instructions_view, &sl_lines_view, &sl_calls_view};

static struct {
    unsigned view;
    unsigned order;
    uint64_t last;
    struct sl_channel channel;
    bool has_channel;
} settings = {.order = ORDER_DEFAULT};

static const char *set_channel(const struct cli_option *option, const char *text)
{
    struct sl_channel *channel = option->target;
    uint64_t master = 0, number;
    const char *end = sl_scan_number(text, &number);

    channel->has_master = end && *end == ':';
    if (channel->has_master) {
        master = number;
        end = sl_scan_number(end + 1, &number);
    }
    if (!end || *end || number > UINT16_MAX || master > UINT16_MAX)
        return "a port or channel up to 65535, such as 0, or for STM also MASTER:CHANNEL";
    channel->master = (uint16_t)master;
    channel->number = (uint16_t)number;
    settings.has_channel = true;
    return NULL;
}

static const char *set_calls(const struct cli_option *option, const char *text)
{
    (void)text;
    *(unsigned *)option->target = SL_COUNT_OF(views) - 1;
    return NULL;
}

static const struct cli_option options[] = {
    CLI_CHOICE("view", VIEW_NAMES, &settings.view,
               "a row for each run of instructions (the default), taken branch, instruction with "
               "its disassembly, source line, or call"),
    CLI_OPTION("calls", NULL, set_calls, &settings.view,
               "the indented call tree of each thread; short for --view calls"),
    CLI_COUNT("last", "N", &settings.last,
              "only the last N rows of each source; decodes only the end of the trace"),
    CLI_CHOICE("order", "time|capture", &settings.order,
               "merge the sources by their timestamps (the default where they have them), or "
               "list trace as it lies in the capture"),
    CLI_OPTION("channel", "[MASTER:]N", set_channel, &settings.channel,
               "print only the text that the target wrote to this ITM port or STM channel"),
    {0}};

/* What the listing tells as it goes. */
struct notes {
    struct sl_map images_without_lines;
    size_t lines_written; /* stops counting once there are some */
};

static bool write_and_count(void *user, const char *text, size_t size)
{
    struct notes *notes = user;

    for (size_t i = 0; i < size && notes->lines_written < 2; i++)
        notes->lines_written += text[i] == '\n';
    return cli_write(NULL, text, size);
}

static void warn_of_missing_lines(void *user, const struct sl_image *image, const char *why)
{
    uint64_t *warned = sl_map_at(&((struct notes *)user)->images_without_lines, image->index);

    if (warned && !(*warned)++)
        cli_warn("%s has no source lines: %s", image->name, why);
}

static bool merges_by_time(const struct sl_job *job)
{
    if (settings.order != ORDER_DEFAULT)
        return settings.order == ORDER_TIME;
    return !sl_job_is_live(job) && sl_sources_have_times(job);
}

static enum sl_status load_tools(const struct cli *cli, struct sl_listing *listing)
{
    struct sl_error error;

    listing->routines->counts = sl_counts_new(&cli->open);
    if (!listing->routines->counts)
        return SL_ERR_MEMORY;
    listing->symbols = listing->routines->counts->symbols;
    if (listing->view != &sl_instructions_view)
        return SL_OK;

    enum sl_status status = sl_disassembler_new(&listing->disassembler, &error);
    if (status == SL_ERR_IO)
        cli_warn("listing opcodes without disassembly: %s", error.message);
    return status == SL_ERR_IO ? SL_OK : status;
}

static enum cli_status list(const struct cli *cli, const struct sl_job *job,
                            struct sl_listing *listing)
{
    struct sl_result result = {0};
    enum sl_status status = load_tools(cli, listing);

    if (listing->format != SL_LIST_CSV)
        cli_mark_best_effort(cli, listing->format == SL_LIST_JSONL);
    if (status == SL_OK)
        status = sl_list(job, listing, &result);

    enum cli_status outcome = cli_finish_job(job, status, &result);
    if (outcome == CLI_DONE)
        outcome = cli_spare_sources(cli, listing->symbols);
    if (outcome == CLI_DONE)
        cli_note_nameless_code(listing->routines);
    sl_result_release(&result);
    sl_disassembler_free(listing->disassembler);
    sl_routines_release(listing->routines);
    sl_counts_free(listing->routines->counts);
    return outcome;
}

static bool write_text(void *user, const char *text, size_t size)
{
    *(bool *)user = true;
    return cli_write(NULL, text, size);
}

static enum cli_status print_channel(const struct cli *cli, const struct sl_job *job)
{
    struct sl_result result = {0};
    bool has_text = false;

    if (!cli_output(cli))
        return CLI_FAILED;

    enum sl_status status =
        sl_write_channel(job, settings.channel, (struct sl_sink){write_text, &has_text}, &result);
    enum cli_status outcome = cli_finish_job(job, status, &result);
    sl_result_release(&result);
    if (outcome == CLI_DONE && !has_text)
        cli_warn("nothing was written to that channel; without --channel, all are listed");
    return outcome;
}

static enum cli_status print_listing(const struct cli *cli, const struct sl_job *job)
{
    struct notes notes = {0};
    struct sl_routines routines = {0};
    struct sl_listing listing = {.view = views[settings.view],
                                 .format = (enum sl_listing_format)cli->format,
                                 .last = settings.last,
                                 .by_time = merges_by_time(job),
                                 .routines = &routines,
                                 .sink = {write_and_count, &notes},
                                 .lacks_lines = warn_of_missing_lines,
                                 .user = &notes};
    enum cli_status status = cli_filter_for(cli, &listing.filter);

    if (status == CLI_DONE)
        status = cli_output(cli) ? list(cli, job, &listing) : CLI_FAILED;
    if (status == CLI_DONE && notes.lines_written <= (listing.format == SL_LIST_CSV))
        cli_warn("nothing in the trace belongs in this listing; check the filters and the view");
    sl_map_release(&notes.images_without_lines);
    return status;
}

static enum cli_status decode(struct cli *cli)
{
    struct sl_job job = cli_job(cli);

    job.selection.tail_bytes = settings.last ? SL_SHORTEST_TAIL : 0;
    return settings.has_channel ? print_channel(cli, &job) : print_listing(cli, &job);
}

static enum cli_status run(struct cli *cli)
{
    if (settings.has_channel && (cli->format != SL_LIST_TEXT || settings.view || settings.last ||
                                 cli->filter.functions.count || cli_filters_by_moment(cli)))
        return cli_bad_usage(cli, "--channel prints bare text, so takes no --format, --view or "
                                  "--last, and filters only by source");
    cli->needs_whole_capture = settings.last || settings.order == ORDER_TIME;
    return cli_run_on_capture(cli, decode);
}

static const struct cli_example examples[] = {
    {"Everything that ran, with functions, threads and times",
     "sightline decode perf.data --symfs rootfs/"},
    {"The last 100 instructions of each core before a crash",
     "sightline decode cstrace.bin --image vmlinux --view instructions --last 100"},
    {"The branches into, within and out of one function, in one thread",
     "sightline decode perf.data --view branches --function 'parse_*' --thread 1234"},
    {"Who called what, from one function down",
     "sightline decode perf.data --calls --function main"},
    {"One millisecond, as source lines",
     "sightline decode perf.data --view lines --time 5021.100,5021.101"},
    {"What a Cortex-M prints, as it arrives on a serial port",
     "sightline decode /dev/ttyUSB0 --baud 2M --channel 0"},
    {"Every range, for a script", "sightline decode snapshot/ --format csv -o ranges.csv"},
    {0}};

const struct cli_command cli_decode_command = {
    .name = "decode",
    .summary = "list what was executed",
    .description = "Lists what the processor executed. Each line starts with the trace ID, and "
                   "with the thread and the latest timestamp where the trace has them. "
                   "Exceptions, changes of context and gaps have lines of their own, except in "
                   "CSV.",
    .operands = CLI_ONE_OPERAND,
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT | CLI_SOURCES | CLI_FILTERS,
    .formats = "text|csv|jsonl", /* in the order of enum sl_listing_format */
    .options = options,
    .examples = examples,
    .run = run,
};
