#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

/* Turns a closed pipe and a file size limit into failed writes, and a mapped file that shrinks
 * into a message. */
void cli_install_signal_handlers(void);

#endif
