#include "job.h"
#include "message.h"
#include "output.h"
#include "output/hot.h"
#include "system/clock.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* Long names are cut at the edge while the table is redrawn, so that it never scrolls. */
#define CLEAR_SCREEN "\033[H\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum { USUAL_ROWS = 20 };

static struct {
    uint64_t rows, interval;
} settings = {.interval = 1000};

static const struct cli_option options[] = {
    CLI_COUNT("top", "N", &settings.rows, "show N functions (default: what fits, or 20)"),
    CLI_COUNT("interval", "MS", &settings.interval,
              "milliseconds between refreshes (default: 1000)"),
    {0}};

static size_t rows_to_show(bool on_screen)
{
    struct winsize size;

    if (settings.rows)
        return (size_t)SL_MIN(settings.rows, SIZE_MAX);
    if (on_screen && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) &&
        size.ws_row > SL_HOT_HEADER_LINES + 1)
        return size.ws_row - SL_HOT_HEADER_LINES - 1U;
    return USUAL_ROWS;
}

/* Away from a terminal, each table follows the last, and only if there is news. */
static enum sl_status refresh(struct sl_hot *hot, FILE *out, bool on_screen)
{
    enum sl_status status = sl_hot_update(hot, true);

    if (status == SL_OK && (on_screen || hot->recent)) {
        fputs(on_screen ? CLEAR_SCREEN WRAP_OFF : "", out);
        sl_write_hot_table(out, hot, rows_to_show(on_screen), true);
        fputs(on_screen ? WRAP_ON : "\n", out);
        cli_flush_output();
    }
    return cli_output_has_failed() ? SL_ERR_IO : status;
}

static enum sl_status watch(struct sl_hot *hot, FILE *out, bool on_screen)
{
    uint64_t refreshed = sl_milliseconds();
    bool has_drawn = false;
    enum sl_status status = SL_OK;

    while (status == SL_OK) {
        status = sl_hot_advance(hot);
        if (status != SL_NEED_INPUT)
            continue;
        status = SL_OK;
        if (sl_milliseconds() - refreshed >= settings.interval) {
            status = refresh(hot, out, on_screen);
            refreshed = sl_milliseconds();
            has_drawn = on_screen;
        }
    }
    if (status == SL_END)
        status = sl_hot_update(hot, false);
    if (status == SL_OK) {
        fputs(has_drawn ? CLEAR_SCREEN : "", out);
        sl_write_hot_table(out, hot, rows_to_show(has_drawn), false);
    }
    return status;
}

static enum cli_status run(struct cli *cli)
{
    struct sl_job job = cli_job(cli);
    struct sl_hot hot = {0};
    FILE *out = cli_output(cli);

    if (!out)
        return CLI_FAILED;

    enum sl_status status = sl_hot_start(&hot, &job, &cli->open);
    if (status == SL_OK)
        status = watch(&hot, out, isatty(STDOUT_FILENO));

    enum cli_status outcome = cli_finish_job(&job, status, &hot.losses);
    if (outcome == CLI_DONE && hot.counts_samples && !hot.total)
        outcome = cli_fail("%s: no instruction trace and no PC samples; on the target, set "
                           "PCSAMPLENA and CYCCNTENA in DWT_CTRL, and TXENA in ITM_TCR",
                           cli->capture->path);
    sl_hot_release(&hot);
    return outcome;
}

static const struct cli_example examples[] = {
    {"A Cortex-M's PC samples, from OpenOCD's or orbuculum's port",
     "sightline top tcp:localhost:3443 --image firmware.elf"},
    {"Instruction trace from a probe, through a pipe",
     "probe-reader | sightline top - --image firmware.elf"},
    {0}};

const struct cli_command cli_top_command = {
    .name = "top",
    .summary = "watch the hottest functions of a live stream",
    .description = "Shows the functions that run most, and refreshes as trace arrives. It counts "
                   "instructions, or DWT PC samples if no source traces instructions. When the "
                   "stream ends, or on Ctrl-C, it prints the totals.",
    .shared = CLI_INPUT | CLI_LIVE,
    .options = options,
    .examples = examples,
    .run = run,
};
