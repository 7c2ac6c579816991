/* Following the program in support/etm4.c through healthy trace. */
#include "support/etm4.h"

TEST(atoms_follow_direct_branches_and_addresses_indirect_ones)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.detail = TEST_FULL;
    expect_elements(
        &setup,
        BYTES(SYNC, TRACE_ON, A64_AT(0x1000), 0xdf /* ENEN */, ATOM_E, TO(0x100c), 0xdb /* EE */),
        "trace-on enabled\n"
        "range 1000-1008 2 E A64/4 jump conditional\n"
        "range 1000-1008 2 N A64/4 jump conditional\n"
        "range 1008-100c 1 E A64/4 call\n"
        "range 1020-1028 2 N A64/4 jump conditional\n"
        "range 1028-1030 2 E A64/4 indirect return\n"
        "range 100c-1010 1 E A64/4 isb\n"
        "range 1010-1014 1 E A64/4 jump\n");
}

TEST(blx_and_addresses_switch_between_a32_and_t32)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.detail = TEST_FULL;
    expect_elements(&setup, BYTES(SYNC, A32_AT(0x3008), ATOM_E, ATOM_E, TO(0x300c), ATOM_E, ATOM_E),
                    "range 3008-300c 1 E A32/4 call\n"
                    "range 2018-201c 2 E T32/2 indirect return\n" /* the image's last halfword */
                    "range 300c-3010 1 E A32/4 jump\n"
                    "range 3000-3008 2 E A32/4 indirect jump\n"); /* ERET */
}

TEST(recent_conditional_branches_may_fall_through)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.detail = TEST_FULL;
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1038), ATOM_N),
                    "range 1038-103c 1 N A64/4 jump conditional\n");
    expect_elements(&setup, BYTES(SYNC, T32_AT(0x200c), ATOM_E, ATOM_N, ATOM_E),
                    "range 200c-2014 2 E T32/4 jump conditional\n" /* CLRM is no branch */
                    "range 200c-2014 2 N T32/4 jump conditional\n"
                    "range 2014-2018 1 E T32/4 indirect jump\n");
}

TEST(wfi_is_a_waypoint_only_if_the_unit_says_so)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1014), ATOM_E), "range 1014-1018 1 E\n");
    setup.source.regs[SL_REG_TRCIDR2] &= 0x7fffffff;
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1014), ATOM_E), "range 1014-101c 2 E\n");
}

TEST(broadcast_addresses_change_nothing)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1008), ATOM_E, TO(0x1020), ATOM_N),
                    "range 1008-100c 1 E\n"
                    "range 1020-1028 2 N\n");
}

#define CALL_AND_RETURN A64_AT(0x1008), ATOM_E, ATOM_E, ATOM_E
#define CALL_AND_RETURN_TEXT "range 1008-100c 1 E\nrange 1020-1028 2 E\nrange 102c-1030 1 E\n"

static struct test_setup with_return_stack(void)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    setup.source.regs[SL_REG_TRCCONFIGR] |= CONFIG_RETURN_STACK;
    setup.source.regs[SL_REG_TRCIDR0] |= IDR0_Q;
    return setup;
}

TEST(the_return_stack_supplies_a_target_that_the_trace_leaves_out)
{
    struct test_setup setup = with_return_stack();

    expect_elements(&setup, BYTES(SYNC, CALL_AND_RETURN, ATOM_E),
                    CALL_AND_RETURN_TEXT "range 100c-1010 1 E\n");
    expect_elements(&setup, BYTES(SYNC, CALL_AND_RETURN, TO(0x1028), ATOM_E, ATOM_E),
                    CALL_AND_RETURN_TEXT
                    "range 1028-1030 2 E\n" /* an address leaves the stack alone */
                    "range 100c-1010 1 E\n");
}

TEST(source_addresses_and_q_pop_the_return_stack_first)
{
    struct test_setup setup = with_return_stack();

    expect_elements(&setup, BYTES(SYNC, CALL_AND_RETURN, 0xb6, IS0(0x1010), ATOM_N),
                    CALL_AND_RETURN_TEXT "range 100c-1014 2 E\n"
                                         "range 1000-1008 2 N\n");
    expect_elements(&setup, BYTES(SYNC, CALL_AND_RETURN, 0xaa, IS0(0x1008), 4, ATOM_E),
                    CALL_AND_RETURN_TEXT "unknown-path start=0x100c next=0x1008 instructions=4\n"
                                         "range 1008-100c 1 E\n");
}

TEST(trace_info_pops_the_return_stack_before_emptying_it)
{
    struct test_setup setup = with_return_stack();

    expect_elements(&setup, BYTES(SYNC, CALL_AND_RETURN, SYNC, A64_AT(0x100c), ATOM_E),
                    CALL_AND_RETURN_TEXT "range 100c-1010 1 E\n");
}

