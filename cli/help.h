#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

#include <stdio.h>

void cli_write_overview(FILE *out);
void cli_write_help(FILE *out, const struct cli_command *command);

#endif
