/* The traced command. ptrace holds it just after exec, so that tracing can start first, and again
 * as it exits, while its mappings can still be read. */
#ifndef SL_INPUT_BOARD_PROGRAM_H
#define SL_INPUT_BOARD_PROGRAM_H

#include "util/base.h"

#include <sched.h>
#include <sightline/status.h>
#include <signal.h>

struct sl_program {
    pid_t id; /* 0 unless it is alive */
    int wait_status;
    int interruption; /* the signal that asked for an early end, or 0 */
    bool is_stopped;
    sigset_t held, outer_mask;
};

/* From here to the release, signals that would end this process wait to be noticed. */
void sl_program_hold_signals(struct sl_program *program);
void sl_program_release_signals(struct sl_program *program);
bool sl_program_is_interrupted(struct sl_program *program);

/* Leaves the command stopped before its first instruction. */
enum sl_status sl_program_start(struct sl_program *program, char **command, struct sl_error *error);

/* Keeps the command on these CPUs, and this process off them if it has others. */
bool sl_program_pin(const struct sl_program *program, const cpu_set_t *cpus);

/* Returns when the command is about to exit, is gone, or this process is interrupted. */
void sl_program_run(struct sl_program *program);

/* Lets it finish; if it is not finishing, passes the interruption on, and then kills it. */
void sl_program_end(struct sl_program *program, bool has_run);

#endif
