/* A known flow: a program, and the steps that one processor took through it. */
#ifndef SL_ENCODER_FLOW_H
#define SL_ENCODER_FLOW_H

#include "encoder/base.h"
#include "isa/isa.h"

#include <sightline/code.h>

struct enc_segment {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct enc_program {
    struct enc_segment segments[4];
    size_t count;
};

/* Reads an opcode as sl_isa_classify takes it; false if the program does not hold the address. */
bool enc_program_fetch(const struct enc_program *program, uint64_t address, uint32_t *opcode);

/* The instruction at `address`; its size is 0 if the program does not hold it. */
struct sl_instruction enc_program_instruction(const struct enc_program *program, uint64_t address,
                                              enum sl_isa isa, unsigned gates);

/* A code map that borrows the program's bytes, for sl_code_free. */
struct sl_code *enc_program_code(const struct enc_program *program);

/* An sl_code_reader whose `user` is a struct enc_segment that holds the address. */
sl_code_reader enc_read_segment;

enum enc_step_kind {
    ENC_STEP_TRACE_ON, /* tracing starts, with no range; every flow begins so */
    ENC_STEP_WAYPOINT, /* the range ends in a waypoint */
    ENC_STEP_EXCEPTION /* the range, which may be empty, ends at the preferred return address */
};

enum enc_exception { ENC_INTERRUPT, ENC_SYSTEM_CALL, ENC_DATA_FAULT };

struct enc_step {
    struct sl_range range;

    /* Where, and in what context, execution goes on. The context's `isa` is that of `next`. */
    uint64_t next;
    struct sl_context context;

    uint8_t kind;          /* enum enc_step_kind */
    uint8_t exception;     /* enum enc_exception */
    bool context_changed;  /* in more than `isa` */
    bool exception_return; /* the waypoint is one */
    bool leaves_trace;     /* the handler is not traced: ENC_STEP_TRACE_ON follows, or the end */
};

struct enc_flow {
    struct enc_program program;

    /* False at the end. `step` is zeroed at first, and after that holds the previous step. */
    bool (*next)(struct enc_flow *flow, struct enc_step *step);
    void (*free)(struct enc_flow *flow);
};

#endif
