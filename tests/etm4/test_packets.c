/* Every kind of ETMv4 and ETE packet, as text. */
#include "support/etm4.h"

#define ASYNC_TEXT "0 I_ASYNC : Alignment Synchronisation.\n"
#define SYNC_TEXT                                                                                  \
    ASYNC_TEXT "12 I_TRACE_INFO : Trace Info.; INFO=0x0 { CC.0 }; Decoder Sync point TINFO\n"
#define ETE_SYNC_TEXT                                                                              \
    ASYNC_TEXT                                                                                     \
    "12 I_TRACE_INFO : Trace Info.; INFO=0x0 { CC.0, TSTATE.0 }; Decoder Sync point TINFO\n"

static struct test_setup etm4(void)
{
    return test_setup_of(SL_PROTOCOL_ETM4, NULL);
}

static struct test_setup ete(void)
{
    return test_setup_of(SL_PROTOCOL_ETE, NULL);
}

TEST(atoms_are_listed_oldest_first)
{
    struct test_setup setup = etm4();

    expect_packets(
        &setup,
        BYTES(ASYNC, 0xf6, 0xd9, 0xfb, 0xdc, 0xdd, 0xde, 0xdf, 0xd5, 0xd6, 0xd7, 0xf5, 0xc0, 0xf4),
        ASYNC_TEXT "12 I_ATOM_F1 : Atom format 1.; N\n"
                   "13 I_ATOM_F2 : Atom format 2.; EN\n"
                   "14 I_ATOM_F3 : Atom format 3.; EEN\n"
                   "15 I_ATOM_F4 : Atom format 4.; NEEE\n"
                   "16 I_ATOM_F4 : Atom format 4.; NNNN\n"
                   "17 I_ATOM_F4 : Atom format 4.; NENE\n"
                   "18 I_ATOM_F4 : Atom format 4.; ENEN\n"
                   "19 I_ATOM_F5 : Atom format 5.; NNNNN\n"
                   "20 I_ATOM_F5 : Atom format 5.; NENEN\n"
                   "21 I_ATOM_F5 : Atom format 5.; ENENE\n"
                   "22 I_ATOM_F5 : Atom format 5.; NEEEE\n"
                   "23 I_ATOM_F6 : Atom format 6.; EEEE\n"
                   "24 I_ATOM_F6 : Atom format 6.; EEEEEEEEEEEEEEEEEEEEEEEN\n");
}

TEST(addresses_take_their_upper_bits_from_the_last)
{
    struct test_setup setup = etm4();

    expect_packets(&setup,
                   BYTES(SYNC, 0x9d, IS0(0x12345678), 0, 0, 0, 0, /* 64-bit */
                         0x95, 0x01,                              /* short */
                         0x95, 0x81, 0xff,                        /* short, two bytes */
                         0x96, 0x81, 0x02,                        /* the same for T32 */
                         0x9a, IS0(0x1000),                       /* 32-bit */
                         0x9b, IS1(0x2002),                       /* T32 */
                         0x9e, IS1(0x2004), 1, 2, 3, 4),
                   SYNC_TEXT
                   "14 I_ADDR_L_64IS0 : Address, Long, 64 bit, IS0.; Addr=0x0000000012345678;\n"
                   "23 I_ADDR_S_IS0 : Address, Short, IS0.; Addr=0x0000000012345604 ~[0x4]\n"
                   "25 I_ADDR_S_IS0 : Address, Short, IS0.; Addr=0x000000001235FE04 ~[0x1FE04]\n"
                   "28 I_ADDR_S_IS1 : Address, Short, IS1.; Addr=0x0000000012350202 ~[0x202]\n"
                   "31 I_ADDR_L_32IS0 : Address, Long, 32 bit, IS0.; Addr=0x0000000000001000;\n"
                   "36 I_ADDR_L_32IS1 : Address, Long, 32 bit, IS1.; Addr=0x0000000000002002;\n"
                   "41 I_ADDR_L_64IS1 : Address, Long, 64 bit, IS1.; Addr=0x0403020100002004;\n");
}

