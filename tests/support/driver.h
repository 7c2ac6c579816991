/* A model of what Linux's CoreSight driver is documented to do, on this board:
 *
 *     etm0, etm1 -> funnel0 -> tmc_etf0 -> replicator0 -> tmc_etr0, tpiu0
 *
 * Directories and links are real, in a scratch folder. Values live in the model. */
#ifndef SL_TESTS_DRIVER_H
#define SL_TESTS_DRIVER_H

#include "input/board/sysfs.h"
#include "support/folder.h"

#include <sightline/source.h>

enum { TEST_UNITS = 2, TEST_PAIRS = 2 };
enum test_sink { TEST_ETF, TEST_ETR, TEST_TPIU, TEST_SINKS };

struct test_unit {
    uint64_t is_enabled, mode, sync_period, index;
    struct {
        uint64_t start, end, is_included;
    } ranges[TEST_PAIRS];
};

/* All that a capture must put back. */
struct test_settings {
    struct test_unit units[TEST_UNITS];
    uint64_t is_marked[TEST_SINKS];
    uint64_t buffer_size;
};

struct test_board {
    struct test_text root;
    enum sl_protocol protocol;
    struct test_settings settings;
    struct test_settings traced; /* as they stood when a source was last enabled */
    bool has_trace[TEST_SINKS];
    bool traces_nothing; /* as when firmware forbids it */

    /* Each call to the driver is a step. At `odd_step` it raises the signal, or else fails. */
    unsigned steps, odd_step;
    int odd_signal, odd_errno;
    int write_errno; /* if not 0, every write fails */
};

extern const char TEST_SINK_CONTENT[];

void test_board_create(struct test_board *board, enum sl_protocol protocol);
struct sl_driver test_board_driver(struct test_board *board);

#endif
