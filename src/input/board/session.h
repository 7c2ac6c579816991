/* The parts of one capture on a board. */
#ifndef SL_INPUT_BOARD_SESSION_H
#define SL_INPUT_BOARD_SESSION_H

#include "input/board/board.h"
#include "input/board/program.h"
#include "util/error.h"

struct sl_board_session {
    const struct sl_board_request *request;
    struct sl_capture *capture;
    struct sl_error *error;
    struct sl_sysfs sysfs;
    struct sl_topology topology;
    const struct sl_device *sink;
    SL_ARRAY(const struct sl_device *) sources;
    SL_ARRAY(struct sl_address_range) ranges;
    struct sl_program program;
    struct sl_code *code;
};

/* plan.c: chooses the sink and the sources. It changes nothing on the board. */
enum sl_status sl_board_plan(struct sl_board_session *session);

/* devices.c: everything up to the enabling of sources, and then what an enabled one shows. */
enum sl_status sl_board_configure(struct sl_board_session *session);
enum sl_status sl_board_add_source(struct sl_board_session *session,
                                   const struct sl_device *device);

/* memory.c: from the stopped program, and from the kernel. */
enum sl_status sl_board_add_program_ranges(struct sl_board_session *session);
enum sl_status sl_board_save_program(struct sl_board_session *session);
enum sl_status sl_board_save_kernel(struct sl_board_session *session);

#endif
