#include "help.h"

#include "arguments.h"

enum { WIDTH = 80, HELP_COLUMN = 26 };

/* Starts at `indent`, where the caller has left the cursor. */
static void write_wrapped(FILE *out, const char *text, int indent)
{
    int column = indent;

    while (*text) {
        int size = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + size > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        column += fprintf(out, "%s%.*s", column > indent ? " " : "", size, text);
        text += size;
        if (*text == '\n')
            column = fprintf(out, "\n\n%*s", indent, "") - 2;
        text += *text != '\0';
    }
    fputc('\n', out);
}

static void write_option(FILE *out, const struct cli_option *option)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "  ");

    column += fprintf(out, "--%s", option->name);
    if (option->value)
        column += fprintf(out, " %s", option->value);
    if (column + 2 > HELP_COLUMN) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", HELP_COLUMN - column, "");
    write_wrapped(out, option->help, HELP_COLUMN);
}

void cli_write_help(FILE *out, const struct cli_command *command)
{
    struct cli unused;
    struct cli_options options = cli_options_of(command, &unused);

    fprintf(out, "Usage: sightline %s [OPTIONS] %s\n\n", command->name,
            command->operand_names ? command->operand_names : "CAPTURE");
    write_wrapped(out, command->description, 0);
    fputs("\nExamples:\n", out);
    for (const struct cli_example *example = command->examples; example->line; example++)
        fprintf(out, "  # %s\n  %s\n\n", example->purpose, example->line);
    fputs("Options:\n", out);
    for (size_t i = 0; i < options.count; i++)
        write_option(out, &options.items[i]);
}

void cli_write_overview(FILE *out)
{
    fputs("Usage: sightline COMMAND [OPTIONS] CAPTURE\n\n"
          "Turns Arm CoreSight trace into what the processor executed. A capture is a\n"
          "snapshot directory, a perf.data, a raw dump, or - for standard input.\n\n"
          "Commands:\n",
          out);
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nExamples:\n"
          "  sightline profile perf.data\n"
          "  sightline decode cstrace.bin --image vmlinux --last 100\n"
          "  sightline doctor snapshot/\n\n"
          "`sightline COMMAND --help` gives a command's options and more examples.\n",
          out);
}
