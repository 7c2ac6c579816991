#include "analysis/ledger.h"
#include "support/test.h"

enum { KEYS = 3000, POSTINGS = 20000 };

/* Rising with `number`, by steps of every width, in any of the words. */
static struct sl_posting posting_of(uint64_t number)
{
    return (struct sl_posting){.key = {number / 30 << 56, number / 6 % 5 * 300,
                                       number / 2 % 3 << 24, -(uint64_t)(number % 2)}};
}

static uint64_t of_any_width(uint64_t *seed)
{
    uint64_t word = test_random(seed);
    return word % 2 ? word >> word % 64 : -(word >> word % 64);
}

TEST(postings_add_up_in_order_however_they_are_packed)
{
    static uint64_t expected[KEYS][SL_SUM_WORDS];
    struct sl_ledger ledger = {0};
    uint64_t seed = 1;

    for (unsigned i = 0; i < KEYS + POSTINGS; i++) {
        uint64_t number = i < KEYS ? i : test_random(&seed) % KEYS;
        struct sl_posting posting = posting_of(number);

        for (unsigned word = 0; word < SL_SUM_WORDS; word++)
            expected[number][word] += posting.sums[word] = of_any_width(&seed);
        assert_true(SL_APPEND(ledger.loose, posting));
        if (test_random(&seed) % 200 == 0)
            assert_true(sl_ledger_pack(&ledger));
    }
    assert_true(sl_ledger_close(&ledger));
    assert_int_equal(ledger.count, KEYS);

    struct sl_ledger_cursor at = sl_ledger_begin(&ledger);
    for (unsigned number = 0; number < KEYS; number++) {
        assert_true(sl_ledger_next(&at));
        assert_memory_equal(at.posting.key, posting_of(number).key, sizeof at.posting.key);
        assert_memory_equal(at.posting.sums, expected[number], sizeof at.posting.sums);
    }
    assert_false(sl_ledger_next(&at));
    sl_ledger_release(&ledger);
}

TEST(what_is_taken_back_leaves_nothing)
{
    struct sl_ledger ledger = {0};

    assert_true(SL_APPEND(ledger.loose, (struct sl_posting){{1}, {-UINT64_C(5)}}));
    assert_true(sl_ledger_pack(&ledger));
    assert_true(SL_APPEND(ledger.loose, (struct sl_posting){{1}, {5}}));
    assert_true(SL_APPEND(ledger.loose, (struct sl_posting){{2}, {0, 0, 7}}));
    assert_true(sl_ledger_close(&ledger));
    assert_int_equal(ledger.count, 1);

    struct sl_ledger_cursor at = sl_ledger_begin(&ledger);
    assert_true(sl_ledger_next(&at));
    assert_int_equal(at.posting.key[0], 2);
    sl_ledger_release(&ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(postings_add_up_in_order_however_they_are_packed),
        cmocka_unit_test(what_is_taken_back_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
