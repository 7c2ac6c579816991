/* A client of OpenCSD's C API that builds on either set of headers and runs on either library. */
#ifndef SL_TESTS_CLIENT_H
#define SL_TESTS_CLIENT_H

#include <opencsd/c_api/opencsd_c_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Both report a difference and carry on; the exit status is then 1. */
#define EXPECT(actual, expected) expect_number(#actual, __LINE__, (actual), (expected))
#define EXPECT_TEXT(actual, expected) expect_text(#actual, __LINE__, (actual), (expected))

void expect_number(const char *what, int line, uint64_t actual, uint64_t expected);
void expect_text(const char *what, int line, const char *actual, const char *expected);

/* Starts a fresh logger, and returns where its text gathers. */
char *capture_log(dcd_tree_handle_t tree, ocsd_err_severity_t verbosity);

/* What the calls return, for right and wrong arguments. They write files in the current folder. */
void check_calls(void);
void check_custom_decoder(void);

/* Prints all that a decode gives. The arguments are described in transcript.c. */
void print_transcript(char **arguments);

#endif
