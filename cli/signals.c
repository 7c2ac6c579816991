#include "signals.h"

#include "command.h"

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

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

const volatile sig_atomic_t *cli_catch_interrupt(void)
{
    struct sigaction once = {.sa_handler = note_interrupt, .sa_flags = (int)SA_RESETHAND};

    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    return &interrupted;
}
