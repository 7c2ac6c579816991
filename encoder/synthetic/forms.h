/* The instructions that synthetic programs are made of. */
#ifndef SL_ENCODER_SYNTHETIC_FORMS_H
#define SL_ENCODER_SYNTHETIC_FORMS_H

#include "encoder/flow.h"

/* What an instruction is for. All but the first end a block. */
enum enc_use {
    ENC_USE_FILLER,
    ENC_USE_SKIP, /* conditional, forwards */
    ENC_USE_LOOP, /* conditional, backwards */
    ENC_USE_JUMP,
    ENC_USE_JUMP_TABLE,
    ENC_USE_CALL,
    ENC_USE_CALL_EXCHANGE, /* between A32 and T32 */
    ENC_USE_CALL_POINTER,
    ENC_USE_RETURN,
    ENC_USE_EXCEPTION_RETURN,
    ENC_USE_SYSTEM_CALL,
    ENC_USE_ISB,
    ENC_USE_BARRIER,
    ENC_USE_WAIT,
    ENC_USE_TSTART
};

struct enc_form {
    uint32_t opcode; /* a 32-bit T32 instruction has its first halfword on top */
    uint8_t use;     /* enum enc_use */
    uint8_t role;    /* enum sl_branch_role */

    /* Direct branches: the opcode bits that make one at `from` go to `to`. */
    uint32_t (*aim)(uint64_t from, uint64_t to);
};

/* One of the instruction set's forms for this use, which must have some. */
const struct enc_form *enc_pick_form(enum sl_isa isa, enum enc_use use, uint64_t *seed);

static inline unsigned enc_opcode_size(enum sl_isa isa, uint32_t opcode)
{
    return isa == SL_ISA_T32 && opcode <= 0xffff ? 2 : 4;
}

void enc_store_opcode(uint8_t *out, enum sl_isa isa, uint32_t opcode);

#endif
