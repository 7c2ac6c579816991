#include "help.h"

#include "output.h"

static enum cli_status run(struct cli *cli)
{
    FILE *out = cli_output(cli);

    if (!out)
        return CLI_FAILED;
    if (cli->operand_count == 0) {
        cli_write_overview(out);
        return CLI_DONE;
    }

    const struct cli_command *command = cli_find_command(cli->operands[0]);
    if (!command)
        return CLI_BAD_USAGE;
    cli_write_help(out, command);
    return CLI_DONE;
}

static const struct cli_example examples[] = {
    {"The options of decode, with examples", "sightline help decode"}, {0}};

const struct cli_command cli_help_command = {
    .name = "help",
    .summary = "list the commands, or explain one",
    .description = "Lists the commands, or explains one.",
    .operands = CLI_ANY_OPERANDS,
    .operand_names = "[COMMAND]",
    .examples = examples,
    .run = run,
};
