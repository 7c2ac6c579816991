/* Everything that goes to standard error. Messages are escaped, so they can quote users' names. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "command.h"

void cli_note(const char *format, ...) SL_PRINTF(1, 2);
void cli_warn(const char *format, ...) SL_PRINTF(1, 2);

/* These return the status for the command to return. */
enum cli_status cli_fail(const char *format, ...) SL_PRINTF(1, 2);
enum cli_status cli_bad_usage(const struct cli *cli, const char *format, ...) SL_PRINTF(2, 3);

/* Turns a library call's status into the command's, reporting any error. `error` may be NULL. */
enum cli_status cli_check(enum sl_status status, const struct sl_error *error);

/* For struct sl_job. Shows only on a terminal, and only once the work has proved long. */
void cli_show_progress(void *user, uint64_t done, uint64_t total);
void cli_clear_progress(void);

#endif
