#include "client.h"

static bool failed;
static char log_text[4096];

void expect_number(const char *what, int line, uint64_t actual, uint64_t expected)
{
    if (actual == expected)
        return;
    printf("line %d: %s is %" PRIu64 ", not %" PRIu64 "\n", line, what, actual, expected);
    failed = true;
}

void expect_text(const char *what, int line, const char *actual, const char *expected)
{
    if (strcmp(actual, expected) == 0)
        return;
    printf("line %d: %s is \"%s\", not \"%s\"\n", line, what, actual, expected);
    failed = true;
}

static void append_to_log(const void *context, const char *text, int length)
{
    EXPECT(context == log_text, true);
    EXPECT(length, strlen(text));
    strncat(log_text, text, sizeof log_text - strlen(log_text) - 1);
}

char *capture_log(dcd_tree_handle_t tree, ocsd_err_severity_t verbosity)
{
    EXPECT(ocsd_def_errlog_init(verbosity, 1), OCSD_OK);
    EXPECT(ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_NONE, NULL), OCSD_OK);
    EXPECT(ocsd_def_errlog_set_strprint_cb(tree, log_text, append_to_log), OCSD_OK);
    log_text[0] = '\0';
    return log_text;
}

int main(int count, char **arguments)
{
    if (count > 1) {
        print_transcript(arguments + 1);
    } else {
        check_calls();
        check_custom_decoder();
    }
    return failed;
}
