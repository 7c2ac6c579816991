/* What a command declares, and what the frame gives it. To add one, write commands/NAME.c, which
 * defines `const struct cli_command cli_NAME_command`, and add a row to commands.def. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "analysis/filter.h"
#include "input/open.h"
#include "option.h"

enum cli_status {
    CLI_DONE,
    CLI_FAILED,     /* the file of -o is left as it was */
    CLI_BAD_USAGE,  /* likewise */
    CLI_FOUND_FAULT /* exits like CLI_FAILED, but the results stand */
};

/* The groups of options that mean the same in every command. */
enum cli_shared {
    CLI_INPUT = 1,
    CLI_THREADS = 2,
    CLI_OUTPUT = 4,
    CLI_SOURCES = 8,
    CLI_FILTERS = 16,
    CLI_LIVE = 32 /* no option: a stream can be read as it arrives */
};

enum cli_operands {
    CLI_CAPTURE,     /* exactly one, which the frame opens and closes */
    CLI_ONE_OPERAND, /* exactly one, left to the command */
    CLI_ONE_OR_MORE,
    CLI_ANY_OPERANDS /* such as another command line, so the first of them ends the options */
};

enum { CLI_MAX_THREADS = 256 };

struct cli {
    const struct cli_command *command;
    char **operands; /* ends with NULL */
    size_t operand_count;
    struct sl_capture *capture; /* between cli_open and cli_close */
    bool *chosen_sources;       /* of that capture, for struct sl_selection */
    struct sl_open_options open;
    const char *output_path; /* or NULL */
    unsigned format;         /* index among the command's formats */
    unsigned threads;        /* 0 for the usable CPUs */
    bool wants_help;
    bool needs_whole_capture; /* set before cli_open, it overrides CLI_LIVE */

    /* Those of CLI_SOURCES and CLI_FILTERS: see filters.h. */
    cli_list source_names, cpus;
    struct sl_filter filter;
    const char *time_span;
};

struct cli_example {
    const char *purpose;
    const char *line;
};

struct cli_command {
    const char *name;
    const char *summary;     /* a short phrase, for the list of commands */
    const char *description; /* sentences; "\n" starts a paragraph */
    enum cli_operands operands;
    const char *operand_names;          /* for the usage line; NULL means "CAPTURE" */
    unsigned shared;                    /* enum cli_shared */
    const char *formats;                /* such as "table|json", the default first; or NULL */
    const struct cli_option *options;   /* its own, or NULL */
    const struct cli_example *examples; /* ends with a zeroed row */
    enum cli_status (*run)(struct cli *cli);
};

#define X(name) extern const struct cli_command cli_##name##_command;
#include "commands.def"
#undef X

/* Every command, in the order that help lists them, then NULL. */
extern const struct cli_command *const cli_commands[];

/* Reports an unknown name, and returns NULL for it. */
const struct cli_command *cli_find_command(const char *name);

#endif
