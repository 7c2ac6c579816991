#include "signals.h"

#include "command.h"

#include <signal.h>
#include <unistd.h>

/* Unlike SIG_IGN, a handler is not inherited by the programs that `capture` starts. */
static void let_the_write_fail(int number)
{
    (void)number;
}

static void report_cut_file(int number)
{
    static const char message[] =
        "sightline: an input file was cut short, or became unreadable, while it was being read\n";

    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(CLI_FAILED);
}

static void handle(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

void cli_install_signal_handlers(void)
{
    handle(SIGPIPE, let_the_write_fail);
    handle(SIGXFSZ, let_the_write_fail);
    handle(SIGBUS, report_cut_file);
}
