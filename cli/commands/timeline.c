#include "job.h"
#include "message.h"
#include "output.h"
#include "output/number.h"
#include "output/stacks.h"
#include "stacks.h"
#include "util/string.h"

enum { DEFAULT_LIMIT = 100000, HIGHEST_LIMIT = 1000000 };
enum { AXIS_TIME, AXIS_INSTRUCTIONS };

static struct {
    uint64_t window[2];
    uint64_t limit;
    unsigned axis;
} chosen = {.window = {0, UINT64_MAX}, .limit = DEFAULT_LIMIT};

static const char *set_window(const struct cli_option *option, const char *text)
{
    uint64_t *window = option->target;
    const char *end = *text == ',' ? text : sl_scan_number(text, &window[0]);

    if (end && *end == ',')
        end = end[1] ? sl_scan_number(end + 1, &window[1]) : end + 1;
    else
        end = NULL;
    return end && !*end && window[0] < window[1] ? NULL
                                                 : "START,END in instructions, the lower first";
}

static void note_what_it_holds(const struct sl_timeline *timeline)
{
    if (timeline->axis != SL_AXIS_NANOSECONDS)
        cli_note("the axis is %s", sl_axis_text(timeline->axis));
    if (timeline->shortest)
        cli_note("calls of under %s instructions are left out; --window or --time shows a part in "
                 "full",
                 sl_grouped(timeline->shortest).text);
    if (timeline->instants_left_out)
        cli_note("the last %s exceptions, messages and gaps are left out; --window or --time shows "
                 "them",
                 sl_grouped(timeline->instants_left_out).text);
    if (!timeline->slices.count && !timeline->instants.count)
        cli_warn("the timeline is empty; check the window and the filters");
}

static enum cli_status write_timeline(const struct cli *cli, const struct sl_job *job,
                                      struct sl_timeline *timeline)
{
    struct sl_result result = {0};
    enum cli_status status =
        cli_follow_stacks(cli, job, &timeline->routines, sl_timeline_observer(timeline), &result);

    sl_result_release(&result);
    FILE *out = status == CLI_DONE ? cli_output(cli) : NULL;
    if (!out)
        return status == CLI_DONE ? CLI_FAILED : status;
    sl_timeline_finish(timeline);
    cli_note_nameless_code(&timeline->routines);
    note_what_it_holds(timeline);
    return cli_check(sl_write_trace_events(out, timeline) ? SL_OK : SL_ERR_MEMORY, NULL);
}

static enum cli_status run(struct cli *cli)
{
    if (chosen.limit > HIGHEST_LIMIT)
        return cli_bad_usage(cli, "--limit is at most %d", HIGHEST_LIMIT);

    struct sl_job job = cli_job(cli);
    struct sl_timeline timeline = {.routines.counts = sl_counts_new(&cli->open),
                                   .capture = cli->capture,
                                   .filter = &cli->filter,
                                   .from = chosen.window[0],
                                   .until = chosen.window[1],
                                   .limit = (size_t)chosen.limit,
                                   .wants_instructions = chosen.axis == AXIS_INSTRUCTIONS};
    enum cli_status status = timeline.routines.counts ? write_timeline(cli, &job, &timeline)
                                                      : cli_check(SL_ERR_MEMORY, NULL);

    sl_timeline_release(&timeline);
    sl_counts_free(timeline.routines.counts);
    return status;
}

static const struct cli_option options[] = {
    CLI_OPTION("window", "START,END", set_window, chosen.window,
               "only this part of each thread, counted in its instructions; either may be empty"),
    CLI_COUNT("limit", "N", &chosen.limit,
              "keep at most the N longest calls, and the first N other events (default: 100000)"),
    CLI_CHOICE("axis", "time|instructions", &chosen.axis,
               "time where the trace has timestamps (the default), or always instructions"),
    {0}};

static const struct cli_example examples[] = {
    {"The whole capture, for ui.perfetto.dev or speedscope",
     "sightline timeline perf.data --symfs rootfs/ -o timeline.json"},
    {"Every call in a part of it",
     "sightline timeline snapshot/ --window 5000000,6000000 -o timeline.json"},
    {0}};

const struct cli_command cli_timeline_command = {
    .name = "timeline",
    .summary = "write each thread's calls for Perfetto or speedscope",
    .description =
        "Writes trace-event JSON with a track for each thread, and marks for exceptions, "
        "software messages and gaps. The axis is time where the trace has timestamps, "
        "and otherwise instructions. A long trace loses its shortest calls, so that the "
        "file stays usable.",
    .operands = CLI_CAPTURE,
    .shared = CLI_INPUT | CLI_LIVE | CLI_THREADS | CLI_OUTPUT | CLI_SOURCES | CLI_FILTERS,
    .options = options,
    .examples = examples,
    .run = run,
};