TEST(an_exact_match_becomes_the_newest_address)
{
    struct test_setup setup = etm4();

    expect_packets(&setup, BYTES(SYNC, TO(0x510000), TO(0x620000), 0x91, 0x95, 0x02, 0x92),
                   SYNC_TEXT
                   "14 I_ADDR_L_32IS0 : Address, Long, 32 bit, IS0.; Addr=0x0000000000510000;\n"
                   "19 I_ADDR_L_32IS0 : Address, Long, 32 bit, IS0.; Addr=0x0000000000620000;\n"
                   "24 I_ADDR_MATCH : Exact Address Match., [1]; Addr=0x0000000000510000;\n"
                   "25 I_ADDR_S_IS0 : Address, Short, IS0.; Addr=0x0000000000510008 ~[0x8]\n"
                   "27 I_ADDR_MATCH : Exact Address Match., [2]; Addr=0x0000000000620000;\n");
}

TEST(contexts_carry_ids_in_the_configured_sizes)
{
    struct test_setup setup = etm4();

    expect_packets(
        &setup,
        BYTES(SYNC, 0x81, 0xf2, 7, 0x44, 0x33, 0x22, 0x11, /* both IDs */
              0x80,                                        /* the same again */
              0x82, IS0(0x1000), 0x03,                     /* Secure */
              0x83, IS1(0x1002), 0x28,                     /* Realm */
              0x85, IS0(0x1000), 1, 0, 0, 0, 0x1b,         /* Root */
              0x86, IS1(0x1002), 0, 0, 0, 0, 0x20),
        SYNC_TEXT
        "14 I_CTXT : Context Packet.; Ctxt: AArch64,EL2, NS; CID=0x11223344; VMID=0x0007;\n"
        "21 I_CTXT : Context Packet.; Ctxt: Same\n"
        "22 I_ADDR_CTXT_L_32IS0 : Address & Context, Long, 32 bit, IS0.; Addr=0x0000000000001000; "
        "Ctxt: AArch32, EL3, S;\n"
        "28 I_ADDR_CTXT_L_32IS1 : Address & Context, Long, 32 bit, IS1.; Addr=0x0000000000001002; "
        "Ctxt: AArch32, EL0, Realm;\n"
        "34 I_ADDR_CTXT_L_64IS0 : Address & Context, Long, 64 bit, IS0.; Addr=0x0000000100001000; "
        "Ctxt: AArch64,EL3, Root;\n"
        "44 I_ADDR_CTXT_L_64IS1 : Address & Context, Long, 64 bit, IS1.; Addr=0x0000000000001002; "
        "Ctxt: AArch32, EL0, NS;\n");
}

TEST(timestamps_replace_the_low_bits_of_the_last)
{
    struct test_setup setup = etm4();

    expect_packets(
        &setup,
        BYTES(ASYNC, 0x02, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x81, /* all 64 bits */
              0x03, 0x05, 0x81, 0x01), /* with a cycle count */
        ASYNC_TEXT "12 I_TIMESTAMP : Timestamp.; Updated val = 0x81ffffffffffffff\n"
                   "22 I_TIMESTAMP : Timestamp.; Updated val = 0x81ffffffffffff85; CC=0x81\n");
}

TEST(cycle_counts_add_the_threshold_and_may_commit)
{
    struct test_setup setup = etm4();

    setup.source.regs[SL_REG_TRCIDR0] &= ~(UINT32_C(1) << 29);
    setup.source.regs[SL_REG_TRCIDR8] = 20;
    expect_packets(&setup,
                   BYTES(ASYNC, 0x01, 0x0d, 0x01, 0x03,
                         0x10, /* Trace Info: counting, depth 3, threshold 16 */
                         0x0e, 0x02, 0x80, 0x01, 0x0f, 0x00, 0x0c, 0x35, 0x0d, 0xe5, 0x1e),
                   ASYNC_TEXT "12 I_TRACE_INFO : Trace Info.; INFO=0x1 { CC.1 }; "
                              "CC_THRESHOLD=0x10; INIT SPEC DEPTH=3; Decoder Sync point TINFO\n"
                              "17 I_CCNT_F1 : Cycle Count format 1.; Count=0x90; Commit(2)\n"
                              "21 I_CCNT_F1 : Cycle Count format 1.; Count=0x0; Commit(0)\n"
                              "23 I_CCNT_F2 : Cycle Count format 2.; Count=0x15; Commit(4)\n"
                              "25 I_CCNT_F2 : Cycle Count format 2.; Count=0x15; Commit(19)\n"
                              "27 I_CCNT_F3 : Cycle Count format 3.; Count=0x12; Commit(4)\n");
}