TEST(an_exception_at_a_branch_target_pops_nothing)
{
    struct test_setup setup = with_return_stack();

    expect_elements(
        &setup, BYTES(SYNC, CALL_AND_RETURN, IRQ_AT_TARGET, TO(0x1000), TO(0x102c), ATOM_E, ATOM_E),
        CALL_AND_RETURN_TEXT "exception IRQ number=14 return_address=0x1000\n"
                             "vector address=0x102c\n"
                             "range 102c-1030 1 E\n"
                             "range 100c-1010 1 E\n");
}

TEST(a_source_address_passes_branches_that_were_not_taken)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0xb6, IS0(0x1008), ATOM_N),
                    "range 1000-100c 3 E\n"
                    "range 1020-1028 2 N\n");
    setup.options.split_source_ranges = true;
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0xb6, IS0(0x1008)),
                    "range 1000-1008 2 N\n"
                    "range 1008-100c 1 E\n");
}

TEST(q_gives_a_range_only_where_the_path_is_certain)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.source.regs[SL_REG_TRCIDR0] |= IDR0_Q;
    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), 0xaa, IS0(0x1004), 1, /* one instruction on */
                          0xac, 9, TO(0x1020),                        /* nine, through branches */
                          0xaf, TO(0x1028),                           /* no count */
                          ATOM_E),
                    "range 1000-1004 1 E\n"
                    "unknown-path start=0x1004 next=0x1020 instructions=9\n"
                    "unknown-path start=0x1020 next=0x1028\n"
                    "range 1028-1030 2 E\n");
}

TEST(transactions_are_marked_and_their_ranges_kept)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup,
                    BYTES(ASYNC, 0x01, 0x01, 0x40, /* Trace Info, inside one */
                          A64_AT(0x1018), 0x0b,    /* Commit */
                          ATOM_E, 0x0a, ATOM_E,    /* Start */
                          0x06, 0x31, 0x70,        /* Fail */
                          A64_AT(0x101c), ATOM_E),
                    "transaction ongoing\n"
                    "transaction commit\n"
                    "range 1018-101c 1 E\n"
                    "transaction start\n"
                    "range 101c-1020 1 E\n"
                    "transaction fail\n"
                    "range 101c-1020 1 E\n");
}

TEST(events_and_instrumentation_keep_their_values)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    setup.source.regs[SL_REG_TRCDEVARCH] = 0x47735a13; /* 5.3 */
    expect_elements(&setup, BYTES(SYNC, 0x75, 0x09, 2, 1, 2, 3, 4, 5, 6, 7, 8),
                    "event mask=0x1\n"
                    "event mask=0x4\n"
                    "instrumentation el=2 value=0x807060504030201\n");
}

TEST(an_unknown_cycle_count_is_not_zero)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.source.regs[SL_REG_TRCCONFIGR] |= CONFIG_CYCLES;
    expect_elements(&setup,
                    BYTES(ASYNC, 0x01, 0x09, 0x01, 16, /* counting, from 16 */
                          0x12, 0x0f, 0x02, 5,         /* a timestamp without a count */
                          0x01, 0x09, 0x00, 16,        /* not counting, so there is no threshold */
                          0x12),
                    "cycles count=18\n"
                    "cycles unknown\n"
                    "cycles unknown\n"
                    "timestamp value=5\n"
                    "cycles count=2\n");
}

TEST(timestamps_wait_for_the_first_marker)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    setup.source.regs[SL_REG_TRCDEVARCH] = 0x47715a13; /* 5.1 */
    setup.source.regs[SL_REG_TRCIDR0] |= 1 << 23;
    expect_elements(&setup, BYTES(SYNC, 0x02, 1, 0x88, 0x02, 2),
                    "timestamp-marker\ntimestamp value=2\n");
}

static struct test_setup listing_contexts(void)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.options.kinds |= SL_KIND_BIT(SL_ELEMENT_CONTEXT);
    return setup;
}

TEST(ids_last_from_one_context_to_the_next)
{
    struct test_setup setup = listing_contexts();

    expect_elements(&setup,
                    BYTES(SYNC, TO(0x1000), 0x81, 0xf1, 7, 42, 0, 0, 0, ATOM_E, 0x81, 0x30, ATOM_E),
                    "context el=1 non-secure AArch64 context_id=0x2a vmid=0x7\n"
                    "range 1000-1008 2 E\n"
                    "context el=0 non-secure AArch64 context_id=0x2a vmid=0x7\n"
                    "range 1000-1008 2 E\n");
}

