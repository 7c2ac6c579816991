#include "support/aarch32.h"

#define START(address) ASYNC, 0x08, 0x21, LE32(address)

/* A branch to 0x1020 in A32, with an exception byte. */
#define EXCEPTION(byte) 0x91, 0x90, 0x80, 0x80, 0x48, byte

enum { IRQ = 0x1c, CANCEL = 0x20, CYCLE_ACCURATE = 0x1000 };

TEST(every_instruction_takes_an_atom)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x1000), 0xc8, 0x8c, 0x09, 0x84),
                    "range 1000-1004 1 E\n"
                    "range 1004-1008 1 E\n"
                    "range 1008-100c 1 N\n"
                    "range 100c-1010 1 E\n"
                    "range 1020-1024 1 E\n"
                    "range 1024-1028 1 E\n"
                    "range 1010-1014 1 E\n");
}

TEST(blx_changes_the_instruction_set_for_good_but_only_if_it_executes)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x1010), 0x84, 0x84, 0xc8, 0x84),
                    "range 1010-1014 1 E\n"
                    "range 1030-1032 1 E\n"
                    "range 1032-1036 1 E\n"
                    "range 1036-1038 1 E\n"
                    "range 1038-103c 1 N\n"
                    "range 103c-103e 1 E\n");
}

TEST(a_cancel_removes_the_latest_instruction_whatever_has_followed_it)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup,
                    BYTES(START(0x1000), 0x84, 0x88, 0x42, 0x05, ASYNC, 0x08, 0x01, LE32(0x1000),
                          EXCEPTION(IRQ | CANCEL), 0x84),
                    "range 1000-1004 1 E\n"
                    "range 1004-1008 1 E\n"
                    "timestamp value=5\n"
                    "exception IRQ number=14 return_address=0x1008\n"
                    "vector address=0x1020\n"
                    "range 1020-1024 1 E\n");
}

TEST(a_path_that_is_known_by_its_bytes_can_still_be_cancelled)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup,
                    BYTES(START(0x1024), 0x84, 0x13, 0x84, 0x13, 0x84, 0x13, 0x84, 0x13,
                          EXCEPTION(IRQ | CANCEL)),
                    "range 1024-1028 1 E\n"
                    "range 1024-1028 1 E\n"
                    "range 1024-1028 1 E\n"
                    "exception IRQ number=14 return_address=0x1024\n"
                    "vector address=0x1020\n");
}

TEST(a_path_that_contradicts_the_code_does_so_every_time)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup,
                    BYTES(START(0x1024), 0x84, 0x07, 0x84, 0x13, 0x84, 0x07, 0x84, 0x13, 0x84),
                    "range 1024-1028 1 E\n"
                    "range 100c-1010 1 E\n"
                    "gap wrong-address offset=15 address=0x1020\n"
                    "range 1024-1028 1 E\n"
                    "range 100c-1010 1 E\n"
                    "gap wrong-address offset=19 address=0x1020\n"
                    "range 1024-1028 1 E\n");
}

TEST(a_second_cancel_has_nothing_to_remove)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup,
                    BYTES(START(0x1000), 0x84, EXCEPTION(IRQ | CANCEL), EXCEPTION(0x1e | CANCEL)),
                    "exception IRQ number=14 return_address=0x1000\n"
                    "vector address=0x1020\n"
                    "exception FIQ number=15 return_address=0x1020\n"
                    "vector address=0x1020\n");
}

TEST(a_cancel_reaches_back_over_a_stall_of_any_length)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, CYCLE_ACCURATE);
    const uint8_t before[] = {START(0x1000), 0x88}, after[] = {EXCEPTION(IRQ | CANCEL)};
    uint8_t trace[3000];

    memset(trace, 0xbc, sizeof trace);
    memcpy(trace, before, sizeof before);
    memcpy(trace + sizeof trace - sizeof after, after, sizeof after);
    setup.options.kinds = SL_KIND_BIT(SL_ELEMENT_EXCEPTION);

    struct test_outcome outcome = test_decode(&setup, trace, sizeof trace, (struct test_way){0});
    assert_string_equal(outcome.lines.items, "range 1000-1004 1 E\n"
                                             "exception IRQ number=14 return_address=0x1004\n");
    assert_non_null(strstr(outcome.totals.items, "\ncycles 23850\n"));
    test_outcome_release(&outcome);
}

