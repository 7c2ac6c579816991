#include "pipeline/result.h"
#include "support/test.h"

enum { RANGES = 1000, THREADS = 3, LENGTHS = 2, DISTINCT = RANGES * THREADS * LENGTHS };

static struct sl_range_count numbered_range(unsigned number, uint64_t hits)
{
    uint64_t start = UINT64_C(4) * (number % RANGES);
    uint64_t size = UINT64_C(4) * (1 + number / RANGES / THREADS);

    return (struct sl_range_count){.place.thread = (int32_t)(number / RANGES % THREADS),
                                   .range = {.start = start, .end = start + size},
                                   .target = number,
                                   .hits = {hits, hits * number}};
}

static void add_ranges(struct sl_result *result, unsigned count, uint64_t hits)
{
    struct sl_result more = {0};

    for (unsigned i = 0; i < count; i++)
        assert_true(SL_APPEND(more.ranges, numbered_range(i, hits)));
    assert_true(sl_result_absorb(result, &more));
    assert_int_equal(more.ranges.count, 0);
    sl_result_release(&more);
}

TEST(combining_leaves_one_entry_for_each_range_that_ran)
{
    struct sl_result result = {0};

    add_ranges(&result, 10, -UINT64_C(5)); /* taken back, so that these come to nothing */
    add_ranges(&result, DISTINCT, 2);
    add_ranges(&result, DISTINCT, 3);
    assert_true(sl_result_combine(&result));
    assert_int_equal(result.ranges.count, DISTINCT - 10);
    SL_EACH (count, result.ranges) {
        assert_int_equal(count->hits[0], 5);
        assert_int_equal(count->hits[1], 5 * count->target);
    }
    sl_result_release(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(combining_leaves_one_entry_for_each_range_that_ran)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
