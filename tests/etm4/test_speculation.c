/* Speculative trace of the program in support/etm4.c. */
#include "support/etm4.h"

static struct test_setup speculating(uint32_t depth)
{
    struct test_setup setup = etm4_setup(SL_PROTOCOL_ETE);

    setup.source.regs[SL_REG_TRCIDR0] |= IDR0_Q;
    setup.source.regs[SL_REG_TRCIDR8] = depth;
    return setup;
}

TEST(only_committed_atoms_ran)
{
    struct test_setup setup = speculating(8);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0xfd /* ENE */, COMMIT(2)),
                    "range 1000-1008 2 E\n"
                    "range 1000-1008 2 N\n");
}

TEST(passing_the_greatest_depth_commits_the_oldest)
{
    struct test_setup setup = speculating(2);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0xfd /* ENE */), "range 1000-1008 2 E\n");
}

TEST(a_cancel_drops_addresses_but_keeps_timestamps)
{
    struct test_setup setup = speculating(8);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), ATOM_E, ATOM_E, 0x02, 7, TO(0x1020), IRQ,
                          TO(0x1024), CANCEL(2), ATOM_N, COMMIT(2)),
                    "range 1000-1008 2 E\n"
                    "timestamp value=7\n"
                    "range 1000-1008 2 N\n");
}

TEST(a_mispredict_inverts_the_newest_atom)
{
    struct test_setup setup = speculating(8);

    expect_elements(
        &setup,
        BYTES(SYNC, A64_AT(0x1000), 0xdb /* EE */, TO(0x1000), MISPREDICT, ATOM_E, COMMIT(3)),
        "range 1000-1008 2 E\n"
        "range 1000-1008 2 N\n"
        "range 1008-100c 1 E\n");
}

TEST(a_cancelled_source_address_counts)
{
    struct test_setup setup = speculating(8);

    expect_elements(&setup,
                    BYTES(SYNC, A64_AT(0x1000), ATOM_E, 0xb6, IS0(0x1008), CANCEL(1), COMMIT(1)),
                    "range 1000-1008 2 E\n");
}

TEST(a_q_consumes_only_itself)
{
    struct test_setup setup = speculating(8);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), 0xaa, IS0(0x1020), 5, ATOM_N, COMMIT(2)),
                    "unknown-path start=0x1000 next=0x1020 instructions=5\n"
                    "range 1020-1028 2 N\n");
}

TEST(commits_first_resolve_what_came_before_the_sync)
{
    struct test_setup setup = speculating(8);

    expect_elements(&setup,
                    BYTES(ASYNC, 0x01, 0x04, 2, /* two are unresolved */
                          A64_AT(0x1000), 0xdb /* EE */, COMMIT(3)),
                    "range 1000-1008 2 E\n");
}

TEST(a_cycle_count_commits_and_follows_what_it_commits)
{
    struct test_setup setup = speculating(8);

    setup.source.regs[SL_REG_TRCIDR0] &= ~(UINT32_C(1) << 29);
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_N, 0x13),
                    "range 1000-1008 2 N\ncycles count=3\n");
}

TEST(after_a_discard_an_address_and_context_suffice)
{
    struct test_setup setup = speculating(8);

    expect_elements(
        &setup, BYTES(SYNC, A64_AT(0x1000), ATOM_E, 0x00, 0x03, A64_AT(0x1020), ATOM_N, COMMIT(1)),
        "gap discard offset=21\n"
        "range 1020-1028 2 N\n");
}

TEST(after_a_discard_the_context_may_be_the_same_as_before)
{
    struct test_setup setup = speculating(8);

    expect_elements(
        &setup,
        BYTES(SYNC, A64_AT(0x1000), ATOM_E, 0x00, 0x03, TO(0x1020), 0x80, ATOM_N, COMMIT(1)),
        "gap discard offset=21\n"
        "range 1020-1028 2 N\n");
}

TEST(resolving_more_than_there_is_gives_a_gap)
{
    struct test_setup setup = speculating(8);

    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_E, COMMIT(2)),
                    "range 1000-1008 2 E\n"
                    "gap bad-speculation offset=21 bytes=[2d 02]\n");
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), ATOM_E, CANCEL(2)),
                    "gap bad-speculation offset=21 bytes=[2e 02]\n");
    expect_elements(&setup, BYTES(SYNC, A64_AT(0x1000), MISPREDICT),
                    "gap bad-speculation offset=20 bytes=[30]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_committed_atoms_ran),
        cmocka_unit_test(passing_the_greatest_depth_commits_the_oldest),
        cmocka_unit_test(a_cancel_drops_addresses_but_keeps_timestamps),
        cmocka_unit_test(a_mispredict_inverts_the_newest_atom),
        cmocka_unit_test(a_cancelled_source_address_counts),
        cmocka_unit_test(a_q_consumes_only_itself),
        cmocka_unit_test(commits_first_resolve_what_came_before_the_sync),
        cmocka_unit_test(a_cycle_count_commits_and_follows_what_it_commits),
        cmocka_unit_test(after_a_discard_an_address_and_context_suffice),
        cmocka_unit_test(after_a_discard_the_context_may_be_the_same_as_before),
        cmocka_unit_test(resolving_more_than_there_is_gives_a_gap),
    };
    return cmocka_run_group_tests(tests, etm4_map_program, etm4_unmap_program);
}
