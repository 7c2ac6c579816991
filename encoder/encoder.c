#include "encoder/protocol.h"

#include <stdlib.h>

/* Each row: the protocol, and its struct enc_protocol. */
#define ENC_PROTOCOLS(X)                                                                           \
    X(ETM3, enc_etm3)                                                                              \
    X(PTM, enc_ptm)                                                                                \
    X(STM, enc_stm)                                                                                \
    X(ITM, enc_itm)                                                                                \
    X(MTB, enc_mtb)                                                                                \
    X(ETM4, enc_etm4)                                                                              \
    X(ETE, enc_ete)

#define X(id, encoder) extern const struct enc_protocol encoder;
ENC_PROTOCOLS(X)
#undef X

static const struct enc_protocol *const protocols[SL_PROTOCOL_COUNT] = {
#define X(id, encoder) [SL_PROTOCOL_##id] = &(encoder),
    ENC_PROTOCOLS(X)
#undef X
};

bool enc_supports(enum sl_protocol protocol)
{
    return protocols[protocol] != NULL;
}

unsigned enc_gates(const struct enc_options *options)
{
    uint32_t features = options->features & protocols[options->protocol]->features;

    return (features & ENC_WAITS ? SL_GATE_WAIT : 0) |
           (features & ENC_BARRIERS ? SL_GATE_BARRIER : 0);
}

struct enc_trace enc_encode(struct enc_flow *flow, const struct enc_options *options)
{
    const struct enc_protocol *protocol = protocols[options->protocol];
    struct enc_trace trace = {
        .options = *options,
        .source = sl_source_default(options->protocol),
        .truth = {.range_hash = UINT64_C(0xcbf29ce484222325), .kinds = protocol->kinds},
    };

    trace.options.features &= protocol->features;
    trace.source.profile = options->profile;
    protocol->encode(&trace, flow);
    return trace;
}

void enc_trace_release(struct enc_trace *trace)
{
    free(trace->bytes.items);
    free(trace->truth.elements.items);
}
