#include "frame/port.h"
#include "support/test.h"

static void expect_run(const struct sl_frame_run *run, unsigned trace_id, unsigned index,
                       const char *data, size_t size)
{
    assert_int_equal(run->trace_id, trace_id);
    assert_int_equal(run->index, index);
    assert_int_equal(run->size, size);
    assert_memory_equal(run->data, data, size);
}

TEST(runs_are_numbered_as_opencsd_numbers_them)
{
    static const uint8_t frame[] = {0xf6, 0xf7, 0x23, 0xaa, 0x21, 0xf6, 0x21, 0xf7,
                                    0x01, 0x00, 0xfb, 0x00, 0x21, 0xf6, 0x23, 0x02};
    struct sl_frame_run runs[SL_MAX_FRAME_RUNS];
    unsigned trace_id = 0x10;

    assert_int_equal(sl_frame_split(frame, &trace_id, runs), 5);
    expect_run(&runs[0], 0x10, 0, "\xf6\xf7\xaa", 3);
    expect_run(&runs[1], 0x10, 2, "\xf6\xf7", 2);
    expect_run(&runs[2], 0x00, 8, "", 1);
    expect_run(&runs[3], 0x7d, 10, "", 1);
    expect_run(&runs[4], 0x10, 12, "\xf6", 1);
    assert_int_equal(trace_id, 0x11);
}

TEST(a_delayed_id_before_a_last_id_leaves_an_empty_run)
{
    static const uint8_t frame[16] = {[12] = 0x23, 0x55, 0x25, 0x40};
    struct sl_frame_run runs[SL_MAX_FRAME_RUNS];
    unsigned trace_id = 0x10;

    assert_int_equal(sl_frame_split(frame, &trace_id, runs), 2);
    assert_int_equal(runs[0].data[12], 0x55);
    expect_run(&runs[1], 0x11, 12, "", 0);
    assert_int_equal(trace_id, 0x12);
}

TEST(a_port_frame_knows_its_span_and_syncs)
{
    static const uint8_t data[] = {
        9,    0xff, 0xff, 0xff, 0x7f, 0xff, 0xff, 0xff, 0x7f, /* noise, two FSYNCs */
        0xff, 0x7f, 0x21, 1,    0xff, 0x7f,                   /* HSYNCs around the first pair */
        2,    3,    4,    5,    6,    7,    8,    9,    10,   11, 12, 13, 14, 0, 0x21,
    };
    struct sl_port port = {0};
    size_t used;

    assert_int_equal(sl_port_next(&port, data, sizeof data, 100, &used), SL_PORT_FRAME);
    assert_int_equal(used, sizeof data - 1);
    assert_int_equal(port.frame.start, 101);
    assert_int_equal(port.frame.base, 109);
    assert_int_equal(port.frame.fsyncs, 2);
    assert_int_equal(port.frame.hsyncs, 2);
    assert_int_equal(port.frame.bytes[2], 2);
    assert_int_equal(port.frame.offsets[2], 115);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_are_numbered_as_opencsd_numbers_them),
        cmocka_unit_test(a_delayed_id_before_a_last_id_leaves_an_empty_run),
        cmocka_unit_test(a_port_frame_knows_its_span_and_syncs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
