#include "encoder/protocol.h"

#include <stdlib.h>

static const struct enc_protocol *const protocols[SL_PROTOCOL_COUNT] = {
    [SL_PROTOCOL_ETM3] = &enc_etm3, [SL_PROTOCOL_PTM] = &enc_ptm, [SL_PROTOCOL_STM] = &enc_stm,
    [SL_PROTOCOL_ITM] = &enc_itm,   [SL_PROTOCOL_MTB] = &enc_mtb, [SL_PROTOCOL_ETM4] = &enc_etm4,
    [SL_PROTOCOL_ETE] = &enc_ete};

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
