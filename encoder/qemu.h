/* The flow of a real program, from the log of
 *
 *     qemu-aarch64 -singlestep -d exec,nochain -D LOG PROGRAM      (or qemu-arm)
 *
 * QEMU 8.1 renamed -singlestep to -one-insn-per-tb. Only user space is traced, and only the code in
 * `program`. */
#ifndef SL_ENCODER_QEMU_H
#define SL_ENCODER_QEMU_H

#include "encoder/flow.h"

#include <stdio.h>

/* Borrows the log and the program's bytes. */
struct enc_flow *enc_qemu_flow(FILE *log, const struct enc_program *program, bool is_64bit,
                               unsigned gates);

#endif
