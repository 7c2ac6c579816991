#include "encoder/recording.h"
#include "support/decode.h"
#include "support/test.h"

#include <stdlib.h>

#define SYNC 0, 0, 0, 0, 0, 0x80
#define SAMPLE(low) 0x17, low, 0x02, 0x00, 0x08

static struct test_setup itm(bool assume_sync)
{
    struct test_setup setup = test_setup_of(SL_PROTOCOL_ITM, NULL);

    setup.options.assume_sync = assume_sync;
    return setup;
}

TEST(packets_are_listed_as_opencsd_lists_them)
{
    struct test_setup setup = itm(false);

    expect_packets(
        &setup,
        BYTES(0x41, SYNC, 0x0a, 0x34, 0x12, 0x0e, 0x0f, 0x10, 0x05, 0x21, 0x8d, 0x7f, 0x70, 0x20,
              0xd0, 0xa0, 0x64, 0x94, 0x82, 0xcf, 0xfa, 0x77, 0xb4, 0x96, 0x9a, 0x92, 0x00, 0x28,
              0x9c, 0x01, 0x03, 0x01),
        "0 ITM_NOTSYNC: ; 'ITM data stream not synchronised'\n"
        "1 ITM_ASYNC: ; 'Alignment synchronisation packet'\n"
        "7 ITM_SWIT: {src id: 0x01}  0x1234; 'Software Stimulus write packet'\n"
        "10 ITM_DWT: {desc: 0x01} [Exception Num:  0x000f(entered) ]; 'DWT hardware stimulus "
        "write'\n"
        "13 ITM_DWT: {desc: 0x00} [Event Counter: 0x21; Flags:  CPI  ---  ---  ---  ---  CYC ] ; "
        "'DWT hardware stimulus write'\n"
        "15 ITM_DWT: {desc: 0x11} [Data Trc: comp=0; Val write: 0x7f] ; 'DWT hardware stimulus "
        "write'\n"
        "17 ITM_OVERFLOW: ; 'ITM overflow packet'\n"
        "18 ITM_TS_LOCAL: 0x02 { TS Sync }; 'Local Timestamp'\n"
        "19 ITM_TS_LOCAL: 0x3220 { TS Delayed }; 'Local Timestamp'\n"
        "22 ITM_GTS_1: { TS bits [25:0], Clk change, Clk wrap} 0x02fea782; 'Global Timestamp "
        "[25:0]'\n"
        "27 ITM_GTS_2: { TS bits [47:26]} 0x00048d16; 'Global Timestamp [{63|42}:26]'\n"
        "32 ITM_EXTENSION: {stim port page} 0x02; 'Extension packet'\n"
        "33 ITM_EXTENSION: {unknown extension type, 10 bits } 0x009; 'Extension packet'\n"
        "35 ITM_INCOMPLETE_EOT: [Init type: ITM_SWIT] ; 'Incomplete packet flushed at end of "
        "trace'\n");
}

TEST(dwt_packets_are_interpreted)
{
    struct test_setup setup = itm(true);

    expect_elements(&setup,
                    BYTES(SAMPLE(0x04), 0x15, 0x00, 0x0e, 0x0f, 0x10, 0x0e, 0x35, 0x20, 0x0e, 0x00,
                          0x30, 0x05, 0x24, 0x57, 0xaa, 0xb8, 0x00, 0x08, 0x5e, 0x24, 0x00, 0x95,
                          0x07, 0xbe, 0x01, 0x02, 0x25, 0x09),
                    "itm pc-sample pc=0x8000204\n"
                    "itm sleep-sample\n"
                    "itm exception entered SysTick number=15\n"
                    "itm exception left irq=37 number=53\n"
                    "itm exception returned-to Thread number=0\n"
                    "itm counter-wrap sleep cycles\n"
                    "itm watch-pc comparator=1 pc=0x800b8aa\n"
                    "itm watch-address comparator=1 size=2 value=0x24\n"
                    "itm watch-read comparator=1 size=1 value=0x7\n"
                    "itm watch-write comparator=3 size=2 value=0x201\n"
                    "itm hardware discriminator=4 size=1 value=0x9\n");
}

TEST(pages_prescaler_and_overflow_shape_the_elements)
{
    struct test_setup setup = itm(true);

    setup.source.regs[SL_REG_ITMTCR] = 0x110;
    expect_elements(&setup, BYTES(0x28, 0x09, 0x41, 0x30, 0x30, 0x70, 0x10),
                    "itm stimulus port=65 size=1 value=0x41\n"
                    "itm local-time at=12 delta=3\n"
                    "itm local-time at=24 delta=3\n"
                    "gap overflow offset=5\n"
                    "itm local-time at=4 delta=1 after_overflow\n");
}

