/* Options as data: one row drives parsing, help, the man pages and shell completion. */
#ifndef CLI_OPTION_H
#define CLI_OPTION_H

#include "util/array.h"

typedef SL_ARRAY(const char *) cli_list;

/* A table of options ends with a zeroed row. */
struct cli_option {
    const char *name;
    const char *value; /* "N", "FILE", "DIR", choices as "a|b|c", and so on; NULL for a flag */
    const char *help;

    /* Stores the value in `target`. Returns NULL, cli_no_memory, or what was expected instead. */
    const char *(*set)(const struct cli_option *option, const char *text);
    void *target;
    char letter; /* the short form, or 0 */
};

extern const char cli_no_memory[];

const char *cli_set_flag(const struct cli_option *option, const char *text);   /* bool */
const char *cli_set_text(const struct cli_option *option, const char *text);   /* const char * */
const char *cli_set_list(const struct cli_option *option, const char *text);   /* cli_list */
const char *cli_set_number(const struct cli_option *option, const char *text); /* uint64_t */
const char *cli_set_count(const struct cli_option *option, const char *text);  /* the same, not 0 */
const char *cli_set_choice(const struct cli_option *option, const char *text); /* unsigned index */

#define CLI_OPTION(name, value, set, target, help)                                                 \
    {                                                                                              \
        name, value, help, set, target, 0                                                          \
    }
#define CLI_FLAG(name, target, help) CLI_OPTION(name, NULL, cli_set_flag, target, help)
#define CLI_TEXT(name, value, target, help) CLI_OPTION(name, value, cli_set_text, target, help)
#define CLI_LIST(name, value, target, help) CLI_OPTION(name, value, cli_set_list, target, help)
#define CLI_NUMBER(name, value, target, help) CLI_OPTION(name, value, cli_set_number, target, help)
#define CLI_COUNT(name, value, target, help) CLI_OPTION(name, value, cli_set_count, target, help)
#define CLI_CHOICE(name, value, target, help) CLI_OPTION(name, value, cli_set_choice, target, help)

#endif
