#include "message.h"

#include "output.h"
#include "output/escape.h"
#include "output/number.h"
#include "system/clock.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PROGRESS_DELAY_MS = 500, PROGRESS_PERIOD_MS = 100 };

static atomic_bool progress_is_shown;

void cli_show_progress(void *user, uint64_t done, uint64_t total)
{
    static uint64_t due;
    uint64_t now = sl_milliseconds();

    (void)user;
    if (!due)
        due = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_MS : UINT64_MAX;
    if (now < due || done >= total)
        return;
    due = now + PROGRESS_PERIOD_MS;
    fprintf(stderr, "\rdecoding: %3.0f%% of %s\033[K", 100.0 * (double)done / (double)total,
            sl_byte_size(total).text);
    fflush(stderr);
    progress_is_shown = true;
}

void cli_clear_progress(void)
{
    if (atomic_exchange(&progress_is_shown, false)) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
}

static SL_PRINTF(2, 0) void say(const char *label, const char *format, va_list arguments)
{
    char text[4096];

    vsnprintf(text, sizeof text, format, arguments);
    cli_clear_progress();
    cli_flush_output();
    fprintf(stderr, "sightline: %s", label);
    sl_write_escaped(stderr, text, SL_FOR_TERMINAL);
    fputc('\n', stderr);
}

#define SAY(label, format)                                                                         \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        say(label, format, arguments);                                                             \
        va_end(arguments);                                                                         \
    } while (0)

void cli_note(const char *format, ...)
{
    SAY("", format);
}

void cli_warn(const char *format, ...)
{
    SAY("warning: ", format);
}

enum cli_status cli_fail(const char *format, ...)
{
    SAY("", format);
    return CLI_FAILED;
}

enum cli_status cli_bad_usage(const struct cli *cli, const char *format, ...)
{
    SAY("", format);
    fprintf(stderr, "See `sightline %s --help`.\n", cli->command->name);
    return CLI_BAD_USAGE;
}

enum cli_status cli_check(enum sl_status status, const struct sl_error *error)
{
    if (status == SL_OK || status == SL_END)
        return CLI_DONE;
    /* A failed write is reported once, when the output is closed. */
    if (!cli_output_has_failed())
        cli_fail("%s", error && *error->message ? error->message : sl_status_text(status));
    return status == SL_ERR_ARGUMENT ? CLI_BAD_USAGE : CLI_FAILED;
}
