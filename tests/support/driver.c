#include "support/driver.h"

#include "support/test.h"
#include "util/string.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char TEST_SINK_CONTENT[] = "two frames of trace, or as good.";

static const char *const SINKS[TEST_SINKS] = {"tmc_etf0", "tmc_etr0", "tpiu0"};

static struct test_text device_path(const struct test_board *board, const char *device,
                                    const char *file)
{
    return test_format("%s/sys/bus/coresight/devices/%s/%s", board->root.text, device, file);
}

static void connect_devices(const struct test_board *board, const char *from, int port,
                            const char *to)
{
    struct test_text link = device_path(board, from, test_format("connections/out:%d", port).text);
    test_make_parents(link.text);
    assert_int_equal(symlink(test_format("../../%s", to).text, link.text), 0);
}

void test_board_create(struct test_board *board, enum sl_protocol protocol)
{
    *board = (struct test_board){
        .root = test_new_folder(), .protocol = protocol, .settings.buffer_size = 1 << 20};
    for (int cpu = 0; cpu < TEST_UNITS; cpu++) {
        struct test_text name = test_format("etm%d", cpu);
        const char *telltale = protocol == SL_PROTOCOL_PTM ? "mgmt/etmcr" : "trcidr/trcidr1";
        test_write_file(device_path(board, name.text, telltale).text, "");
        test_write_file(device_path(board, name.text, "enable_source").text, "");
        test_write_file(device_path(board, name.text, "cpu").text, "");
        connect_devices(board, name.text, 0, "funnel0");
        board->settings.units[cpu].sync_period = 0xc;
    }
    for (int sink = 0; sink < TEST_SINKS; sink++)
        test_write_file(device_path(board, SINKS[sink], "enable_sink").text, "");
    connect_devices(board, "funnel0", 0, "tmc_etf0");
    connect_devices(board, "tmc_etf0", 0, "replicator0");
    connect_devices(board, "replicator0", 0, "tpiu0");
    connect_devices(board, "replicator0", 1, "tmc_etr0");
}

struct attribute {
    const char *file;       /* below its device */
    struct test_unit *unit; /* or NULL */
    int cpu, sink;
    uint64_t *value; /* if it is a plain setting */
};

static struct attribute attribute_at(struct test_board *board, const char *path)
{
    const char *device = strstr(path + strlen(board->root.text), "/dev") + 1;
    device = strchr(device, '/') + 1;
    struct attribute found = {.file = strchr(device, '/') ? strchr(device, '/') + 1 : ""};

    while (found.sink < TEST_SINKS && !sl_starts_with(device, SINKS[found.sink]))
        found.sink++;
    if (found.sink < TEST_SINKS) {
        found.value = sl_same_word(found.file, "buffer_size")
                          ? &board->settings.buffer_size
                          : &board->settings.is_marked[found.sink];
        return found;
    }
    found.cpu = device[strlen("etm")] - '0';
    struct test_unit *unit = found.unit = &board->settings.units[found.cpu];
    const char *sync = board->protocol == SL_PROTOCOL_PTM ? "sync_freq" : "syncfreq";
    found.value = sl_same_word(found.file, "enable_source") ? &unit->is_enabled
                  : sl_same_word(found.file, "mode")        ? &unit->mode
                  : sl_same_word(found.file, "addr_idx")    ? &unit->index
                  : sl_same_word(found.file, sync)          ? &unit->sync_period
                                                            : NULL;
    return found;
}

static int fail_with(int number)
{
    errno = number;
    return -1;
}

static bool takes_step(struct test_board *board)
{
    if (++board->steps != board->odd_step)
        return true;
    return board->odd_signal && raise(board->odd_signal) == 0;
}

/* The hardware shows its configuration only while it is enabled, and has no return stack. */
static bool read_register(struct attribute attribute, uint64_t *value)
{
    uint64_t mode = attribute.unit->mode, on = attribute.unit->is_enabled;
    const struct {
        const char *file;
        uint64_t value;
    } registers[] = {{"cpu", (uint64_t)attribute.cpu},
                     {"nr_addr_cmp", TEST_PAIRS},
                     {"mgmt/trcconfig", on * (1 | (mode & 0x30) >> 1 | (mode & 0x840))},
                     {"mgmt/trctraceid", on * (5 - (uint64_t)attribute.cpu)},
                     {"trcidr/trcidr0", 0x28000ea1},
                     {"trcidr/trcidr1", 0x4100f423},
                     {"trcidr/trcidr2", 0x20001088},
                     {"mgmt/etmcr", on * ((mode & 0x10 ? 0xc000 : 0) | (mode & 8) << 25)},
                     {"mgmt/etmtraceidr", on * (5 - (uint64_t)attribute.cpu)},
                     {"mgmt/etmccer", 0x34c01ac2},
                     {"mgmt/etmidr", 0x411cf312}};
    for (size_t i = 0; i < SL_COUNT_OF(registers); i++) {
        *value = registers[i].value;
        if (sl_same_word(attribute.file, registers[i].file))
            return true;
    }
    return false;
}

