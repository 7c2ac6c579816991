/* Capturing against the model of the driver. */
#include "input/board/board.h"
#include "support/driver.h"
#include "support/test.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

static char *quick_command[] = {"true", NULL};
static struct sl_address_range two_ranges[] = {{0x1000, 0x2000}, {0x8000, 0x9000}};

static struct test_board board;
static struct sl_board_request request;
static struct sl_capture *capture;
static struct sl_error error;

static void use_board(enum sl_protocol protocol)
{
    test_board_create(&board, protocol);
    request = (struct sl_board_request){.command = quick_command, .root = board.root.text};
}

static int clean_up(void **state)
{
    (void)state;
    sl_capture_close(capture);
    capture = NULL;
    test_remove_folder(board.root.text);
    return 0;
}

/* Whatever happens, the board is as it was and no process is left. */
static enum sl_status run(void)
{
    struct test_settings before = board.settings;
    sl_capture_close(capture);
    board.steps = 0;
    memset(board.has_trace, 0, sizeof board.has_trace);

    enum sl_status status = sl_board_capture(&request, test_board_driver(&board), &capture, &error);
    if (status && strstr(error.message, "ptrace: Function not implemented"))
        skip(); /* under an emulator */
    assert_memory_equal(&board.settings, &before, sizeof before);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_true(!status == (capture != NULL));
    return status;
}

static void expect_refusal(const char *words)
{
    assert_int_not_equal(run(), SL_OK);
    if (!strstr(error.message, words))
        fail_msg("'%s' lacks '%s'", error.message, words);
}

static bool has_warning(const char *words)
{
    SL_EACH (warning, capture->warnings)
        if (strstr(*warning, words))
            return true;
    return false;
}

static void ask_for_everything(void)
{
    request.ranges.items = two_ranges;
    request.ranges.count = SL_COUNT_OF(two_ranges);
    request.buffer_size = 3 << 20;
    request.sync_period = 1024;
    request.timestamps = request.cycles = request.return_stack = true;
    board.settings.is_marked[TEST_ETF] = true;
    board.settings.units[1].mode = 0x8000010;
}

TEST(the_capture_has_the_registers_in_use_and_the_sinks_bytes)
{
    use_board(SL_PROTOCOL_ETM4);
    ask_for_everything();
    assert_int_equal(run(), SL_OK);

    assert_int_equal(capture->sources.count, 2);
    assert_int_equal(capture->sources.items[1].config.trace_id, 4);
    assert_int_equal(capture->sources.items[1].config.regs[SL_REG_TRCCONFIGR], 0x851);
    assert_true(has_warning("etm0 does not support the return stack"));
    assert_string_equal(capture->buffers.items->name, "tmc_etr0");
    assert_memory_equal(capture->buffers.items->fragments.items->data, TEST_SINK_CONTENT, 32);
    assert_true(capture->code_maps.items[0]->regions.count > 0);

    const struct test_unit *unit = &board.traced.units[1];
    assert_int_equal(board.traced.buffer_size, 3 << 20);
    assert_int_equal(unit->sync_period, 10);
    assert_int_equal(unit->mode >> 30, 1);
    assert_int_equal(unit->ranges[1].start, 0x8000);
    assert_int_equal(unit->ranges[1].end, 0x8fff);
}

TEST(a_ptm_traces_with_and_without_ranges)
{
    use_board(SL_PROTOCOL_PTM);
    request.timestamps = true;
    assert_int_equal(run(), SL_OK);
    assert_int_equal(capture->sources.items->config.protocol, SL_PROTOCOL_PTM);
    assert_int_equal(capture->sources.items->config.regs[SL_REG_ETMCR], 0x1000c000);

    request.only_program = true;
    assert_int_equal(run(), SL_OK);
    const struct sl_code *code = capture->code_maps.items[0];
    const struct sl_region *region =
        sl_code_find(code, board.traced.units->ranges->start, SL_SPACE_ANY);
    assert_non_null(region);
    assert_int_equal(region->last + 1, board.traced.units->ranges->end);
}

TEST(a_failure_at_any_step_restores_everything)
{
    use_board(SL_PROTOCOL_ETM4);
    ask_for_everything();
    assert_int_equal(run(), SL_OK);

    unsigned steps = board.steps, refusals = 0;
    board.odd_errno = EIO;
    for (board.odd_step = 1; board.odd_step <= steps; board.odd_step++) {
        if (run() == SL_OK)
            continue;
        assert_non_null(strstr(error.message, strerror(EIO)));
        refusals++;
    }
    assert_true(refusals > steps / 2);
}

TEST(an_interruption_at_any_step_restores_everything)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGQUIT};
    use_board(SL_PROTOCOL_ETM4);
    ask_for_everything();
    assert_int_equal(run(), SL_OK);

    unsigned steps = board.steps, kept = 0;
    for (board.odd_step = 1; board.odd_step <= steps; board.odd_step++) {
        board.odd_signal = signals[board.odd_step % SL_COUNT_OF(signals)];
        if (run() == SL_OK)
            kept += has_warning("interrupted");
        else
            assert_string_equal(error.message, "interrupted before the command ran");
    }
    assert_in_range(kept, 1, steps - 1);
}

TEST(a_source_in_use_is_left_alone)
{
    static const char *named[] = {"etm1"};
    use_board(SL_PROTOCOL_ETM4);
    board.settings.units[1].is_enabled = true;
    board.settings.is_marked[TEST_ETR] = true;
    expect_refusal("the sink tmc_etr0 is busy with trace from etm1");
    request.sink = "tmc_etf0";
    expect_refusal("is busy");

    request.sources.items = named;
    request.sources.count = 1;
    expect_refusal("etm1 is already in use");
    assert_int_equal(board.traced.buffer_size, 0);
}

TEST(each_obstacle_has_its_own_message)
{
    static char *absent[] = {"/nonexistent/program", NULL};
    use_board(SL_PROTOCOL_ETM4);

    board.write_errno = EACCES;
    expect_refusal("needs root");
    board.write_errno = EBUSY;
    expect_refusal("busy with perf");
    board.write_errno = 0;
    board.traces_nothing = true;
    expect_refusal("captured nothing");

    request.sink = "tpiu0";
    expect_refusal("sysfs cannot read from it");
    request.sink = "tmc_etf0";
    request.buffer_size = 4096;
    expect_refusal("the size of tmc_etf0 is fixed");
    request.sink = NULL;
    request.ranges.items = two_ranges;
    request.ranges.count = 2;
    request.only_program = true;
    expect_refusal("can filter 2 address ranges");
    request.command = absent;
    expect_refusal("/nonexistent/program: No such file");
    request.root = "/nonexistent";
    expect_refusal("modprobe");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_capture_has_the_registers_in_use_and_the_sinks_bytes,
                                  clean_up),
        cmocka_unit_test_teardown(a_ptm_traces_with_and_without_ranges, clean_up),
        cmocka_unit_test_teardown(a_failure_at_any_step_restores_everything, clean_up),
        cmocka_unit_test_teardown(an_interruption_at_any_step_restores_everything, clean_up),
        cmocka_unit_test_teardown(a_source_in_use_is_left_alone, clean_up),
        cmocka_unit_test_teardown(each_obstacle_has_its_own_message, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
