#include "command.h"

#include "message.h"

const struct cli_command *const cli_commands[] = {
#define X(name) &cli_##name##_command,
#include "commands.def"
#undef X
    NULL};

const struct cli_command *cli_find_command(const char *name)
{
    for (const struct cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
    }
    cli_fail("'%s' is not a command, which comes first; `sightline help` lists them", name);
    return NULL;
}
