/* Scratch directories and small text files. Any failure fails the test. */
#ifndef SL_TESTS_FOLDER_H
#define SL_TESTS_FOLDER_H

#include "util/base.h"

/* Returned by value, so that a call can stand where a string is wanted. */
struct test_text {
    char text[1024];
};

struct test_text test_format(const char *format, ...) SL_PRINTF(1, 2);

struct test_text test_new_folder(void);
void test_remove_folder(const char *path);

/* Creates the directories that lead to `path`. */
void test_make_parents(const char *path);

void test_write_file(const char *path, const char *text);
struct test_text test_read_file(const char *path);

#endif