TEST(a_cancelled_exception_return_takes_its_instruction_along)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x101c), 0x84, 0x76, 0x01, EXCEPTION(IRQ | CANCEL)),
                    "exception IRQ number=14 return_address=0x101c\n"
                    "vector address=0x1020\n");
}

TEST(on_m_profile_the_returning_instruction_has_completed)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    setup.source.profile = SL_PROFILE_M;
    expect_elements(&setup,
                    BYTES(START(0x1045), 0x84, 0x76, 0xb1, 0xa0, 0x80, 0x80, 0x50, 0x1e | CANCEL),
                    "range 1044-1046 1 E\n"
                    "exception SysTick number=15\n"
                    "vector address=0x1030\n");
    expect_elements(&setup, BYTES(START(0x1045), 0x84, 0x76, 0xb1, 0xa0, 0x80, 0x80, 0x50, 0x1e),
                    "range 1044-1046 1 E\n"
                    "exception-return\n"
                    "exception SysTick number=15 tail_chained\n"
                    "vector address=0x1030\n");
}

TEST(a_load_in_progress_counts_as_executed)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(ASYNC, 0x08, 0xa1, LE32(0x1004), 0x11, 0x84),
                    "range 1004-1008 1 E\n"
                    "range 1020-1024 1 E\n");
}

TEST(old_cores_give_wide_thumb_instructions_two_atoms)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    setup.source.regs[SL_REG_ETMIDR] &= ~(UINT32_C(1) << 18);
    expect_elements(&setup, BYTES(START(0x1031), 0x90),
                    "range 1030-1032 1 E\n"
                    "range 1032-1036 1 E\n"
                    "range 1036-1038 1 E\n");
    expect_elements(&setup, BYTES(START(0x1031), 0x88, EXCEPTION(IRQ)),
                    "range 1030-1032 1 E\n"
                    "exception IRQ number=14 return_address=0x1032\n"
                    "vector address=0x1020\n");
}

TEST(thumbee_is_followed_and_jazelle_is_a_gap)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x103f), 0x88, 0x31, 0x84, 0x08, 0x31, LE32(0x1001), 0x88),
                    "range 103e-1042 1 E\n"
                    "range 1042-1044 1 E\n"
                    "range 1030-1032 1 E\n"
                    "gap unsupported-isa offset=21 address=0x1001\n"
                    "gap no-address offset=21\n");
}

TEST(cycles_go_with_the_atom_that_follows_them)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, CYCLE_ACCURATE);

    expect_elements(&setup, BYTES(START(0x1000), 0xe8, 0xa4, 0x86, 0x04, 0x00),
                    "cycles count=3\n"
                    "range 1000-1004 1 E\n"
                    "cycles count=2\n"
                    "cycles count=1\n"
                    "range 1004-1008 1 E\n"
                    "cycles count=0\n"
                    "range 1008-100c 1 N\n"
                    "cycles unknown\n");
}

TEST(of_several_addresses_in_a_row_the_last_holds)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x1024), 0x84, 0x01, 0x11, 0x84, 0x84),
                    "range 1024-1028 1 E\n"
                    "range 1020-1024 1 E\n"
                    "range 1024-1028 1 E\n");
}

