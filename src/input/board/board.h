/* Captures trace on an Arm Linux board, through the CoreSight driver's sysfs files. */
#ifndef SL_INPUT_BOARD_BOARD_H
#define SL_INPUT_BOARD_BOARD_H

#include "input/board/topology.h"
#include "input/capture.h"

struct sl_address_range {
    uint64_t start, end; /* `end` is exclusive */
};

struct sl_board_request {
    char **command;                 /* ends with NULL */
    const char *root, *sink;        /* or NULL */
    SL_ARRAY(const char *) sources; /* names, or CPU numbers; none for every free CPU */
    SL_ARRAY(struct sl_address_range) ranges;
    uint64_t buffer_size, sync_period; /* bytes; 0 to leave them as they are */
    bool only_program, kernel, timestamps, cycles, branch_broadcast, return_stack;
};

/* Runs the command under trace, and puts every setting back whatever happens. While it does, the
 * signals that end a program are held: one that comes during the command ends that early, and one
 * before it makes this fail. Call it from a process with one thread.
 *
 * `*capture` is set even if only the restoring failed, and has a warning for each thing of note. */
enum sl_status sl_board_capture(const struct sl_board_request *request, struct sl_driver driver,
                                struct sl_capture **capture, struct sl_error *error);

#endif
