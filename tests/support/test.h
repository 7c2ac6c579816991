/* cmocka, after the headers that it needs first, and seeded randomness. */
#ifndef SL_TESTS_TEST_H
#define SL_TESTS_TEST_H

#include "encoder/base.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Declares a test function; cmocka's state argument is seldom needed. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* The next number of the sequence that `*seed` started. */
static inline uint64_t test_random(uint64_t *seed)
{
    return enc_random(seed);
}

#endif
