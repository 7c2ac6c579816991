#include "support/test.h"
#include "util/map.h"
#include "util/sort.h"

#include <stdlib.h>

struct item {
    uint64_t key, tie;
};

static int compare(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return a->key != b->key ? SL_COMPARE(a->key, b->key) : SL_COMPARE(a->tie, b->tie);
}

TEST(sorting_by_key_agrees_with_qsort)
{
    static const uint64_t masks[] = {0, 0x3c, 0xffffc, UINT64_C(0x8000000100000003), UINT64_MAX};
    uint64_t seed = 1;

    for (unsigned round = 0; round < 50; round++) {
        struct item items[1000], expected[SL_COUNT_OF(items)];
        size_t count = round * 20;

        for (size_t i = 0; i < count; i++) {
            uint64_t key = test_random(&seed) & masks[round % SL_COUNT_OF(masks)];

            items[i] = expected[i] = (struct item){key, test_random(&seed)};
        }
        sl_sort_by_key(items, count, sizeof *items, compare);
        qsort(expected, count, sizeof *expected, compare);
        assert_memory_equal(items, expected, count * sizeof *items);
    }
}

TEST(promoting_keys_loses_none)
{
    uint64_t seed = 1, expected[500] = {0};
    struct sl_map map = {0};

    for (unsigned round = 0; round < 20000; round++) {
        uint64_t key = test_random(&seed) % SL_COUNT_OF(expected);
        assert_int_equal((*sl_map_at_hot(&map, key * key))++, expected[key]++);
    }
    assert_int_equal(map.count, SL_COUNT_OF(expected));
    sl_map_release(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorting_by_key_agrees_with_qsort),
                                       cmocka_unit_test(promoting_keys_loses_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
