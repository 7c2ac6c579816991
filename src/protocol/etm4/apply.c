/* What a packet does in each phase, and how damage and discards change the phase. */
#include "protocol/etm4/decoder.h"

static void reject(struct sl_etm4_decoder *decoder, struct sl_flow *flow, enum sl_gap_reason reason,
                   const struct sl_parsed *parsed)
{
    sl_flow_bad_packet(flow, reason, parsed->bytes, parsed->size, parsed->offset);
    sl_etm4_resync(decoder, flow, parsed->offset);
}

static void resolve(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                    const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    struct sl_etm4_queue *queue = &decoder->queue;
    bool committed = sl_etm4_commit(decoder, flow, packet->commit, parsed->offset);

    if (decoder->phase != SL_ETM4_RUNNING)
        return;
    if (!committed || (packet->cancel && !sl_etm4_queue_cancel(queue, packet->cancel)) ||
        (packet->mispredict && (!queue->depth || !sl_etm4_queue_mispredict(queue))))
        reject(decoder, flow, SL_GAP_BAD_SPECULATION, parsed);
}

/* Nothing uncommitted happened, but the time that passed did. */
static void discard(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                    const struct sl_parsed *parsed)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    bool is_overflow = sl_etm4_packet_of(parsed)->kind == SL_ETM4_OVERFLOW;

    for (uint32_t at = queue->first; at < queue->end; at++)
        if (queue->entries[at].kind >= SL_ENTRY_TIMESTAMP)
            sl_etm4_act(decoder, flow, &queue->entries[at]);
    sl_etm4_queue_clear(queue);
    decoder->awaits_address = decoder->knows_context = false;
    decoder->overflow_unreported |= is_overflow;
    if (is_overflow)
        decoder->phase = SL_ETM4_AWAITING_ASYNC;

    sl_flow_gap(flow, (struct sl_gap){.reason = is_overflow ? SL_GAP_OVERFLOW : SL_GAP_DISCARD},
                parsed->offset);
    sl_flow_unsynced(flow, decoder->overflow_unreported ? SL_UNSYNC_OVERFLOW : SL_UNSYNC_DISCARD,
                     parsed->offset);
}

static void start_running(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                          const struct sl_parsed *parsed)
{
    decoder->phase = SL_ETM4_RUNNING;
    decoder->context.context_id = decoder->context.vmid = 0;
    sl_etm4_add_inherited(decoder, flow, parsed);
    if (decoder->config.traces_loads_or_stores)
        sl_flow_gap(flow, (struct sl_gap){.reason = SL_GAP_UNSUPPORTED_TRACE}, parsed->offset);
}

static void apply_unsynced(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                           const struct sl_parsed *parsed)
{
    enum sl_etm4_kind kind = sl_etm4_packet_of(parsed)->kind;

    if (decoder->phase == SL_ETM4_JUST_LOST) {
        decoder->phase = SL_ETM4_AWAITING_ASYNC;
        sl_flow_unsynced(flow, SL_UNSYNC_BAD_PACKET, parsed->offset);
    }
    if (kind == SL_ETM4_ASYNC)
        decoder->phase = SL_ETM4_AWAITING_INFO;
    else if (decoder->phase == SL_ETM4_AWAITING_INFO && kind == SL_ETM4_TRACE_INFO)
        start_running(decoder, flow, parsed);
    else if (decoder->phase == SL_ETM4_AWAITING_INFO && kind == SL_ETM4_EVENT &&
             decoder->config.is_ete)
        sl_etm4_add_entries(decoder, flow, parsed);
    else if (parsed->class != SL_PACKET_UNSYNCED)
        flow->totals.unsynced_bytes += parsed->size;
}

static void apply_damaged(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                          const struct sl_parsed *parsed)
{
    enum sl_gap_reason reason = parsed->class == SL_PACKET_RESERVED ? SL_GAP_RESERVED_PACKET
                                : parsed->class == SL_PACKET_CUT    ? SL_GAP_CUT_PACKET
                                                                    : SL_GAP_MALFORMED_PACKET;

    if (reason == SL_GAP_CUT_PACKET && !parsed->bytes[0])
        return; /* zeros after the end of the trace */
    if (reason == SL_GAP_CUT_PACKET)
        sl_etm4_drain(decoder, flow);
    sl_flow_bad_packet(flow, reason, parsed->bytes, parsed->size, parsed->offset);
    sl_etm4_forget(decoder);
    decoder->phase = flow->options.assume_sync ? SL_ETM4_RUNNING : SL_ETM4_JUST_LOST;
}

void sl_etm4_apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    struct sl_etm4_decoder *decoder = state;
    enum sl_etm4_kind kind = sl_etm4_packet_of(parsed)->kind;

    if (decoder->phase != SL_ETM4_RUNNING) {
        apply_unsynced(decoder, flow, parsed);
    } else if (parsed->class >= SL_PACKET_RESERVED) {
        apply_damaged(decoder, flow, parsed);
    } else if (kind == SL_ETM4_OVERFLOW || kind == SL_ETM4_DISCARD) {
        discard(decoder, flow, parsed);
    } else if (decoder->awaits_address && !sl_etm4_is_target_address(kind) &&
               kind != SL_ETM4_CONTEXT && kind != SL_ETM4_IGNORE && kind != SL_ETM4_ASYNC) {
        reject(decoder, flow, SL_GAP_BAD_SEQUENCE, parsed);
    } else {
        sl_etm4_add_entries(decoder, flow, parsed);
        resolve(decoder, flow, parsed);
    }
}
