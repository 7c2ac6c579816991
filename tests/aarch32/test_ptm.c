#include "support/aarch32.h"

#define START(address) ASYNC, 0x08, LE32(address), 0x21

enum { CYCLE_ACCURATE = 0x1000, CONTEXT_ID_32 = 0xc000, RETURN_STACK = 0x20000000 };

TEST(atoms_list_the_highest_bit_first)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_packets(&setup, BYTES(ASYNC, 0x86, 0x8c, 0x92, 0xa6, 0xe0, 0x82),
                   "0 ASYNC : Alignment Synchronisation Packet;\n"
                   "6 ATOM : Atom packet; N;\n"
                   "7 ATOM : Atom packet; NE;\n"
                   "8 ATOM : Atom packet; EEN;\n"
                   "9 ATOM : Atom packet; EENN;\n"
                   "10 ATOM : Atom packet; NEEEE;\n"
                   "11 RESERVED : Reserved Packet Header;\n");
}

TEST(cycle_accurate_packets_carry_counts)
{
    struct test_setup setup =
        test_aarch32_setup(state, SL_PROTOCOL_PTM, CYCLE_ACCURATE | CONTEXT_ID_32);

    expect_packets(&setup,
                   BYTES(START(0x1000), 0x74, 0x04, LE32(0x1234), 0xfe, 0xff, 0xff, 0xff, 0x3f,
                         0x8d, 0x80, 0xfe, 0xff, 0x4f, 0x1d, 0x3c, 0x42, 0x05, 0x00),
                   "0 ASYNC : Alignment Synchronisation Packet;\n"
                   "6 ISYNC : Instruction Synchronisation packet; (Trace Enable); Addr=0x00001000; "
                   "S;  CtxtID=00001234; ISA=ARM(32); Cycles=77;\n"
                   "18 ATOM : Atom packet; N; Cycles=2147483647;\n"
                   "23 BRANCH_ADDRESS : Branch address packet; Addr=0xFFFF0018 ~[0xFFFF0018]; NS; "
                   "Excep=IRQ [0e]; Cycles=15;\n"
                   "30 TIMESTAMP : Timestamp packet; TS=0x0000000000000005 ~[0x5](5); Cycles=0;\n");
}

TEST(a_waypoint_update_is_no_base_for_later_addresses)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_packets(&setup, BYTES(START(0x1000), 0x72, 0x83, 0x20, 0x05),
                   "0 ASYNC : Alignment Synchronisation Packet;\n"
                   "6 ISYNC : Instruction Synchronisation packet; (Trace Enable); Addr=0x00001000; "
                   "S;  ISA=ARM(32);\n"
                   "12 WP_UPDATE : Waypoint update packet; Addr=0x00002004 ~[0x2004];\n"
                   "15 BRANCH_ADDRESS : Branch address packet; Addr=0x00001008 ~[0x8];\n");
}

TEST(thumbee_lasts_from_an_isync_to_later_branches)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_packets(&setup, BYTES(ASYNC, 0x08, LE32(0x1031), 0x25, 0x81, 0x80, 0x80, 0x80, 0x10),
                   "0 ASYNC : Alignment Synchronisation Packet;\n"
                   "6 ISYNC : Instruction Synchronisation packet; (Trace Enable); Addr=0x00001030; "
                   "S;  ISA=ThumbEE;\n"
                   "12 BRANCH_ADDRESS : Branch address packet; Addr=0x00000000 ~[0x0];\n");
}

TEST(pft_1_0_timestamps_are_gray)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    setup.source.regs[SL_REG_ETMIDR] = 0x411cf301;
    expect_elements(&setup, BYTES(START(0x1000), 0x42, 0x80, 0x01, 0x42, 0x01),
                    "timestamp value=255\n"
                    "timestamp value=254\n");
}

TEST(a_loop_of_atoms_yields_every_instruction)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1000), 0x92),
                    "range 1000-100c 3 E\n"
                    "range 1000-100c 3 E\n"
                    "range 1000-100c 3 N\n");
}

TEST(a_branch_implies_an_atom)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1020), 0x09, 0x84),
                    "range 1020-1028 2 E\n"
                    "range 1010-1014 1 E\n");
}

TEST(the_return_stack_gives_address_and_instruction_set)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, RETURN_STACK);

    expect_elements(&setup, BYTES(START(0x100c), 0xc0, 0x84),
                    "range 100c-1010 1 E\n"
                    "range 1020-1028 2 E\n"
                    "range 1010-1014 1 E\n"
                    "range 1030-103c 4 E\n"
                    "range 1020-1028 2 E\n"
                    "range 103c-103e 1 E\n");
}

