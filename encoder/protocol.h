/* What a protocol's encoder provides, and what it can call. */
#ifndef SL_ENCODER_PROTOCOL_H
#define SL_ENCODER_PROTOCOL_H

#include "encoder/encoder.h"

struct enc_protocol {
    uint32_t features; /* those that it has; the rest are cleared from trace->options */
    uint32_t kinds;    /* 1 << kind, for each kind of element that it passes to enc_expect */

    /* Sets the registers of trace->source, which start as the defaults, then takes steps from
     * enc_next_step until there are none. */
    void (*encode)(struct enc_trace *trace, struct enc_flow *flow);
};

extern const struct enc_protocol enc_etm3, enc_ptm, enc_stm, enc_itm, enc_mtb, enc_etm4, enc_ete;

/* False at the end of the flow, or once the trace is long enough. */
static inline bool enc_next_step(const struct enc_trace *trace, struct enc_flow *flow,
                                 struct enc_step *step)
{
    return (!trace->options.size || trace->bytes.count < trace->options.size) &&
           flow->next(flow, step);
}

static inline bool enc_has(const struct enc_trace *trace, uint32_t features)
{
    return trace->options.features & features;
}

/* `last_sync` is the trace's size at the previous sync point. */
static inline bool enc_sync_is_due(const struct enc_trace *trace, size_t last_sync)
{
    return trace->options.sync_period &&
           trace->bytes.count - last_sync >= trace->options.sync_period;
}

static inline void enc_put(struct enc_trace *trace, unsigned byte)
{
    ENC_APPEND(trace->bytes, (uint8_t)byte);
}

/* The low `size` bytes, least significant first. */
void enc_put_le(struct enc_trace *trace, uint64_t value, unsigned size);

/* Seven bits to a byte, least significant first, with bit 7 set on all but the last. */
void enc_put_varint(struct enc_trace *trace, uint64_t value);

/* The same for only as many low bits as cover those `changed`. The last byte that `width` bits can
 * need has no flag. */
void enc_put_changed(struct enc_trace *trace, uint64_t value, uint64_t changed, unsigned width);

/* `zeros` zero bytes and 0x80. */
void enc_put_async(struct enc_trace *trace, unsigned zeros);

/* Say what a decoder must yield, in its order. Empty ranges are ignored. */
void enc_expect_range(struct enc_trace *trace, const struct sl_range *range);
void enc_expect(struct enc_trace *trace, struct sl_element element);

/* The trace unit's copy of the newest return addresses. A zeroed one is empty. */
struct enc_returns {
    uint64_t entries[15]; /* a ring of addresses, with bit 0 set for T32 */
    unsigned top, depth;
};

/* `call` is a range that ends in a branch with link. */
void enc_returns_push(struct enc_returns *returns, const struct sl_range *call);

/* Removes the newest entry if it is this address, and says whether it was. */
bool enc_returns_match(struct enc_returns *returns, uint64_t address, enum sl_isa isa);

#endif
