#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>

/* Turns a closed pipe and a file size limit into failed writes, and a mapped file that shrinks
 * into a message. */
void cli_install_signal_handlers(void);

/* From now on the first Ctrl-C, or SIGTERM, only sets this flag; a second ends the process. */
const volatile sig_atomic_t *cli_catch_interrupt(void);

#endif
