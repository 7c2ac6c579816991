#include "support/aarch32.h"

enum { VALUES = 0x4, ADDRESSES = 0x8, CYCLE_ACCURATE = 0x1000, CONTEXT_ID_16 = 0x8000 };

TEST(p_headers_list_the_oldest_atom_first)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup, BYTES(ASYNC, 0x88, 0xc4, 0x8a, 0x86),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 P_HDR : Atom P-header.; EE\n"
                   "7 P_HDR : Atom P-header.; EN\n"
                   "8 P_HDR : Atom P-header.; NE\n"
                   "9 P_HDR : Atom P-header.; EN\n");
}

TEST(cycle_accurate_p_headers_list_their_waits)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, CYCLE_ACCURATE);

    expect_packets(&setup, BYTES(ASYNC, 0xc4, 0x8a, 0xe8, 0xa4, 0x96),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 P_HDR : Atom P-header.; WEWN; Cycles=2\n"
                   "7 P_HDR : Atom P-header.; WNE; Cycles=1\n"
                   "8 P_HDR : Atom P-header.; WWWE; Cycles=3\n"
                   "9 P_HDR : Atom P-header.; WW; Cycles=2\n"
                   "10 P_HDR : Atom P-header.; N\n");
}

TEST(which_p_headers_are_reserved_depends_on_the_version)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup, BYTES(ASYNC, 0x92),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 I_RESERVED : Reserved Packet Header\n");
    setup.source.regs[SL_REG_ETMCR] = CYCLE_ACCURATE;
    expect_packets(&setup, BYTES(ASYNC, 0x80, 0x9a),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 I_RESERVED : Reserved Packet Header\n"
                   "7 I_RESERVED : Reserved Packet Header\n");
    setup.source.regs[SL_REG_ETMIDR] = 0x410cf200;
    expect_packets(&setup, BYTES(ASYNC, 0x80, 0x92),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 P_HDR : Atom P-header.; W; Cycles=1\n"
                   "7 I_RESERVED : Reserved Packet Header\n");
}

TEST(the_alternative_encoding_has_a_flag_in_its_last_byte)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup, BYTES(ASYNC, 0x91, 0x60, 0x0c),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 BRANCH_ADDRESS : Branch address.; Addr=0x????6020 (14:0) ~[0x6020];\n"
                   "8 TRIGGER : Trace Trigger Event.\n");
    setup.source.regs[SL_REG_ETMIDR] |= 1 << 20;
    expect_packets(&setup, BYTES(ASYNC, 0x91, 0x60, 0x1d),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 BRANCH_ADDRESS : Branch address.; Addr=0x????2020 (13:0) ~[0x2020]; NS; "
                   "Exception=IRQ;\n");
}

TEST(m_profile_exceptions_have_long_numbers_and_a_resume_field)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    setup.source.profile = SL_PROFILE_M;
    expect_packets(&setup, BYTES(ASYNC, 0x81, 0x80, 0x80, 0x80, 0x50, 0xa2, 0x82, 0x43),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 BRANCH_ADDRESS : Branch address.; Addr=0x00000000 ~[0x0]; ISA=Thumb2; S; "
                   "Exception=IRQ17; Resume=3; Cancel prev instr\n");
}

TEST(the_deprecated_fifth_byte_has_its_own_exception_numbers)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup, BYTES(ASYNC, 0x8d, 0x80, 0x80, 0x80, 0xc8, 0x85, 0x80, 0x80, 0x80, 0x80),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 BRANCH_ADDRESS : Branch address.; Addr=0x00000018 ~[0x18]; ISA=ARM(32); "
                   "Exception=IRQ; ; Cancel prev instr\n"
                   "11 BRANCH_ADDRESS : Branch address.; Addr=0x00000008 ~[0x8]; Exception=SVC;\n");
}

TEST(an_isync_sets_thumbee_or_jazelle_for_later_branches)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup,
                   BYTES(ASYNC, 0x08, 0x25, LE32(0x1031), 0x81, 0x80, 0x80, 0x80, 0x10, 0x08, 0x31,
                         LE32(0x1031), 0x07),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 I_SYNC : Instruction Packet synchronisation.; (Trace Enable); "
                   "Addr=0x00001030; S;  ISA=ThumbEE;\n"
                   "12 BRANCH_ADDRESS : Branch address.; Addr=0x00000000 ~[0x0];\n"
                   "17 I_SYNC : Instruction Packet synchronisation.; (Trace Enable); "
                   "Addr=0x00001031; S;  ISA=Jazelle;\n"
                   "23 BRANCH_ADDRESS : Branch address.; Addr=0x00001003 ~[0x3];\n");
}

