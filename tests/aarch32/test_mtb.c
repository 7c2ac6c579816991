#include "support/aarch32.h"

/* Bit 0 of the source marks an exception, and of the destination the start of trace. */
#define RECORD(source, destination) LE32(source), LE32(destination)

TEST(records_list_their_addresses_and_flags)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_MTB, 0);

    expect_packets(&setup,
                   BYTES(RECORD(0x103c, 0x1031), RECORD(0x1033, 0x1044), RECORD(0, 0), 0x44),
                   "0 MTB_BRANCH : Branch.; From=0x0000103c; To=0x00001030; Start\n"
                   "8 MTB_EXCEPTION : Exception or debug entry.; From=0x00001032; To=0x00001044\n"
                   "16 MTB_EMPTY : Memory that was never written.\n"
                   "24 MTB_INCOMPLETE : Incomplete record at end of trace.\n");
}

TEST(branches_on_the_way_to_the_source_were_not_taken)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_MTB, 0);

    expect_elements(&setup, BYTES(RECORD(0x2000, 0x1030), RECORD(0x103c, 0x1030)),
                    "range 1030-103c 4 N\n"
                    "range 103c-103e 1 E\n");
}

TEST(an_exception_excludes_its_source_and_returns_in_two_records)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_MTB, 0);

    expect_elements(&setup,
                    BYTES(RECORD(0x2000, 0x1030), RECORD(0x1037, 0x1044),
                          RECORD(0x1044, 0xfffffff8), RECORD(0xfffffff9, 0x1036),
                          RECORD(0x103c, 0x1030)),
                    "range 1030-1036 2 E\n"
                    "exception Exception number=0 return_address=0x1036\n"
                    "vector address=0x1044\n"
                    "range 1044-1046 1 E\n"
                    "exception-return\n"
                    "range 1036-103c 2 N\n"
                    "range 103c-103e 1 E\n");
}

TEST(nothing_is_known_before_a_start_record)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_MTB, 0);

    setup.options.kinds |= SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_TRACE_ON);
    expect_elements(&setup,
                    BYTES(RECORD(0x2000, 0x1030), RECORD(0x103c, 0x1045), RECORD(0x1044, 0x1030)),
                    "trace-on enabled\n"
                    "trace-on enabled\n"
                    "range 1044-1046 1 E\n");
}

TEST(a_record_that_contradicts_the_code_is_a_gap)
{
    struct test_setup setup = test_aarch32_setup(state, SL_PROTOCOL_MTB, 0);

    expect_elements(&setup,
                    BYTES(RECORD(0x2000, 0x1030), RECORD(0x1032, 0x1044), RECORD(0x1044, 0x1030)),
                    "gap wrong-address offset=8 address=0x1032\n"
                    "range 1044-1046 1 E\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_list_their_addresses_and_flags),
        cmocka_unit_test(branches_on_the_way_to_the_source_were_not_taken),
        cmocka_unit_test(an_exception_excludes_its_source_and_returns_in_two_records),
        cmocka_unit_test(nothing_is_known_before_a_start_record),
        cmocka_unit_test(a_record_that_contradicts_the_code_is_a_gap),
    };
    return cmocka_run_group_tests(tests, test_aarch32_begin, test_aarch32_end);
}