TEST(context_follows_isync_exception_bytes_and_id_packets)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0x4000);

    setup.options.kinds |= SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_TRACE_ON);
    expect_elements(
        &setup,
        BYTES(ASYNC, 0x08, 0x07, 0x41, LE32(0x1000), 0x6e, 0x08, 0x3c, 0x02, EXCEPTION(0x87), 0x20),
        "gap overflow offset=6\n"
        "trace-on after-overflow\n"
        "context secure AArch32 context_id=0x7\n"
        "context secure AArch32 context_id=0x8\n"
        "context secure AArch32 context_id=0x8 vmid=0x2\n"
        "context el=2 non-secure AArch32 context_id=0x8 vmid=0x2\n"
        "exception Hyp number=3 return_address=0x1000\n"
        "vector address=0x1020\n");
}

TEST(missing_code_and_contradictions_last_until_the_next_address)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup,
                    BYTES(START(0x2000), 0x88, 0x84, 0x87, 0x10, 0xc0, 0x13, 0x88, 0x01, 0x84),
                    "gap no-code offset=12 address=0x2000\n"
                    "gap no-address offset=12\n"
                    "gap direct-not-taken offset=16 address=0x100c\n"
                    "range 1024-1028 1 E\n"
                    "gap missing-target offset=18 address=0x1024\n"
                    "gap no-address offset=18\n"
                    "range 1000-1004 1 E\n");
}

TEST(a_bad_byte_costs_only_the_trace_to_the_next_async)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x1000), 0x84, 0x00, 0x42, 0xbc, START(0x1020), 0x84),
                    "range 1000-1004 1 E\n"
                    "gap malformed-packet offset=13 bytes=[00]\n"
                    "range 1020-1024 1 E\n");
}

TEST(an_async_whose_start_a_misread_packet_took_still_realigns)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_elements(&setup, BYTES(START(0x1000), 0x04, START(0x1020), 0x84),
                    "cycles unknown\n"
                    "gap malformed-packet offset=14 bytes=[00 00 00 00 80]\n"
                    "range 1020-1024 1 E\n");
}

TEST(sync_can_be_assumed)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    setup.options.assume_sync = true;
    expect_elements(&setup,
                    BYTES(0x84, 0x03, 0x84, 0x91, 0x90, 0x80, 0x80, 0x08, 0x84, 0x10, 0x08, 0x01,
                          LE32(0x1000), 0x84),
                    "range 1020-1024 1 E\n"
                    "gap reserved-packet offset=9 bytes=[10]\n"
                    "range 1000-1004 1 E\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_takes_an_atom),
        cmocka_unit_test(blx_changes_the_instruction_set_for_good_but_only_if_it_executes),
        cmocka_unit_test(a_cancel_removes_the_latest_instruction_whatever_has_followed_it),
        cmocka_unit_test(a_path_that_is_known_by_its_bytes_can_still_be_cancelled),
        cmocka_unit_test(a_path_that_contradicts_the_code_does_so_every_time),
        cmocka_unit_test(a_second_cancel_has_nothing_to_remove),
        cmocka_unit_test(a_cancel_reaches_back_over_a_stall_of_any_length),
        cmocka_unit_test(a_cancelled_exception_return_takes_its_instruction_along),
        cmocka_unit_test(on_m_profile_the_returning_instruction_has_completed),
        cmocka_unit_test(a_load_in_progress_counts_as_executed),
        cmocka_unit_test(old_cores_give_wide_thumb_instructions_two_atoms),
        cmocka_unit_test(thumbee_is_followed_and_jazelle_is_a_gap),
        cmocka_unit_test(cycles_go_with_the_atom_that_follows_them),
        cmocka_unit_test(of_several_addresses_in_a_row_the_last_holds),
        cmocka_unit_test(context_follows_isync_exception_bytes_and_id_packets),
        cmocka_unit_test(missing_code_and_contradictions_last_until_the_next_address),
        cmocka_unit_test(a_bad_byte_costs_only_the_trace_to_the_next_async),
        cmocka_unit_test(an_async_whose_start_a_misread_packet_took_still_realigns),
        cmocka_unit_test(sync_can_be_assumed),
    };
    return cmocka_run_group_tests(tests, test_aarch32_begin, test_aarch32_end);
}