TEST(ids_last_from_a_cancelled_context_too)
{
    struct test_setup setup = listing_contexts();

    setup.source.regs[SL_REG_TRCIDR8] = 8;
    expect_elements(&setup,
                    BYTES(SYNC, TO(0x1000), ATOM_E, 0x81, 0xf1, 7, 42, 0, 0, 0, CANCEL(1),
                          A64_AT(0x1000), ATOM_E, COMMIT(1)),
                    "context el=1 non-secure AArch64 context_id=0x2a vmid=0x7\n"
                    "range 1000-1008 2 E\n");
}

TEST(an_unchanged_context_is_a_context_too)
{
    struct test_setup setup = listing_contexts();

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0x80, ATOM_E),
                    "context el=1 non-secure AArch64\n"
                    "context el=1 non-secure AArch64\n"
                    "range 1000-1008 2 E\n");
}

TEST(ids_do_not_outlast_a_trace_info)
{
    struct test_setup setup = listing_contexts();

    expect_elements(
        &setup,
        BYTES(SYNC, TO(0x1000), 0x81, 0xf1, 7, 42, 0, 0, 0, ATOM_E, SYNC, A64_AT(0x1000), ATOM_E),
        "context el=1 non-secure AArch64 context_id=0x2a vmid=0x7\n"
        "range 1000-1008 2 E\n"
        "context el=1 non-secure AArch64 context_id=0x0 vmid=0x0\n"
        "range 1000-1008 2 E\n");
}

TEST(trace_on_needs_a_new_address_and_context)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), ATOM_E, TRACE_ON, ATOM_E, TO(0x1020),
                          0x80 /* the same context */, ATOM_N),
                    "range 1000-1008 2 E\n"
                    "trace-on enabled\n"
                    "range 1020-1028 2 N\n");
}

TEST(a_32_bit_address_keeps_the_upper_half_of_the_last)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup, BYTES(SYNC, 0x9d, IS0(0), 5, 0, 0, 0, A64_AT(0x1000), ATOM_E),
                    "gap no-code offset=29 address=0x500001000\n");
}

TEST(an_address_may_come_before_the_context_that_makes_it_64_bit)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(
        &setup,
        BYTES(SYNC, A32_AT(0x3000), ATOM_E, 0x9d, IS0(0x1000), 5, 0, 0, 0, 0x81, 0x31, ATOM_E),
        "range 3000-3008 2 E\n"
        "gap no-code offset=32 address=0x500001000\n");
}

TEST(a_sync_may_have_extra_zeros)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(0, SYNC, A64_AT(0x1000), ATOM_E, 0, 0, 0, SYNC, A64_AT(0x1000), ATOM_N),
                    "range 1000-1008 2 E\n"
                    "range 1000-1008 2 N\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_follow_direct_branches_and_addresses_indirect_ones),
        cmocka_unit_test(blx_and_addresses_switch_between_a32_and_t32),
        cmocka_unit_test(recent_conditional_branches_may_fall_through),
        cmocka_unit_test(wfi_is_a_waypoint_only_if_the_unit_says_so),
        cmocka_unit_test(broadcast_addresses_change_nothing),
        cmocka_unit_test(the_return_stack_supplies_a_target_that_the_trace_leaves_out),
        cmocka_unit_test(source_addresses_and_q_pop_the_return_stack_first),
        cmocka_unit_test(trace_info_pops_the_return_stack_before_emptying_it),
        cmocka_unit_test(an_exception_at_a_branch_target_pops_nothing),
        cmocka_unit_test(a_source_address_passes_branches_that_were_not_taken),
        cmocka_unit_test(q_gives_a_range_only_where_the_path_is_certain),
        cmocka_unit_test(transactions_are_marked_and_their_ranges_kept),
        cmocka_unit_test(events_and_instrumentation_keep_their_values),
        cmocka_unit_test(an_unknown_cycle_count_is_not_zero),
        cmocka_unit_test(timestamps_wait_for_the_first_marker),
        cmocka_unit_test(ids_last_from_one_context_to_the_next),
        cmocka_unit_test(ids_last_from_a_cancelled_context_too),
        cmocka_unit_test(an_unchanged_context_is_a_context_too),
        cmocka_unit_test(ids_do_not_outlast_a_trace_info),
        cmocka_unit_test(trace_on_needs_a_new_address_and_context),
        cmocka_unit_test(a_32_bit_address_keeps_the_upper_half_of_the_last),
        cmocka_unit_test(an_address_may_come_before_the_context_that_makes_it_64_bit),
        cmocka_unit_test(a_sync_may_have_extra_zeros),
    };
    return cmocka_run_group_tests(tests, etm4_map_program, etm4_unmap_program);
}
