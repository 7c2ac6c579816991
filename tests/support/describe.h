/* Elements and packets as lines of text, so that tests can spell out and compare results. */
#ifndef SL_TESTS_DESCRIBE_H
#define SL_TESTS_DESCRIBE_H

#include "flow/flow.h"
#include "util/text.h"

enum test_detail {
    TEST_BRIEF,     /* "range 1000-1008 2 E", and other elements much as `decode` lists them */
    TEST_FULL,      /* also a range's instruction set and last instruction */
    TEST_PREDICTED, /* the same without what an encoder cannot know, such as names */
    TEST_PLACED     /* also every element's offset, and what listings leave out */
};

/* These keep the text terminated. Release it with free(text.items). */
void test_print(sl_text *text, const char *format, ...) SL_PRINTF(2, 3);
void test_describe(sl_text *text, const struct sl_element *element, enum test_detail detail);

/* Calls `visit` with each of the trail's ranges and events, in order. A range's offset is its stamp
 * if `stamped`. */
void test_visit_trail(const struct sl_graph *graph, const struct sl_trail *trail, bool stamped,
                      void (*visit)(void *user, const struct sl_element *element), void *user);

void test_describe_totals(sl_text *text, const struct sl_totals *totals);

/* Fails at the first line that differs, and shows it after the lines before it. NULL is empty. */
void test_assert_same_lines(const char *actual, const char *expected, const char *what);

#endif
