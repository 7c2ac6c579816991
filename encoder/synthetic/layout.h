/* A synthetic program: its bytes, and the blocks that they were made from. */
#ifndef SL_ENCODER_SYNTHETIC_LAYOUT_H
#define SL_ENCODER_SYNTHETIC_LAYOUT_H

#include "encoder/synthetic.h"
#include "encoder/synthetic/forms.h"

/* A function calls only later ones of its group, which bounds the depth of calls. */
enum { ENC_GROUP_SIZE = 24, ENC_HANDLER_GROUP_SIZE = 4 };

/* When its last instruction is not taken, or a call returns, the next block follows. */
struct enc_block {
    struct sl_range range;
    uint32_t opcode;  /* of the last instruction, without a direct branch's offset */
    uint32_t target;  /* a block; for calls, a function */
    uint32_t choices; /* an indirect branch goes to one of this many, from `target` on */
    uint32_t (*aim)(uint64_t from, uint64_t to);
    uint8_t use;   /* enum enc_use */
    uint8_t plain; /* leading instructions that are unconditional and outside IT blocks */
    uint8_t odds;  /* in 256, that a conditional branch is taken */
};

struct enc_function {
    uint32_t first_block;
    uint8_t isa; /* enum sl_isa */
};

/* An application's first function is an endless loop that calls all the others. In a kernel, each
 * group's first function is an exception handler. */
struct enc_layout {
    uint64_t address;
    SL_ARRAY(uint8_t) bytes;
    SL_ARRAY(struct enc_block) blocks;
    SL_ARRAY(struct enc_function) functions;
};

struct enc_layout enc_lay_out(const struct enc_shape *shape, bool is_kernel, uint64_t *seed);
void enc_layout_release(struct enc_layout *layout);

static inline bool enc_use_is_call(enum enc_use use)
{
    return use == ENC_USE_CALL || use == ENC_USE_CALL_EXCHANGE || use == ENC_USE_CALL_POINTER;
}

#endif