TEST(speculation_packets)
{
    struct test_setup setup = etm4();

    expect_packets(&setup,
                   BYTES(ASYNC, 0x2d, 0x81, 0x01, 0x2e, 2, 0x2f, 3, 0x30, 0x32, 0x37, 0x3f, 0x00,
                         0x03, 0x00, 0x05),
                   ASYNC_TEXT
                   "12 I_COMMIT : Commit; Commit(129)\n"
                   "15 I_CANCEL_F1 : Cancel Format 1.; Cancel(2)\n"
                   "17 I_CANCEL_F1_MISPRED : Cancel Format 1 + Mispredict.; Cancel(3), Mispredict\n"
                   "19 I_MISPREDICT : Mispredict.; Mispredict\n"
                   "20 I_MISPREDICT : Mispredict.; Atom: EE, Mispredict\n"
                   "21 I_CANCEL_F2 : Cancel Format 2.; Atom: N, Cancel(1), Mispredict\n"
                   "22 I_CANCEL_F3 : Cancel Format 3.; Atom: E, Cancel(5), Mispredict\n"
                   "23 I_DISCARD : Discard.\n"
                   "25 I_OVERFLOW : Overflow.\n");
}

TEST(exceptions_are_named_by_profile)
{
    struct test_setup setup = etm4();

    expect_packets(&setup, BYTES(ASYNC, IRQ, IRQ_AT_TARGET, EXCEPTION_RETURN, TRACE_ON, 0x75),
                   ASYNC_TEXT "12 I_EXCEPT : Exception.;  IRQ; Ret Addr Follows;\n"
                              "14 I_EXCEPT : Exception.;  IRQ; Ret Addr Follows, Match Prev;\n"
                              "16 I_EXCEPT_RTN : Exception Return.\n"
                              "17 I_TRACE_ON : Trace On.\n"
                              "18 I_EVENT : Trace Event.\n");
    setup.source.profile = SL_PROFILE_M;
    setup.source.regs[SL_REG_TRCIDR1] = 0x4100f430;
    expect_packets(&setup, BYTES(ASYNC, IRQ, 0x06, 0x95, 0x30, 0x05, 0x70),
                   ASYNC_TEXT "12 I_EXCEPT : Exception.;  PendSV; Ret Addr Follows;\n"
                              "14 I_EXCEPT : Exception.;  IRQ10; Fault Pending; Ret Addr Follows;\n"
                              "17 I_FUNC_RET : V8M - function return.\n"
                              "18 I_IGNORE : Ignore.\n");
}

TEST(q_packets)
{
    struct test_setup setup = etm4();

    setup.source.regs[SL_REG_TRCIDR0] |= IDR0_Q;
    expect_packets(&setup, BYTES(SYNC, 0xaa, IS0(0x1000), 3, 0xa5, 0x02, 4, 0xa1, 5, 0xac, 6, 0xaf),
                   SYNC_TEXT
                   "14 I_Q : Q Packet.; Count(3); Addr=0x0000000000001000 ~[0x1000]\n"
                   "20 I_Q : Q Packet.; Count(4); Addr=0x0000000000001008 ~[0x8]\n"
                   "23 I_Q : Q Packet.; Count(5); [1]; Addr=0x0000000000001000 ~[0x1000]\n"
                   "25 I_Q : Q Packet.; Count(6)\n"
                   "27 I_Q : Q Packet.; Count(Unknown)\n");
}

TEST(source_addresses)
{
    struct test_setup setup = ete();

    expect_packets(
        &setup,
        BYTES(SYNC, 0xb6, IS0(0x1000), 0xb4, 0x02, 0xb1, 0xb7, IS1(0x2002), 0xb5, 0x02, 0xb8,
              IS0(0x1000), 1, 0, 0, 0, 0xb9, IS1(0x2002), 0, 0, 0, 0),
        ETE_SYNC_TEXT
        "14 I_SCR_ADDR_L_32IS0 : Source Address, Long, 32 bit, IS0.; Addr=0x0000000000001000;\n"
        "19 I_SRC_ADDR_S_IS0 : Source Address, Short, IS0.; Addr=0x0000000000001008 ~[0x8]\n"
        "21 I_SRC_ADDR_MATCH : Exact Source Address Match., [1]; Addr=0x0000000000001000;\n"
        "22 I_SRC_ADDR_L_32IS1 : Source Address, Long, 32 bit, IS1.; Addr=0x0000000000002002;\n"
        "27 I_SRC_ADDR_S_IS1 : Source Address, Short, IS1.; Addr=0x0000000000002004 ~[0x4]\n"
        "29 I_SRC_ADDR_L_64IS0 : Source Address, Long, 64 bit, IS0.; Addr=0x0000000100001000;\n"
        "38 I_SRC_ADDR_L_64IS1 : Source Address, Long, 64 bit, IS1.; Addr=0x0000000000002002;\n");
}

