/* What the ETMv3 and PTM trace units do alike. Each call also predicts the elements it causes. */
#ifndef SL_ENCODER_AARCH32_UNIT_H
#define SL_ENCODER_AARCH32_UNIT_H

#include "encoder/protocol.h"

enum {
    ENC_AARCH32_FEATURES =
        ENC_CYCLES | ENC_TIMESTAMPS | ENC_CONTEXT_IDS | ENC_BROADCAST | ENC_EVENTS | ENC_CORNERS,
    ENC_AARCH32_KINDS = 1 << SL_ELEMENT_RANGE | 1 << SL_ELEMENT_TRACE_ON | 1 << SL_ELEMENT_CONTEXT |
                        1 << SL_ELEMENT_EXCEPTION | 1 << SL_ELEMENT_EXCEPTION_RETURN |
                        1 << SL_ELEMENT_TIMESTAMP | 1 << SL_ELEMENT_CYCLES | 1 << SL_ELEMENT_TRIGGER
};

struct enc_aarch32 {
    struct enc_trace *trace;
    const struct enc_program *program;
    uint64_t seed;
    bool alternative_branches, gray_timestamps;
    unsigned timestamp_bits;

    uint32_t address; /* of the last branch packet or I-sync */
    enum sl_isa isa;
    struct sl_context told;
    uint64_t time, time_sent;
    bool owes_full_timestamp;
    size_t last_sync;
    size_t open_header; /* the trace's size just after an atom header that can take more */
};

struct enc_branch {
    uint32_t address;
    enum sl_isa isa;
    bool in_full;
    bool has_exception; /* even with number 0 */
    bool cancel;
    uint16_t exception;
};

/* Sets the registers that both have, and writes the first A-sync. */
struct enc_aarch32 enc_aarch32_start(struct enc_trace *trace, const struct enc_flow *flow);

/* Whether to use a feature now: once in `period` times, if it is on. */
static inline bool enc_aarch32_uses(struct enc_aarch32 *unit, uint32_t feature, uint32_t period)
{
    return enc_has(unit->trace, feature) && enc_one_in(&unit->seed, period);
}

/* The last byte if it is an atom header that can take more, else NULL. */
static inline uint8_t *enc_aarch32_open_header(const struct enc_aarch32 *unit)
{
    return unit->open_header == unit->trace->bytes.count ? &SL_LAST(unit->trace->bytes) : NULL;
}

void enc_aarch32_async(struct enc_aarch32 *unit);

/* An I-sync's parts. The address becomes the base for later ones. */
void enc_aarch32_isync_address(struct enc_aarch32 *unit, uint32_t address, enum sl_isa isa);
void enc_aarch32_isync_information(struct enc_aarch32 *unit, const struct sl_context *context,
                                   bool periodic);
void enc_aarch32_context_id(struct enc_aarch32 *unit, const struct sl_context *context);

/* Writes address and exception bytes, and leaves the base as it is. */
void enc_aarch32_address(struct enc_aarch32 *unit, struct enc_branch branch);
void enc_aarch32_branch(struct enc_aarch32 *unit, struct enc_branch branch);

/* The branch packet for a step that ends in an exception, and the element that it causes. */
struct enc_branch enc_aarch32_vector(struct enc_aarch32 *unit, const struct enc_step *step);
void enc_aarch32_expect_exception(struct enc_aarch32 *unit, const struct enc_step *step,
                                  struct enc_branch vector);

/* Sends the context ID and VMID where they differ from those told. `isa` is the latest range's. */
void enc_aarch32_ids(struct enc_aarch32 *unit, const struct sl_context *context, enum sl_isa isa);
void enc_aarch32_vmid(struct enc_aarch32 *unit, uint32_t vmid);
void enc_aarch32_expect_context(struct enc_aarch32 *unit);

/* The header and value; the caller predicts the element, whose time is unit->time. */
void enc_aarch32_timestamp(struct enc_aarch32 *unit);

void enc_aarch32_expect_cycles(struct enc_aarch32 *unit, uint32_t count, bool of_next);

/* A packet that is only a header. */
void enc_aarch32_marker(struct enc_aarch32 *unit, uint8_t header, enum sl_element_kind kind);

#endif
