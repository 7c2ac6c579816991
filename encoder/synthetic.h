/* Seeded programs, and endless flows through them: calls, returns, jump tables, loops, IT blocks,
 * exceptions and context switches. The ranges come from the generator's own records, never from
 * reading the code back. */
#ifndef SL_ENCODER_SYNTHETIC_H
#define SL_ENCODER_SYNTHETIC_H

#include "encoder/flow.h"

#define ENC_MACHINES(X)                                                                            \
    X(A64, "a64")                                                                                  \
    X(A32, "a32")                                                                                  \
    X(T32, "t32")                                                                                  \
    X(AARCH32, "aarch32") /* A32 and T32 functions that call each other */                         \
    X(COMPAT, "compat")   /* the same under an A64 kernel */                                       \
    X(M, "m")             /* Armv7-M or Armv8-M */

enum enc_machine {
#define X(id, name) ENC_MACHINE_##id,
    ENC_MACHINES(X)
#undef X
        ENC_MACHINE_COUNT
};

struct enc_shape {
    uint64_t seed;
    uint32_t run; /* picks one of the ways through the same program */
    enum enc_machine machine;
    uint32_t code_size;        /* about this many bytes, all of which run */
    uint32_t exception_period; /* ranges between exceptions, on average; 0 for none */
    uint32_t processes;        /* above 1, each return from an exception may switch process */
    unsigned gates;            /* enum sl_isa_gate, as the trace unit has them */
    bool transactions;         /* A64: the code holds TSTART */
};

struct enc_flow *enc_synthetic_flow(const struct enc_shape *shape);

#endif
