/* An ETMv4 or ETE trace unit. unit.c turns a flow's steps into P0 elements, and between.c sends
 * what comes between them. */
#ifndef SL_ENCODER_ETM4_UNIT_H
#define SL_ENCODER_ETM4_UNIT_H

#include "encoder/etm4/packets.h"

/* What the decoder has yet to be told about where execution stands. It is sent with the next P0
 * element, as that decides how it may be left out. */
enum owed {
    OWED_NOTHING,
    OWED_TARGET, /* of an indirect branch; the return stack or an exception can stand in for it */
    OWED_ADDRESS,
    OWED_CONTEXT /* and the address */
};

struct unit {
    struct enc_etm4_writer writer;
    struct enc_trace *trace;
    uint64_t seed;
    struct enc_returns returns;

    uint64_t address;
    struct sl_context context;
    struct sl_context told; /* the last context sent; with no IDs straight after a sync point */
    enum owed owed;
    bool owes_trace_on, owes_exception_return;

    struct enc_step held[8]; /* for a Q or a Source Address */
    unsigned held_count;
    bool holds_for_q;

    size_t last_sync;
    uint64_t time;
    bool in_transaction;
};

static inline bool is_ete(const struct unit *unit)
{
    return unit->trace->options.protocol == SL_PROTOCOL_ETE;
}

static inline bool is_m_profile(const struct unit *unit)
{
    return unit->trace->options.profile == SL_PROFILE_M;
}

/* Whether to use a feature now: once in `period` times, if it is on. */
static inline bool now_and_then(struct unit *unit, uint32_t feature, uint32_t period)
{
    return enc_has(unit->trace, feature) && enc_one_in(&unit->seed, period);
}

static inline struct enc_etm4_address address_in(uint64_t value, enum sl_isa isa)
{
    return (struct enc_etm4_address){value, isa == SL_ISA_T32};
}

/* `may_pop`: the element that follows makes a decoder consult its return stack. */
void enc_etm4_send_owed(struct unit *unit, bool may_pop);

void enc_etm4_send_sync(struct unit *unit);
void enc_etm4_send_transaction(struct unit *unit, enum sl_transaction event);

/* Sync points, timestamps, cycle counts, events and commits, as they fall due. */
void enc_etm4_send_extras(struct unit *unit);

#endif
