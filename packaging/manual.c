/* Writes the man pages and the shell completion into the current folder, from the tables that the
 * command itself parses and explains its options with. */
#include "arguments.h"

#include <stdio.h>
#include <stdlib.h>

#define EACH_COMMAND(command)                                                                      \
    for (const struct cli_command *const *at = cli_commands, *(command); ((command) = *at); at++)

static FILE *create(const char *prefix, const char *name, const char *suffix)
{
    char path[128];

    snprintf(path, sizeof path, "%s%s%s", prefix, name, suffix);
    FILE *out = fopen(path, "w");
    if (!out) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return out;
}

static void finish(FILE *out)
{
    if (ferror(out) | fclose(out)) {
        perror("manual");
        exit(EXIT_FAILURE);
    }
}

/* `markup`, then `text` as roff shows it literally, then a line break. */
static void put_roff(FILE *out, const char *markup, const char *text)
{
    fprintf(out, "%s\\&", markup);
    for (; *text; text++) {
        switch (*text) {
        case '-': fputs("\\-", out); break;
        case '\\': fputs("\\e", out); break;
        case '\'': fputs("\\(aq", out); break;
        case '`': fputs("\\(ga", out); break;
        case '\n': fputs("\n.PP\n\\&", out); break;
        default: fputc(*text, out); break;
        }
    }
    fputc('\n', out);
}

static void put_man_option(FILE *out, const struct cli_option *option)
{
    fputs(".TP\n\\fB", out);
    if (option->letter)
        fprintf(out, "\\-%c, ", option->letter);
    fputs("\\-\\-", out);

    char words[256];
    snprintf(words, sizeof words, "%s %s", option->name, option->value ? option->value : "");
    put_roff(out, "", words);
    put_roff(out, "\\fR", option->help);
}

static void write_command_page(const struct cli_command *command)
{
    FILE *out = create("sightline-", command->name, ".1");
    struct cli unused;
    struct cli_options options = cli_options_of(command, &unused);

    fprintf(out, ".TH sightline-%s 1 \"\" \"Sightline " SL_VERSION "\"\n", command->name);
    fprintf(out, ".SH NAME\nsightline-%s \\- ", command->name);
    put_roff(out, "", command->summary);
    fprintf(out, ".SH SYNOPSIS\n.B sightline %s\n", command->name);
    put_roff(out, "[OPTIONS] ", command->operand_names ? command->operand_names : "CAPTURE");
    put_roff(out, ".SH DESCRIPTION\n", command->description);
    fputs(".SH OPTIONS\n", out);
    for (size_t i = 0; i < options.count; i++)
        put_man_option(out, &options.items[i]);
    fputs(".SH EXAMPLES\n", out);
    for (const struct cli_example *example = command->examples; example->line; example++) {
        put_roff(out, ".PP\n", example->purpose);
        put_roff(out, ".IP\n.nf\n", example->line);
        fputs(".fi\n", out);
    }
    fputs(".SH SEE ALSO\n.BR sightline (1)\n", out);
    finish(out);
}

static void write_main_page(void)
{
    FILE *out = create("sightline", "", ".1");

    fputs(".TH sightline 1 \"\" \"Sightline " SL_VERSION "\"\n"
          ".SH NAME\nsightline \\- decode Arm CoreSight trace\n"
          ".SH SYNOPSIS\n.B sightline\nCOMMAND [OPTIONS] CAPTURE\n"
          ".SH DESCRIPTION\nTurns Arm CoreSight trace into what the processor executed.\n"
          "A capture is a snapshot directory, a perf.data, a raw dump, or \\- for standard input.\n"
          ".SH COMMANDS\n",
          out);
    EACH_COMMAND (command) {
        fprintf(out, ".TP\n.BR sightline-%s (1)\n", command->name);
        put_roff(out, "", command->summary);
    }
    fputs(".SH EXIT STATUS\n0 when done, even with gaps in the trace; 1 when it failed, "
          "nothing could be decoded,\nor doctor found a fault; 2 for wrong usage.\n",
          out);
    finish(out);
}

/* A function that prints the command's options, or the choices of the option before the cursor. */
static void put_completer(FILE *out, const struct cli_command *command)
{
    struct cli unused;
    struct cli_options options = cli_options_of(command, &unused);

    fprintf(out, "_sightline_words_%s() {\n    case $1 in\n", command->name);
    for (const struct cli_option *option = options.items; option < options.items + options.count;
         option++)
        if (option->value && strchr(option->value, '|'))
            fprintf(out, "    --%s) echo '%s' | tr '|' ' ' ;;\n", option->name, option->value);
    fputs("    *) [[ $2 == -* ]] && echo", out);
    for (size_t i = 0; i < options.count; i++)
        fprintf(out, " --%s", options.items[i].name);
    fputs(" ;;\n    esac\n}\n\n", out);
}

static void write_completion(void)
{
    FILE *out = create("sightline", "", ".bash");

    EACH_COMMAND (command)
        put_completer(out, command);
    fputs("_sightline() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=\n"
          "    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then\n"
          "        words='",
          out);
    EACH_COMMAND (command)
        fprintf(out, "%s ", command->name);
    fputs("'\n"
          "    elif declare -F \"_sightline_words_$command\" >/dev/null; then\n"
          "        words=$(\"_sightline_words_$command\" \"${COMP_WORDS[COMP_CWORD - 1]}\" "
          "\"$word\")\n"
          "    fi\n"
          "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
          "}\n\n"
          "complete -o default -F _sightline sightline\n",
          out);
    finish(out);
}

int main(void)
{
    write_main_page();
    EACH_COMMAND (command)
        write_command_page(command);
    write_completion();
    return EXIT_SUCCESS;
}
