#include "support/test.h"
#include "symbols/spans.h"

#include <stdlib.h>

enum { SPACE = 64 };

static uint32_t innermost(const struct sl_span *spans, size_t count, uint64_t address)
{
    const struct sl_span *best = NULL;

    for (const struct sl_span *span = spans; span < spans + count; span++) {
        bool is_inner = !best || span->start > best->start ||
                        (span->start == best->start && span->end <= best->end);
        if (span->start <= address && address < span->end && is_inner)
            best = span;
    }
    return best ? best->value : SL_NO_SPAN;
}

TEST(a_search_agrees_with_trying_every_span)
{
    uint64_t seed = 1, end;

    for (unsigned round = 0; round < 2000; round++) {
        struct sl_span given[12];
        sl_spans spans = {0};
        uint32_t count = round % (SL_COUNT_OF(given) + 1);

        for (uint32_t i = 0; i < count; i++) {
            uint64_t start = test_random(&seed) % SPACE;
            given[i] = (struct sl_span){start, start + test_random(&seed) % 24, i};
            assert_true(SL_APPEND(spans, given[i]));
        }
        assert_true(sl_spans_flatten(&spans));
        for (uint64_t address = 0; address < 2 * SPACE; address++) {
            uint32_t expected = innermost(given, count, address);
            assert_int_equal(sl_spans_find(&spans, address, &end), expected);
            assert_true(end > address);
            assert_int_equal(innermost(given, count, end - 1), expected);
        }
        free(spans.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_search_agrees_with_trying_every_span)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
