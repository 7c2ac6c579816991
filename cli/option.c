#include "option.h"

#include "util/string.h"

#include <stdlib.h>
#include <strings.h>

const char cli_no_memory[] = "out of memory";

const char *cli_set_flag(const struct cli_option *option, const char *text)
{
    (void)text;
    *(bool *)option->target = true;
    return NULL;
}

const char *cli_set_text(const struct cli_option *option, const char *text)
{
    *(const char **)option->target = text;
    return *text ? NULL : option->value;
}

const char *cli_set_list(const struct cli_option *option, const char *text)
{
    cli_list list;

    if (!*text)
        return option->value;
    /* Copied, because each SL_ARRAY(const char *) is a type of its own. */
    memcpy(&list, option->target, sizeof list);
    if (!SL_APPEND(list, text))
        return cli_no_memory;
    memcpy(option->target, &list, sizeof list);
    return NULL;
}

const char *cli_set_number(const struct cli_option *option, const char *text)
{
    const char *end = sl_scan_number(text, option->target);
    return end && !*end ? NULL : "a whole number";
}

const char *cli_set_count(const struct cli_option *option, const char *text)
{
    bool valid = !cli_set_number(option, text) && *(uint64_t *)option->target > 0;
    return valid ? NULL : "a whole number above 0";
}

const char *cli_set_choice(const struct cli_option *option, const char *text)
{
    const char *choice = option->value;

    for (unsigned index = 0; *choice; index++) {
        size_t size = strcspn(choice, "|");
        if (size == strlen(text) && strncasecmp(choice, text, size) == 0) {
            *(unsigned *)option->target = index;
            return NULL;
        }
        choice += size + (choice[size] == '|');
    }
    return option->value;
}