TEST(global_time_waits_for_its_high_part)
{
    struct test_setup setup = itm(true);

    expect_elements(&setup,
                    BYTES(0x94, 0x05, 0xb4, 0x81, 0x80, 0x80, 0x00, 0x94, 0x06, 0x94, 0x80, 0x80,
                          0x80, 0x60, 0xb4, 0x82, 0x80, 0x80, 0x00),
                    "itm global-time at=67108869\n"
                    "itm global-time at=67108870\n"
                    "itm global-time at=134217728 clock_changed\n");
}

TEST(a_bad_packet_costs_only_the_bytes_up_to_the_next_sync)
{
    struct test_setup setup = itm(false);

    expect_elements(&setup,
                    BYTES(SYNC, 0x90, 0x01, 0x41, SYNC, /* not a local timestamp */
                          0xc4, 0x81, 0x01, SYNC,       /* reserved, with a payload */
                          0x00, 0x00, 0x80, SYNC, 0xc0, 0x80, 0x80, 0x80, 0x80, SYNC, 0x01, 0x42),
                    "gap reserved-packet offset=6 bytes=[90]\n"
                    "gap reserved-packet offset=15 bytes=[c4 81 01]\n"
                    "gap malformed-packet offset=24 bytes=[00 00 80]\n"
                    "gap malformed-packet offset=33 bytes=[c0 80 80 80 80]\n"
                    "itm stimulus port=0 size=1 value=0x42\n");
}

TEST(a_sync_may_be_any_length)
{
    static const uint8_t trace[204] = {0x01, 0x41, [201] = 0x80, 0x01, 0x42};
    struct test_setup setup = itm(true);

    expect_elements(&setup, trace, sizeof trace,
                    "itm stimulus port=0 size=1 value=0x41\n"
                    "itm stimulus port=0 size=1 value=0x42\n");
}

TEST(a_stream_without_syncs_is_joined_inside_a_packet)
{
    struct test_setup setup = itm(true);

    expect_elements(&setup, BYTES(0xc0, SAMPLE(0x04), SAMPLE(0x06)),
                    "itm pc-sample pc=0x8000204\n"
                    "itm pc-sample pc=0x8000206\n");
}

TEST(without_syncs_decoding_resumes_where_all_readings_merge)
{
    struct test_setup setup = itm(true);

    expect_elements(&setup,
                    BYTES(0x01, 0x41, 0x04, 0x00, 0x08, SAMPLE(0x04), SAMPLE(0x06), SAMPLE(0x08)),
                    "itm stimulus port=0 size=1 value=0x41\n"
                    "gap reserved-packet offset=2 bytes=[04]\n"
                    "itm pc-sample pc=0x8000206\n"
                    "itm pc-sample pc=0x8000208\n");
}

static char *lines_of(const uint8_t *bytes, size_t size)
{
    struct test_setup setup = itm(true);
    struct test_outcome outcome = test_decode(&setup, bytes, size, (struct test_way){0});
    char *lines = strdup(outcome.lines.items);

    test_outcome_release(&outcome);
    return lines;
}

TEST(what_follows_a_resumption_is_never_invented)
{
    struct enc_recording recording =
        enc_record(&(struct enc_scenario){.shape = {.machine = ENC_MACHINE_M, .code_size = 4096},
                                          .options = {.protocol = SL_PROTOCOL_ITM, .size = 900}});
    uint8_t *bytes = recording.traces[0].bytes.items;
    size_t size = recording.traces[0].bytes.count;
    char *whole = lines_of(bytes, size);

    for (size_t at = 8; at < size - 200; at++) {
        memcpy(bytes + at - 3, "\x01\x41\x04", 3); /* a packet, then a reserved header */
        char *lines = lines_of(bytes + at - 3, size - at + 3);
        const char *rest = strchr(strstr(lines, "gap"), '\n') + 1;

        assert_true(strlen(rest) > 500);
        assert_string_equal(rest, whole + strlen(whole) - strlen(rest));
        free(lines);
    }
    free(whole);
    enc_recording_release(&recording);
}

TEST(noise_is_not_taken_for_packets_and_every_path_agrees)
{
    struct test_setup setup = itm(true);
    uint8_t noise[3000];

    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;

        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (uint8_t)test_random(&seed);
        char *lines = lines_of(noise, sizeof noise);
        assert_true(strlen(lines) < 4000); /* read as packets, it would be ten times that */
        free(lines);
        test_assert_ways_agree(setup, noise, sizeof noise, seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_are_listed_as_opencsd_lists_them),
        cmocka_unit_test(dwt_packets_are_interpreted),
        cmocka_unit_test(pages_prescaler_and_overflow_shape_the_elements),
        cmocka_unit_test(global_time_waits_for_its_high_part),
        cmocka_unit_test(a_bad_packet_costs_only_the_bytes_up_to_the_next_sync),
        cmocka_unit_test(a_sync_may_be_any_length),
        cmocka_unit_test(a_stream_without_syncs_is_joined_inside_a_packet),
        cmocka_unit_test(without_syncs_decoding_resumes_where_all_readings_merge),
        cmocka_unit_test(what_follows_a_resumption_is_never_invented),
        cmocka_unit_test(noise_is_not_taken_for_packets_and_every_path_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