TEST(packets_that_only_ete_has)
{
    struct test_setup setup = ete();

    setup.source.regs[SL_REG_TRCDEVARCH] = 0x47735a13; /* 5.3 */
    expect_packets(&setup,
                   BYTES(ASYNC, 0x0a, 0x0b, 0x88, 0x09, 1, 0xef, 0xbe, 0, 0, 0, 0, 0, 0, 0x06, 0x31,
                         0x70, 0x06, 0x01, 0x70),
                   ASYNC_TEXT "12 I_TRANS_ST : Transaction Start.\n"
                              "13 I_TRANS_COMMIT : Transaction Commit.\n"
                              "14 I_TS_MARKER : Timestamp Marker\n"
                              "15 I_ITE : Instrumentation; EL1; Payload=0xbeef\n"
                              "25 I_TRANS_FAIL : Transaction Fail.\n"
                              "28 I_PE_RESET : PE Reset.\n");
}

TEST(conditional_and_data_markers_are_listed)
{
    struct test_setup setup = etm4();

    setup.source.regs[SL_REG_TRCIDR0] |= 0x5e;
    setup.source.regs[SL_REG_TRCCONFIGR] |= 0x10702;
    expect_packets(&setup,
                   BYTES(ASYNC, 0x6c, 0x81, 0x01, 0x40, 0x6d, 0x05, 0x68, 0x81, 0x01, 0x11, 0x6e,
                         0x11, 0x48, 0x50, 0x01, 0x44, 0x43, 0x21, 0x29),
                   ASYNC_TEXT "12 I_COND_I_F1 : Conditional Instruction, format 1.\n"
                              "15 I_COND_I_F2 : Conditional Instruction, format 2.\n"
                              "16 I_COND_I_F3 : Conditional Instruction, format 3.\n"
                              "18 I_COND_RES_F1 : Conditional Result, format 1.\n"
                              "22 I_COND_RES_F1 : Conditional Result, format 1.\n"
                              "24 I_COND_RES_F2 : Conditional Result, format 2.\n"
                              "25 I_COND_RES_F3 : Conditional Result, format 3.\n"
                              "27 I_COND_RES_F4 : Conditional Result, format 4.\n"
                              "28 I_COND_FLUSH : Conditional Flush.\n"
                              "29 I_NUM_DS_MKR : Data Synchronisation Marker - Numbered.\n"
                              "30 I_UNNUM_DS_MKR : Data Synchronisation Marker - Unnumbered.\n");
}

TEST(damage_is_listed_as_what_it_is)
{
    struct test_setup setup = etm4();

    expect_packets(&setup,
                   BYTES(0x12, 0x34, ASYNC, 0x0b, 0x43, 0x00, 0x07, 0, 0, 0, 0x80, 0x9a, 0x00),
                   "0 I_NOT_SYNC : I Stream not synchronised\n"
                   "2 I_ASYNC : Alignment Synchronisation.\n"
                   "14 I_RESERVED : Reserved Packet Header\n"
                   "15 I_RESERVED_CFG : Reserved header for current configuration.[I_COND_FLUSH]\n"
                   "16 I_BAD_SEQUENCE : Invalid Sequence in packet.[I_EXTENSION]\n"
                   "18 I_BAD_SEQUENCE : Invalid Sequence in packet.[I_ASYNC]\n"
                   "22 I_INCOMPLETE_EOT : Incomplete packet at end of trace.[I_ADDR_L_32IS0]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_are_listed_oldest_first),
        cmocka_unit_test(addresses_take_their_upper_bits_from_the_last),
        cmocka_unit_test(an_exact_match_becomes_the_newest_address),
        cmocka_unit_test(contexts_carry_ids_in_the_configured_sizes),
        cmocka_unit_test(timestamps_replace_the_low_bits_of_the_last),
        cmocka_unit_test(cycle_counts_add_the_threshold_and_may_commit),
        cmocka_unit_test(speculation_packets),
        cmocka_unit_test(exceptions_are_named_by_profile),
        cmocka_unit_test(q_packets),
        cmocka_unit_test(source_addresses),
        cmocka_unit_test(packets_that_only_ete_has),
        cmocka_unit_test(conditional_and_data_markers_are_listed),
        cmocka_unit_test(damage_is_listed_as_what_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
