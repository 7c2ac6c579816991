#include "support/test.h"
#include "util/text.h"

#include <inttypes.h>
#include <stdio.h>

TEST(numbers_read_as_printf_writes_them)
{
    uint64_t seed = 1;

    for (unsigned round = 0; round < 20000; round++) {
        uint64_t value = round ? test_random(&seed) >> (round % 64) : 0;
        int width = (int)(round % 17);
        char expected[80], actual[80 + SL_TEXT_SLACK];

        snprintf(expected, sizeof expected, "%" PRIu64 " %0*" PRIx64 " %0*" PRIX64, value, width,
                 value, width, value);
        char *out = sl_put(sl_put_decimal(actual, value), " ");
        out = sl_put(sl_put_hex(out, value, (unsigned)width), " ");
        *sl_put_upper_hex(out, value, (unsigned)width) = 0;
        assert_string_equal(actual, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_read_as_printf_writes_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
