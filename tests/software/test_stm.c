#include "protocol/stm/packet.h"
#include "support/decode.h"
#include "support/test.h"

#define ASYNC "fffffffffffffffffffff0 "
#define START ASYNC "f003 "

struct trace {
    uint8_t bytes[256];
    size_t size;
};

/* Nibbles in the order they are sent. An odd number ends with a NULL packet. */
static struct trace trace_of(const char *nibbles)
{
    static const char digits[] = "0123456789abcdef";
    struct trace trace = {0};
    size_t count = 0;

    for (; *nibbles; nibbles++) {
        if (*nibbles != ' ') {
            trace.bytes[count / 2] |= (strchr(digits, *nibbles) - digits) << count % 2 * 4;
            count++;
        }
    }
    trace.size = (count + 1) / 2;
    return trace;
}

static void expect(const char *nibbles, const char *elements)
{
    struct test_setup setup = test_setup_of(SL_PROTOCOL_STM, NULL);
    struct trace trace = trace_of(nibbles);

    expect_elements(&setup, trace.bytes, trace.size, elements);
}

TEST(packets_are_listed_as_opencsd_lists_them)
{
    struct test_setup setup = test_setup_of(SL_PROTOCOL_STM, NULL);
    struct trace trace = trace_of("1 " START "141 f31234 356 8cd212 f06aa f080124f800 e0 0 fa12");

    expect_packets(&setup, trace.bytes, trace.size,
                   "0 NOTSYNC:STM not synchronised\n"
                   "0 ASYNC:Alignment synchronisation packet\n"
                   "11 VERSION:Version packet; Ver=3\n"
                   "13 M8:Set current master; Master=0x41\n"
                   "15 C16:Set current channel; Chan=0x1234\n"
                   "18 C8:Set current channel; Chan=0x1256\n"
                   "19 D8MTS:8 bit data + marker + timestamp; Data=0xcd; TS=0x0000000000000012 "
                   "~[0x12]\n"
                   "22 TRIG:Trigger packet; TrigData=0xaa\n"
                   "25 FREQ:Frequency packet; Freq=19200000Hz\n"
                   "30 FLAGTS:Flag packet + timestamp; TS=0x0000000000000012\n"
                   "31 NULL:Null packet\n"
                   "32 INCOMPLETE_EOT:Incomplete packet flushed at end of trace[D32M]\n");
}

TEST(a_packet_from_a_high_nibble_is_indexed_and_shown_as_opencsd_does)
{
    static const uint8_t bytes[SL_MAX_PACKET] = {0x5b, 0x21, 0x43};
    struct sl_stm_state stm = {.synced = true, .at_high_nibble = true};
    struct sl_parsed parsed = {.bytes = bytes};
    uint8_t listed[SL_MAX_PACKET];

    assert_true(sl_stm_parse(&stm, bytes, 3, false, &parsed));
    assert_int_equal(sl_stm_packet_of(&parsed)->value, 0x1234);
    assert_int_equal(sl_stm_index_bias(&parsed), 1);
    assert_int_equal(sl_stm_listed_bytes(&parsed, listed), 3);
    assert_memory_equal(listed, "\x50\x21\x43", 3);
}

TEST(version_selects_master_and_channel_zero)
{
    expect(START "4aa 141 305 4bb" START "4cc", "stm data master=0 channel=0 bits=8 value=0xaa\n"
                                                "stm data master=65 channel=5 bits=8 value=0xbb\n"
                                                "stm data master=0 channel=0 bits=8 value=0xcc\n");
}

TEST(errors_are_losses_and_a_global_one_forgets_the_master)
{
    expect(START "141 305 f0f301 202 c1 f203 c2 142 c3",
           "stm channel-error master=65 channel=5 bits=8 value=0x1\n"
           "gap overflow offset=16\n"
           "stm master-error master=65 channel=0 bits=8 value=0x2\n"
           "gap overflow offset=19\n"
           "stm data master=65 channel=0 bits=4 value=0x1\n"
           "stm global-error bits=8 value=0x3\n"
           "gap overflow offset=21\n"
           "stm data bits=4 value=0x2\n"
           "stm data master=66 channel=0 bits=4 value=0x3\n");
}

TEST(gray_timestamps_are_replaced_in_gray_form)
{
    expect(ASYNC "f004 f0120f f0118", "stm time master=0 channel=0 at=10\n"
                                      "stm time master=0 channel=0 at=15\n");
}

TEST(the_packets_that_opencsd_refuses_are_decoded)
{
    expect(START "f11234 156 f09000003e817 f0f00100000000",
           "stm frequency master=4694 channel=0 hz=1000 at=7\n"
           "stm frequency master=4694 channel=0 hz=4294967296\n");
    expect(ASYNC "f002 f0115 f0115", "stm time master=0 channel=0 at=5\n"
                                     "stm time master=0 channel=0 at=10\n");
    expect(ASYNC "f00b81 51234", "stm data master=0 channel=0 bits=16 value=0x4321\n");
}

TEST(a_bad_packet_costs_only_the_bytes_up_to_the_next_sync)
{
    expect(START "f02 4aa" START "ef 4aa" START "fff1 4aa" ASYNC "f006 4aa" START "4bb",
           "gap reserved-packet offset=13 bytes=[0f 42]\n"
           "gap malformed-packet offset=29 bytes=[fe]\n"
           "gap malformed-packet offset=44 bytes=[f3 ff 41]\n"
           "gap malformed-packet offset=59 bytes=[0f 60]\n"
           "stm data master=0 channel=0 bits=8 value=0xbb\n");
    expect(ASYNC "e11", "gap malformed-packet offset=11 bytes=[1e 01]\n");
}

TEST(a_sync_counts_the_nibbles_that_a_cut_packet_took)
{
    expect(START "6" START "4bb", "stm data master=0 channel=0 bits=32 value=0xffffffff\n"
                                  "stm data master=0 channel=0 bits=8 value=0xbb\n");
}

TEST(a_sync_may_be_any_length)
{
#define ONES "ffffffffffffffffffffffffffffffffffffffffffffffffff"
    expect(ONES ONES START "c1" ONES ONES START "c2",
           "stm data master=0 channel=0 bits=4 value=0x1\n"
           "stm data master=0 channel=0 bits=4 value=0x2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_are_listed_as_opencsd_lists_them),
        cmocka_unit_test(a_packet_from_a_high_nibble_is_indexed_and_shown_as_opencsd_does),
        cmocka_unit_test(version_selects_master_and_channel_zero),
        cmocka_unit_test(errors_are_losses_and_a_global_one_forgets_the_master),
        cmocka_unit_test(gray_timestamps_are_replaced_in_gray_form),
        cmocka_unit_test(the_packets_that_opencsd_refuses_are_decoded),
        cmocka_unit_test(a_bad_packet_costs_only_the_bytes_up_to_the_next_sync),
        cmocka_unit_test(a_sync_counts_the_nibbles_that_a_cut_packet_took),
        cmocka_unit_test(a_sync_may_be_any_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
