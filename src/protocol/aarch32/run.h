/* What the hot loops of ETMv3 and PTM share. */
#ifndef SL_PROTOCOL_AARCH32_RUN_H
#define SL_PROTOCOL_AARCH32_RUN_H

#include "flow/run.h"
#include "protocol/aarch32/decoder.h"

SL_INLINE bool sl_aarch32_lists_cycles(const struct sl_aarch32_decoder *decoder,
                                       const struct sl_flow *flow)
{
    return decoder->parser.config.cycle_accurate && sl_flow_lists_cycles(flow);
}

/* Whether a hot loop can take over. Before the first A-sync it skips towards one instead. */
static inline bool sl_aarch32_can_run(const struct sl_aarch32_decoder *decoder,
                                      struct sl_flow *flow, struct sl_input *input)
{
    const struct sl_aarch32_history *history = &decoder->parser.history;
    bool lists_cycles_alone = sl_aarch32_lists_cycles(decoder, flow) && !flow->options.ordered;

    if (history->alignment == SL_ALIGNMENT_UNKNOWN)
        sl_aarch32_skip_unsynced(flow, input);
    return decoder->phase == SL_AARCH32_FOLLOWS && !lists_cycles_alone &&
           history->alignment != SL_ALIGNMENT_DOUBTFUL && history->known_bits == 32 &&
           history->isa <= SL_ISA_T32 && !history->alt_isa && !flow->options.resync_on_mismatch;
}

SL_INLINE struct sl_plain_target sl_aarch32_last_target(const struct sl_aarch32_decoder *decoder)
{
    return (struct sl_plain_target){decoder->parser.history.address, decoder->parser.history.isa};
}

SL_INLINE void sl_aarch32_set_last_target(struct sl_aarch32_decoder *decoder,
                                          struct sl_plain_target target)
{
    decoder->parser.history.address = target.address;
    decoder->parser.history.isa = (uint8_t)target.isa;
}

SL_INLINE uint64_t sl_aarch32_offset(struct sl_input *input, const uint8_t *packet)
{
    return sl_input_offset(input, (size_t)(packet - input->data));
}

#endif