TEST(an_isync_may_have_a_count_a_context_and_two_addresses)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, CONTEXT_ID_16);

    expect_packets(&setup,
                   BYTES(ASYNC, 0x70, 0x81, 0x01, 0x34, 0x12, 0xcb, LE32(0x1004), 0x05, 0x3c, 0x07),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 I_SYNC_CYCLE : Instruction Packet synchronisation with cycle count.; "
                   "(Restart Overflow); Addr=0x00001004; NS; Hyp; CtxtID=1234; ISA=ARM(32); "
                   "Cycles=129; Curr Instr Addr=0x00001008;\n"
                   "17 VMID : VMID change.; VMID=0x7\n");
}

TEST(a_timestamp_ends_at_its_ninth_byte_and_may_be_gray)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup,
                   BYTES(ASYNC, 0x42, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x66),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 TIMESTAMP : Timestamp Value.; TS=0x8000000000000000 (9223372036854775808)\n"
                   "16 IGNORE : Packet ignored.\n");
    setup.source.regs[SL_REG_ETMCCER] = 0;
    expect_packets(&setup, BYTES(ASYNC, 0x42, 0x80, 0x01, 0x42, 0x01),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 TIMESTAMP : Timestamp Value.; TS=0xff (255)\n"
                   "9 TIMESTAMP : Timestamp Value.; TS=0xfe (254)\n");
}

TEST(data_packets_show_their_addresses_and_values)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, VALUES | ADDRESSES);

    expect_packets(
        &setup,
        BYTES(ASYNC, 0x2a, 0x84, 0x80, 0x80, 0x80, 0x12, 0x34, 0x12, 0x22, 0x08, 0x6a, 0x7a, 0x0c,
              0x78, 0x10, 0x44, 0x99, 0x50, 0x62),
        "0 A_SYNC : Alignment Synchronisation.\n"
        "6 NORM_DATA : Data trace packet.; Addr=0x20000004 ~[0x20000004]; BE; Val=0x1234\n"
        "14 NORM_DATA : Data trace packet.; Addr=0x20000008 ~[0x8]; BE; Val=0x0\n"
        "16 VAL_NOT_TRACED : Data trace value not traced.\n"
        "17 VAL_NOT_TRACED : Data trace value not traced.; Addr=0x2000000C ~[0xC]; BE\n"
        "19 OOO_ADDR_PLC : Out of Order data address placeholder.; Addr=0x20000010 ~[0x10]; BE; "
        "OO_Tag=0x2\n"
        "21 OOO_DATA : Out of Order data value packet.; Val=0x99; OO_Tag=0x2\n"
        "23 STORE_FAIL : Data Store Failed.\n"
        "24 DATA_SUPPRESSED : Data trace suppressed.\n");
}

TEST(data_packets_follow_the_configuration)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, ADDRESSES);

    expect_packets(&setup, BYTES(ASYNC, 0x2e, 0x04, 0x50),
                   "0 A_SYNC : Alignment Synchronisation.\n"
                   "6 NORM_DATA : Data trace packet.; Addr=0x??????04 (6:0) ~[0x4]\n"
                   "8 BAD_TRACEMODE : Invalid packet type for this trace mode.[STORE_FAIL]\n");
}

TEST(an_async_may_have_any_number_of_zeros)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_ETM3, 0);

    expect_packets(&setup, BYTES(0x55, 0, ASYNC, 0, 0, ASYNC, 0x42),
                   "0 NOTSYNC : Trace Stream not synchronised\n"
                   "2 A_SYNC : Alignment Synchronisation.\n"
                   "8 A_SYNC : Alignment Synchronisation.\n"
                   "16 INCOMPLETE_EOT : Incomplete packet at end of trace data.\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_headers_list_the_oldest_atom_first),
        cmocka_unit_test(cycle_accurate_p_headers_list_their_waits),
        cmocka_unit_test(which_p_headers_are_reserved_depends_on_the_version),
        cmocka_unit_test(the_alternative_encoding_has_a_flag_in_its_last_byte),
        cmocka_unit_test(m_profile_exceptions_have_long_numbers_and_a_resume_field),
        cmocka_unit_test(the_deprecated_fifth_byte_has_its_own_exception_numbers),
        cmocka_unit_test(an_isync_sets_thumbee_or_jazelle_for_later_branches),
        cmocka_unit_test(an_isync_may_have_a_count_a_context_and_two_addresses),
        cmocka_unit_test(a_timestamp_ends_at_its_ninth_byte_and_may_be_gray),
        cmocka_unit_test(data_packets_show_their_addresses_and_values),
        cmocka_unit_test(data_packets_follow_the_configuration),
        cmocka_unit_test(an_async_may_have_any_number_of_zeros),
    };
    return cmocka_run_group_tests(tests, test_aarch32_begin, test_aarch32_end);
}