static int serve(const char *text)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    return ends[0];
}

static int read_sink(struct test_board *board, int sink)
{
    for (int cpu = 0; cpu < TEST_UNITS; cpu++)
        assert_false(board->settings.units[cpu].is_enabled);
    if (!board->has_trace[sink])
        return fail_with(EINVAL);
    board->has_trace[sink] = false;
    return serve(TEST_SINK_CONTENT);
}

static int open_attribute(void *user, const char *path)
{
    struct test_board *board = user;
    if (!takes_step(board))
        return fail_with(board->odd_errno);

    struct attribute attribute = attribute_at(board, path);
    uint64_t value = attribute.value ? *attribute.value : 0;
    if (!*attribute.file)
        return read_sink(board, attribute.sink);
    if (attribute.unit && sl_same_word(attribute.file, "addr_range")) {
        size_t pair = (size_t)attribute.unit->index / 2;
        return serve(test_format("%#" PRIx64 " %#" PRIx64 "\n", attribute.unit->ranges[pair].start,
                                 attribute.unit->ranges[pair].end)
                         .text);
    }
    if (!attribute.value && (!attribute.unit || !read_register(attribute, &value)))
        return fail_with(ENOENT);
    bool is_decimal =
        sl_starts_with(attribute.file, "enable") || sl_same_word(attribute.file, "cpu");
    return serve(test_format(is_decimal ? "%" PRIu64 "\n" : "%#" PRIx64 "\n", value).text);
}

static int write_range(const struct test_board *board, struct test_unit *unit, const char *text)
{
    uint64_t start, end;
    unsigned is_excluded = 0;
    if (sscanf(text, "%" SCNx64 " %" SCNx64 " %x", &start, &end, &is_excluded) < 2 || start > end)
        return fail_with(EINVAL);
    if (unit->index % 2 || unit->index / 2 >= TEST_PAIRS)
        return fail_with(EPERM);
    unit->ranges[unit->index / 2].start = start;
    unit->ranges[unit->index / 2].end = end;
    unit->ranges[unit->index / 2].is_included =
        board->protocol == SL_PROTOCOL_PTM ? end > 0 : !is_excluded;
    return 0;
}

/* The first marked sink downstream takes the trace. */
static int enable_source(struct test_board *board, struct test_unit *unit)
{
    int sink = 0;
    while (sink < TEST_SINKS && !board->settings.is_marked[sink])
        sink++;
    if (sink == TEST_SINKS)
        return fail_with(EINVAL);

    bool is_started = board->protocol == SL_PROTOCOL_PTM
                          ? (unit->mode & 1) || unit->ranges[0].is_included
                          : sl_bit((uint32_t)unit->mode, 27);
    board->has_trace[sink] |= is_started && !board->traces_nothing;
    unit->is_enabled = true;
    board->traced = board->settings;
    return 0;
}

static int write_attribute(void *user, const char *path, const char *text)
{
    struct test_board *board = user;
    if (!takes_step(board) || board->write_errno)
        return fail_with(board->write_errno ? board->write_errno : board->odd_errno);

    struct attribute attribute = attribute_at(board, path);
    if (attribute.unit && sl_same_word(attribute.file, "addr_range"))
        return write_range(board, attribute.unit, text);
    if (!attribute.value)
        return fail_with(EACCES);

    bool is_size = attribute.value == &board->settings.buffer_size;
    uint64_t value = strtoull(text, NULL,
                              is_size                                    ? 0
                              : sl_starts_with(attribute.file, "enable") ? 10
                                                                         : 16);
    if (is_size && (attribute.sink != TEST_ETR || value % 4096))
        return fail_with(attribute.sink == TEST_ETR ? EINVAL : EPERM);
    if (attribute.unit && attribute.value == &attribute.unit->is_enabled && value)
        return enable_source(board, attribute.unit);
    *attribute.value = value;
    return 0;
}

struct sl_driver test_board_driver(struct test_board *board)
{
    return (struct sl_driver){open_attribute, write_attribute, board};
}
