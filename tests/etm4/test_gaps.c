/* Damaged trace, and trace that contradicts the program in support/etm4.c. The first packet after
 * SYNC and an address with context is at offset 20. */
#include "support/etm4.h"

#define RESUME SYNC, A64_AT(0x1020), ATOM_N
#define RESUMED "range 1020-1028 2 N\n"

TEST(a_reserved_header_loses_trace_up_to_the_next_sync)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(
        &setup,
        BYTES(SYNC, A64_AT(0x1000), ATOM_E, 0x0b, ATOM_E, 0x08, A64_AT(0x1000), ATOM_E, RESUME),
        "range 1000-1008 2 E\n"
        "gap reserved-packet offset=21 bytes=[0b]\n" RESUMED);
}

TEST(so_does_a_malformed_packet)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0x00, 0x07, ATOM_E, RESUME),
                    "gap malformed-packet offset=20 bytes=[00 07]\n" RESUMED);
}

TEST(a_sync_is_found_even_if_a_damaged_packet_runs_into_it)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0x08, 0x9d, RESUME),
                    "gap reserved-packet offset=20 bytes=[08]\n" RESUMED);
}

TEST(the_trace_may_end_inside_a_packet)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_E, 0x9a, 0x01),
                    "range 1000-1008 2 E\n"
                    "gap cut-packet offset=21 bytes=[9a 01]\n");
}

TEST(an_exception_needs_its_address)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), IRQ, ATOM_E, RESUME),
                    "gap bad-sequence offset=22 bytes=[f7]\n" RESUMED);
}

TEST(an_overflow_is_a_gap_and_explains_the_next_trace_on)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), 0x00, 0x05, SYNC, TRACE_ON, A64_AT(0x1020), ATOM_N),
                    "gap overflow offset=20\n"
                    "trace-on after-overflow\n" RESUMED);
}

TEST(atoms_for_loads_and_stores_are_not_taken_for_branches)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.source.regs[SL_REG_TRCIDR0] |= 6;
    setup.source.regs[SL_REG_TRCCONFIGR] |= 6;
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_E),
                    "gap unsupported-trace offset=12\n");
}

TEST(each_target_without_code_is_reported_once)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1028), ATOM_E, TO(0x7000), ATOM_E, ATOM_N, ATOM_E,
                          TO(0x8000), ATOM_E, TO(0x1020), ATOM_N),
                    "range 1028-1030 2 E\n"
                    "gap no-code offset=26 address=0x7000\n"
                    "gap no-code offset=34 address=0x8000\n" RESUMED);
}

TEST(code_that_runs_out_gives_what_there_is)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1040), ATOM_E),
                    "range 1040-1044 1 E\n"
                    "gap no-code offset=20 address=0x1044\n");
}

TEST(code_serves_only_its_memory_space)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, 0x82, IS0(0x3000), 0x01 /* Secure */, ATOM_E),
                    "gap no-code offset=20 address=0x3000\n");
}

TEST(an_unconditional_branch_must_be_taken)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1010), ATOM_N, ATOM_E, TO(0x1020), ATOM_N),
                    "gap direct-not-taken offset=20 address=0x1010\n" RESUMED);
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x102c), ATOM_N, ATOM_E, TO(0x1020), ATOM_N),
                    "gap indirect-not-taken offset=20 address=0x102c\n" RESUMED);
}

TEST(an_indirect_branch_needs_a_target)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x102c), ATOM_E, ATOM_E, TO(0x1020), ATOM_N),
                    "range 102c-1030 1 E\n"
                    "gap missing-target offset=21 address=0x102c\n" RESUMED);
    setup.source.regs[SL_REG_TRCCONFIGR] |= CONFIG_RETURN_STACK;
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x102c), ATOM_E, ATOM_E, TO(0x1020), ATOM_N),
                    "range 102c-1030 1 E\n"
                    "gap return-stack offset=21 address=0x102c\n" RESUMED);
}

TEST(a_return_after_unseen_calls_is_no_contradiction)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.source.regs[SL_REG_TRCCONFIGR] |= CONFIG_RETURN_STACK;
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x7000), ATOM_E, TO(0x102c), ATOM_E, ATOM_E),
                    "gap no-code offset=20 address=0x7000\n"
                    "range 102c-1030 1 E\n"
                    "gap no-address offset=27\n");
}

TEST(an_address_must_be_where_the_code_leads)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_N, TO(0x1020), ATOM_N),
                    "range 1000-1008 2 N\n"
                    "gap wrong-address offset=21 address=0x1008\n" RESUMED);
}

TEST(only_a_speculating_unit_may_correct_a_target)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1028), ATOM_E, TO(0x1000), TO(0x1020), ATOM_N),
                    "range 1028-1030 2 E\n"
                    "gap wrong-address offset=26 address=0x1000\n" RESUMED);
    setup.source.regs[SL_REG_TRCIDR8] = 8;
    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1028), ATOM_E, TO(0x1000), TO(0x1020), ATOM_N, COMMIT(2)),
                    "range 1028-1030 2 E\n" RESUMED);
}

TEST(zeros_are_not_code)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x103c), ATOM_E, TO(0x1020), ATOM_N),
                    "gap bad-opcode offset=20 address=0x103c\n" RESUMED);
}

TEST(a_range_may_be_limited)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.options.range_limit = 2;
    expect_elements(&setup, BYTES(SYNC, T32_AT(0x2000), ATOM_E, A64_AT(0x1020), ATOM_N),
                    "gap range-limit offset=20 address=0x2000\n" RESUMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reserved_header_loses_trace_up_to_the_next_sync),
        cmocka_unit_test(so_does_a_malformed_packet),
        cmocka_unit_test(a_sync_is_found_even_if_a_damaged_packet_runs_into_it),
        cmocka_unit_test(the_trace_may_end_inside_a_packet),
        cmocka_unit_test(an_exception_needs_its_address),
        cmocka_unit_test(an_overflow_is_a_gap_and_explains_the_next_trace_on),
        cmocka_unit_test(atoms_for_loads_and_stores_are_not_taken_for_branches),
        cmocka_unit_test(each_target_without_code_is_reported_once),
        cmocka_unit_test(code_that_runs_out_gives_what_there_is),
        cmocka_unit_test(code_serves_only_its_memory_space),
        cmocka_unit_test(an_unconditional_branch_must_be_taken),
        cmocka_unit_test(an_indirect_branch_needs_a_target),
        cmocka_unit_test(a_return_after_unseen_calls_is_no_contradiction),
        cmocka_unit_test(an_address_must_be_where_the_code_leads),
        cmocka_unit_test(only_a_speculating_unit_may_correct_a_target),
        cmocka_unit_test(zeros_are_not_code),
        cmocka_unit_test(a_range_may_be_limited),
    };
    return cmocka_run_group_tests(tests, etm4_map_program, etm4_unmap_program);
}
