/* Where results go: standard output, or the file of -o, which appears only once it is complete. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "command.h"

#include <stdio.h>

/* Refuses an -o that names an ELF file. Binaries and their debug files are found as the work goes
 * on, so any of them may turn out to be an input, and none is an earlier result. */
enum cli_status cli_check_output_path(const struct cli *cli);

/* Opens the output on the first call; NULL after reporting an error. Writes need no checking: the
 * frame reports a closed pipe or a full disk when the command returns.
 * A command for which -o means something else sets cli->output_path to NULL first. */
FILE *cli_output(const struct cli *cli);

/* For struct sl_renderer, once the output is open: writes at once, without copying. */
bool cli_write(void *user, const char *text, size_t size);

void cli_flush_output(void);
bool cli_output_has_failed(void);

/* Keeps or discards the file of -o according to `status`, and returns the final status. */
enum cli_status cli_close_output(enum cli_status status);

#endif
