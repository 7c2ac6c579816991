#include "support/aarch32.h"

#define START(address) ASYNC, 0x08, 0x21, LE32(address)

/* A branch to 0x1020 in A32, with an exception byte. */
#define EXCEPTION(byte) 0x91, 0x90, 0x80, 0x80, 0x48, byte

/* The data address 0x20000000 plus a value below 128, in full. */
#define RAM(low) 0x80 | (low), 0x80, 0x80, 0x80, 0x02

enum { CANCELLING_IRQ = 0x3c, DATA = 0xc, DATA_ONLY = 0x100000 };

TEST(data_belongs_to_the_latest_data_instruction)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(&setup, BYTES(START(0x1000), 0xc8, 0x26, RAM(4), 0x2a),
                    "range 1000-1004 1 E\n"
                    "range 1004-1008 1 E\n"
                    "range 1008-100c 1 N\n"
                    "transfer load instruction=0x1004 address=0x20000004 value=0x2a size=4\n");
}

TEST(a_multiple_counts_up_from_its_first_address)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(&setup, BYTES(START(0x1018), 0x84, 0x26, RAM(0), 1, 0x6a, 0x02, 0x26, 0x40, 2),
                    "range 1018-101c 1 E\n"
                    "transfer store instruction=0x1018 address=0x20000000 value=0x1 size=4\n"
                    "transfer store instruction=0x1018 address=0x20000004 size=4\n"
                    "transfer store instruction=0x1018 address=0x20000008 value=0x0 size=4\n"
                    "transfer store instruction=0x1018 address=0x20000040 value=0x2 size=4\n");
}

TEST(a_partly_known_address_is_not_shown)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(&setup, BYTES(START(0x1004), 0x84, 0x26, 0x04, 7),
                    "range 1004-1008 1 E\n"
                    "transfer load instruction=0x1004 value=0x7 size=4\n");
}

TEST(coprocessor_transfers_have_no_address_and_exclusive_stores_can_fail)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(
        &setup, BYTES(START(0x1028), 0x84, 0x06, 9, 0x84, 0x22, RAM(8), 0x50),
        "range 1028-102c 1 E\n"
        "transfer from-coprocessor instruction=0x1028 value=0x9 size=4\n"
        "range 102c-1030 1 E\n"
        "transfer failed-store instruction=0x102c address=0x20000008 value=0x0 size=4\n");
}

TEST(late_values_find_their_placeholders)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(
        &setup, BYTES(START(0x1004), 0x84, 0x74, RAM(0), 0x54, 0xc0, 0x44, 9, 0x24, 1, 0x24, 2),
        "range 1004-1008 1 E\n"
        "range 1008-100c 1 N\n"
        "transfer load instruction=0x1004 address=0x20000000 value=0x1 size=4 out_of_order\n"
        "transfer load instruction=0x1004 address=0x20000004 value=0x2 size=4 out_of_order\n");
}

TEST(a_placeholder_that_stays_open_is_shown_without_a_value)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(&setup, BYTES(START(0x1004), 0x84, 0x7c, RAM(0)),
                    "range 1004-1008 1 E\n"
                    "transfer load instruction=0x1004 address=0x20000000 size=4 out_of_order\n");
}

TEST(suppression_withdraws_the_unfinished_multiple)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(&setup, BYTES(START(0x1018), 0x84, 0x26, RAM(0), 1, 0x62),
                    "range 1018-101c 1 E\n"
                    "transfer suppressed\n");
}

TEST(a_cancel_drops_only_the_data_of_the_cancelled_instruction)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    expect_elements(&setup, BYTES(START(0x1004), 0x84, 0x26, RAM(0), 1, EXCEPTION(CANCELLING_IRQ)),
                    "exception IRQ number=14 return_address=0x1004\n"
                    "vector address=0x1020\n");
    expect_elements(&setup, BYTES(START(0x1004), 0x88, 0x26, RAM(0), 1, EXCEPTION(CANCELLING_IRQ)),
                    "range 1004-1008 1 E\n"
                    "transfer load instruction=0x1004 address=0x20000000 value=0x1 size=4\n"
                    "exception IRQ number=14 return_address=0x1008\n"
                    "vector address=0x1020\n");
}

TEST(m_profile_stacking_owns_the_transfers_that_follow_its_markers)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA);

    setup.source.profile = SL_PROFILE_M;
    expect_elements(&setup, BYTES(START(0x1031), 0x7e, 0x22, RAM(0), 0x02, 0x76, 0x22, 0x00),
                    "exception Exception entry number=0 data_marker\n"
                    "transfer store address=0x20000000 value=0x0 size=4 stacking\n"
                    "transfer store address=0x20000004 value=0x0 size=4 stacking\n"
                    "exception-return\n"
                    "transfer load address=0x20000000 value=0x0 size=4 stacking\n");
}

TEST(data_only_trace_has_no_instructions_to_pair_with)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, DATA | DATA_ONLY);

    expect_elements(&setup, BYTES(ASYNC, 0x08, 0x21, 0x26, RAM(0), 1, 0x06, 2),
                    "transfer data address=0x20000000 value=0x1\n"
                    "transfer data value=0x2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_belongs_to_the_latest_data_instruction),
        cmocka_unit_test(a_multiple_counts_up_from_its_first_address),
        cmocka_unit_test(a_partly_known_address_is_not_shown),
        cmocka_unit_test(coprocessor_transfers_have_no_address_and_exclusive_stores_can_fail),
        cmocka_unit_test(late_values_find_their_placeholders),
        cmocka_unit_test(a_placeholder_that_stays_open_is_shown_without_a_value),
        cmocka_unit_test(suppression_withdraws_the_unfinished_multiple),
        cmocka_unit_test(a_cancel_drops_only_the_data_of_the_cancelled_instruction),
        cmocka_unit_test(m_profile_stacking_owns_the_transfers_that_follow_its_markers),
        cmocka_unit_test(data_only_trace_has_no_instructions_to_pair_with),
    };
    return cmocka_run_group_tests(tests, test_aarch32_begin, test_aarch32_end);
}
