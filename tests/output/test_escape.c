#include "output/escape.h"
#include "output/number.h"
#include "support/test.h"

#include <stdlib.h>

static void expect(enum sl_escaping escaping, const char *text, const char *wanted)
{
    char *put = malloc(sl_escaped_room(strlen(text)));
    char *written;
    size_t size;
    FILE *out = open_memstream(&written, &size);

    *sl_put_escaped(put, text, strlen(text), escaping) = '\0';
    assert_string_equal(put, wanted);
    sl_write_escaped(out, text, escaping);
    fclose(out);
    assert_string_equal(written, wanted);
    free(put);
    free(written);
}

TEST(the_terminal_gets_no_control_characters)
{
    expect(SL_FOR_TERMINAL, "a\033[2J\n\177", "a\\x1b[2J\\x0a\\x7f");
    expect(SL_FOR_TERMINAL, "\302\233 \342\200\250", "\\xc2\\x9b \\xe2\\x80\\xa8");
    expect(SL_FOR_TERMINAL, "größe<\"😀\">", "größe<\"😀\">");
}

TEST(bytes_that_are_not_utf8_do_not_pass)
{
    expect(SL_FOR_TERMINAL, "\377 \200 \303", "\\xff \\x80 \\xc3");
    expect(SL_FOR_TERMINAL, "\300\257", "\\xc0\\xaf");                   /* too long */
    expect(SL_FOR_TERMINAL, "\355\240\200", "\\xed\\xa0\\x80");          /* a surrogate */
    expect(SL_FOR_TERMINAL, "\364\220\200\200", "\\xf4\\x90\\x80\\x80"); /* past the last */
    expect(SL_FOR_JSON, "\377", "\"\\ufffd\"");
}

TEST(each_format_keeps_its_own_markup_out)
{
    expect(SL_FOR_JSON, "</script>\"\\\t", "\"\\u003c/script>\\\"\\\\\\u0009\"");
    expect(SL_FOR_CSV, "a,\"b\"\n", "\"a,\"\"b\"\"\\x0a\"");
    expect(SL_FOR_CSV, "=1+1", "\"'=1+1\"");
    expect(SL_FOR_CSV, "", "\"\"");
}

TEST(a_long_text_of_the_longest_escapes_fits)
{
    enum { COUNT = 500 };
    char text[COUNT + 1] = "", wanted[6 * COUNT + 3] = "\"";

    memset(text, '<', COUNT);
    for (size_t i = 0; i < COUNT; i++)
        sl_put(wanted + 1 + 6 * i, "\\u003c\"");
    expect(SL_FOR_JSON, text, wanted);
}

TEST(no_character_of_a_long_text_is_split)
{
    enum { COUNT = 500 };
    char text[3 * COUNT + 1] = "";

    for (size_t i = 0; i < COUNT; i++)
        sl_put(text + 3 * i, "€");
    expect(SL_FOR_TERMINAL, text, text);
}

TEST(numbers_read_well)
{
    assert_string_equal(sl_grouped(999).text, "999");
    assert_string_equal(sl_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(sl_byte_size(1023).text, "1023 B");
    assert_string_equal(sl_byte_size(3 << 19).text, "1.5 MiB");
    assert_string_equal(sl_percent(0, 0).text, "0.0%");
    assert_string_equal(sl_percent(1, 100000).text, "<0.1%");
    assert_string_equal(sl_percent(99999, 100000).text, ">99.9%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_terminal_gets_no_control_characters),
        cmocka_unit_test(bytes_that_are_not_utf8_do_not_pass),
        cmocka_unit_test(each_format_keeps_its_own_markup_out),
        cmocka_unit_test(a_long_text_of_the_longest_escapes_fits),
        cmocka_unit_test(no_character_of_a_long_text_is_split),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
