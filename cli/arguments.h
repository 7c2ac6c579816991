/* The command line: the shared options, and parsing. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "command.h"

enum { CLI_MAX_OPTIONS = 64 };

/* All the options of one command, its own first. */
struct cli_options {
    struct cli_option items[CLI_MAX_OPTIONS];
    size_t count;
};

/* The shared ones store into `cli`. */
struct cli_options cli_options_of(const struct cli_command *command, struct cli *cli);

/* Parses the words that follow argv[0], the name of cli->command. Release even after an error. */
enum cli_status cli_parse_arguments(struct cli *cli, int argc, char **argv);
void cli_release_arguments(struct cli *cli);

#endif
