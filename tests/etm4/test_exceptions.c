/* Exceptions in the program of support/etm4.c. */
#include "support/etm4.h"

static struct test_setup m_profile(void)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    setup.source.profile = SL_PROFILE_M;
    return setup;
}

TEST(an_exception_ends_a_range_and_gives_its_vector)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), IRQ, TO(0x1004), TO(0x1030), ATOM_E,
                          EXCEPTION_RETURN, TO(0x1004), ATOM_N),
                    "range 1000-1004 1 E\n"
                    "exception IRQ number=14 return_address=0x1004\n"
                    "vector address=0x1030\n"
                    "range 1030-1038 2 E\n"
                    "exception-return\n"
                    "range 1004-1008 1 N\n");
}

TEST(the_vector_is_given_even_if_the_handler_is_not_traced)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), IRQ, TO(0x1004), 0x82, IS0(0x9480), 0x32 /* EL2 */,
                          TRACE_ON, A64_AT(0x1004), ATOM_N),
                    "range 1000-1004 1 E\n"
                    "exception IRQ number=14 return_address=0x1004\n"
                    "vector address=0x9480\n"
                    "trace-on enabled\n"
                    "range 1004-1008 1 N\n");
}

TEST(the_address_after_trace_on_is_no_vector)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETM4);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), IRQ, TO(0x1000), TRACE_ON, A64_AT(0x1000), ATOM_N),
                    "exception IRQ number=14 return_address=0x1000\n"
                    "trace-on enabled\n"
                    "range 1000-1008 2 N\n");
}

TEST(ete_finds_exception_returns_in_the_code)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1030), ATOM_E),
                    "range 1030-1038 2 E\nexception-return\n");
}

TEST(no_instructions_are_implied_while_the_address_is_unknown)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_E, TRACE_ON, IRQ, TO(0x1004)),
                    "range 1000-1008 2 E\n"
                    "trace-on enabled\n"
                    "exception IRQ number=14 return_address=0x1004\n");
    expect_elements(&setup, BYTES(SYNC, TO(0x1000), 0xb6, IS0(0x1008)), "");
}

TEST(a_reset_is_an_exception)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup, BYTES(SYNC, 0x06, 0x01, 0x70, A64_AT(0x1000), ATOM_N),
                    "exception PE Reset number=0\n"
                    "vector address=0x1000\n"
                    "range 1000-1008 2 N\n");
}

TEST(the_return_address_may_be_unknown)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), IRQ, 0x70, TO(0x1020), ATOM_N),
                    "exception IRQ number=14\n"
                    "vector address=0x1020\n"
                    "range 1020-1028 2 N\n");
}

TEST(a_return_address_inside_an_instruction_stops_the_range_there)
{
    struct test_setup setup = m_profile();

    expect_elements(&setup,
                    BYTES(SYNC, T32_AT(0x2000), IRQ, TO_T32(0x2004), TO_T32(0x2018), ATOM_E),
                    "range 2000-2006 2 E\n"
                    "exception PendSV number=14 return_address=0x2004\n"
                    "vector address=0x2018\n"
                    "range 2018-201c 2 E\n");
}

TEST(an_it_block_survives_an_exception)
{
    struct test_setup setup = m_profile();

    setup.detail = TEST_FULL;
    expect_elements(&setup,
                    BYTES(SYNC, T32_AT(0x2006), IRQ, TO_T32(0x2008), TO_T32(0x201a), ATOM_E,
                          EXCEPTION_RETURN, TO_T32(0x2008), ATOM_N),
                    "range 2006-2008 1 E T32/2\n"
                    "exception PendSV number=14 return_address=0x2008\n"
                    "vector address=0x201a\n"
                    "range 201a-201c 1 E T32/2 indirect return\n"
                    "exception-return\n"
                    "range 2008-200c 2 N T32/2 indirect return conditional\n");
}

TEST(back_to_back_exceptions_do_not_use_the_return_stack)
{
    struct test_setup setup = m_profile();

    setup.source.regs[SL_REG_TRCCONFIGR] |= CONFIG_RETURN_STACK;
    expect_elements(&setup,
                    BYTES(SYNC, T32_AT(0x2018), ATOM_E, EXCEPTION_RETURN, 0x02, 9, IRQ,
                          TO_T32(0x2002), TO_T32(0x2018), ATOM_E),
                    "range 2018-201c 2 E\n"
                    "exception-return\n"
                    "timestamp value=9\n"
                    "exception PendSV number=14 return_address=0x2002\n"
                    "vector address=0x2018\n"
                    "range 2018-201c 2 E\n");
}

TEST(an_m_profile_context_may_be_the_one_that_trace_info_sets)
{
    struct test_setup setup = m_profile();

    expect_elements(&setup, BYTES(SYNC, 0x80, TO_T32(0x2018), ATOM_E), "range 2018-201c 2 E\n");
}

TEST(a_tail_chained_exception_has_no_return_address)
{
    struct test_setup setup = m_profile();

    expect_elements(&setup,
                    BYTES(SYNC, T32_AT(0x2018), ATOM_E, EXCEPTION_RETURN, IRQ, TO_T32(0xfffffffe),
                          TO_T32(0x2018), ATOM_E),
                    "range 2018-201c 2 E\n"
                    "exception-return\n"
                    "exception PendSV number=14 tail_chained\n"
                    "vector address=0x2018\n"
                    "range 2018-201c 2 E\n");
}

TEST(an_m_profile_exception_return_takes_a_commit)
{
    struct test_setup setup = m_profile();

    setup.source.regs[SL_REG_TRCIDR8] = 4;
    expect_elements(
        &setup,
        BYTES(SYNC, T32_AT(0x2018), ATOM_E, EXCEPTION_RETURN, TO_T32(0x201a), ATOM_E, COMMIT(3)),
        "range 2018-201c 2 E\n"
        "exception-return\n"
        "range 201a-201c 1 E\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exception_ends_a_range_and_gives_its_vector),
        cmocka_unit_test(the_vector_is_given_even_if_the_handler_is_not_traced),
        cmocka_unit_test(the_address_after_trace_on_is_no_vector),
        cmocka_unit_test(ete_finds_exception_returns_in_the_code),
        cmocka_unit_test(no_instructions_are_implied_while_the_address_is_unknown),
        cmocka_unit_test(a_reset_is_an_exception),
        cmocka_unit_test(the_return_address_may_be_unknown),
        cmocka_unit_test(a_return_address_inside_an_instruction_stops_the_range_there),
        cmocka_unit_test(an_it_block_survives_an_exception),
        cmocka_unit_test(back_to_back_exceptions_do_not_use_the_return_stack),
        cmocka_unit_test(an_m_profile_context_may_be_the_one_that_trace_info_sets),
        cmocka_unit_test(a_tail_chained_exception_has_no_return_address),
        cmocka_unit_test(an_m_profile_exception_return_takes_a_commit),
    };
    return cmocka_run_group_tests(tests, etm4_map_program, etm4_unmap_program);
}