TEST(an_empty_return_stack_is_a_gap)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, RETURN_STACK);

    expect_elements(&setup, BYTES(START(0x1020), 0x84, 0x01, 0x84),
                    "range 1020-1028 2 E\n"
                    "gap return-stack offset=12 address=0x1024\n"
                    "range 1000-100c 3 E\n");
}

TEST(blx_that_fails_its_condition_stays_in_thumb)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1031), 0x8c),
                    "range 1030-103c 4 N\n"
                    "range 103c-103e 1 E\n");
}

TEST(a_waypoint_update_may_name_either_halfword)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1031), 0x72, 0x33, 0xc5, 0x60, 0x1c, 0x09),
                    "range 1030-1036 2 E\n"
                    "exception IRQ number=14 return_address=0x1036\n"
                    "vector address=0x1044\n"
                    "range 1044-1046 1 E\n");
    expect_elements(&setup, BYTES(START(0x1031), 0x72, 0x35, 0xc5, 0x60, 0x1c, 0x09),
                    "range 1030-1036 2 E\n"
                    "exception IRQ number=14 return_address=0x1036\n"
                    "vector address=0x1044\n"
                    "range 1044-1046 1 E\n");
}

TEST(exception_number_0_is_a_branch_that_changes_state)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    setup.options.kinds |= SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_TRACE_ON);
    expect_elements(&setup, BYTES(START(0x1020), 0x81, 0x50, 0x81, 0x20, 0x84),
                    "trace-on enabled\n"
                    "context secure AArch32\n"
                    "range 1020-1028 2 E\n"
                    "context el=2 non-secure AArch32\n"
                    "range 1000-100c 3 E\n");
}

TEST(an_isync_that_changes_only_security_is_a_new_context)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    setup.options.kinds |= SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_TRACE_ON);
    expect_elements(&setup,
                    BYTES(START(0x1000), 0x08, LE32(0x1000), 0x01, 0x08, LE32(0x1000), 0x29),
                    "trace-on enabled\n"
                    "context secure AArch32\n"
                    "trace-on enabled\n"
                    "context non-secure AArch32\n");
}

TEST(a_periodic_isync_checks_the_address)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1000), 0x84, 0x08, LE32(0x1020), 0x01, 0x84),
                    "range 1000-100c 3 E\n"
                    "gap wrong-address offset=13 address=0x1000\n"
                    "range 1020-1028 2 E\n");
}

TEST(a_long_async_is_no_error)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1000), LE32(0), LE32(0), LE32(0), LE32(0), ASYNC, 0x84),
                    "range 1000-100c 3 E\n");
}

TEST(a_bad_byte_costs_only_the_trace_to_the_next_async)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    expect_elements(&setup, BYTES(START(0x1000), 0x10, 0x84, 0x08, START(0x1020), 0x84),
                    "gap reserved-packet offset=12 bytes=[10]\n"
                    "range 1020-1028 2 E\n");
}

TEST(sync_can_be_assumed)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_PTM, 0);

    setup.options.assume_sync = true;
    expect_elements(&setup, BYTES(0x84, 0x03, 0x91, 0x90, 0x80, 0x80, 0x08, 0x84),
                    "range 1020-1028 2 E\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_list_the_highest_bit_first),
        cmocka_unit_test(cycle_accurate_packets_carry_counts),
        cmocka_unit_test(a_waypoint_update_is_no_base_for_later_addresses),
        cmocka_unit_test(thumbee_lasts_from_an_isync_to_later_branches),
        cmocka_unit_test(pft_1_0_timestamps_are_gray),
        cmocka_unit_test(a_loop_of_atoms_yields_every_instruction),
        cmocka_unit_test(a_branch_implies_an_atom),
        cmocka_unit_test(the_return_stack_gives_address_and_instruction_set),
        cmocka_unit_test(an_empty_return_stack_is_a_gap),
        cmocka_unit_test(blx_that_fails_its_condition_stays_in_thumb),
        cmocka_unit_test(a_waypoint_update_may_name_either_halfword),
        cmocka_unit_test(exception_number_0_is_a_branch_that_changes_state),
        cmocka_unit_test(an_isync_that_changes_only_security_is_a_new_context),
        cmocka_unit_test(a_periodic_isync_checks_the_address),
        cmocka_unit_test(a_long_async_is_no_error),
        cmocka_unit_test(a_bad_byte_costs_only_the_trace_to_the_next_async),
        cmocka_unit_test(sync_can_be_assumed),
    };
    return cmocka_run_group_tests(tests, test_aarch32_begin, test_aarch32_end);
}
