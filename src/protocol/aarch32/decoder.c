#include "protocol/aarch32/decoder.h"

static uint8_t phase_out_of_step(const struct sl_flow *flow)
{
    return flow->options.assume_sync ? SL_AARCH32_SEEKS_ISYNC : SL_AARCH32_SEEKS_ASYNC;
}

void sl_aarch32_reset(void *state, struct sl_flow *flow)
{
    struct sl_aarch32_decoder *decoder = state;

    sl_aarch32_parser_reset(&decoder->parser, flow->options.assume_sync);
    decoder->phase = phase_out_of_step(flow);
}

static void report_damage(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                          const struct sl_parsed *parsed, enum sl_gap_reason reason)
{
    if (decoder->phase == SL_AARCH32_SEEKS_ASYNC) {
        flow->totals.unsynced_bytes += parsed->size;
    } else {
        sl_flow_bad_packet(flow, reason, parsed->bytes, parsed->size, parsed->offset);
        if (reason != SL_GAP_CUT_PACKET)
            sl_flow_unsynced(flow, SL_UNSYNC_BAD_PACKET, parsed->offset);
    }
    decoder->phase =
        sl_aarch32_packet_of(parsed)->realigns ? SL_AARCH32_SEEKS_ISYNC : phase_out_of_step(flow);
}

bool sl_aarch32_admit(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                      const struct sl_parsed *parsed)
{
    bool aligned = decoder->phase != SL_AARCH32_SEEKS_ASYNC;

    switch (parsed->class) {
    case SL_PACKET_NORMAL:
        if (aligned)
            return true;
        flow->totals.unsynced_bytes += parsed->size;
        break;
    case SL_PACKET_SYNC:
        if (!aligned)
            decoder->phase = SL_AARCH32_SEEKS_ISYNC;
        break;
    case SL_PACKET_UNSYNCED: break;
    case SL_PACKET_RESERVED: report_damage(decoder, flow, parsed, SL_GAP_RESERVED_PACKET); break;
    case SL_PACKET_MALFORMED: report_damage(decoder, flow, parsed, SL_GAP_MALFORMED_PACKET); break;
    case SL_PACKET_CUT:
        if (sl_aarch32_packet_of(parsed)->intended != SL_AARCH32_ASYNC)
            report_damage(decoder, flow, parsed, SL_GAP_CUT_PACKET);
        break;
    }
    return false;
}

void sl_aarch32_check(struct sl_aarch32_decoder *decoder, struct sl_flow *flow, bool consistent,
                      uint64_t offset)
{
    if (consistent)
        return;
    sl_flow_unsynced(flow, SL_UNSYNC_BAD_CODE, offset);
    decoder->phase = phase_out_of_step(flow);
}

void sl_aarch32_start_at_branch(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                                const struct sl_aarch32_packet *packet, uint64_t offset)
{
    if (!flow->options.assume_sync || packet->kind != SL_AARCH32_BRANCH ||
        packet->address.sent_bits < 32)
        return;
    decoder->phase = SL_AARCH32_FOLLOWS;
    sl_aarch32_trace_on(flow, packet, offset);
}

bool sl_aarch32_restarts(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                         const struct sl_aarch32_packet *isync, uint64_t offset)
{
    if (decoder->phase == SL_AARCH32_FOLLOWS && isync->reason == SL_ISYNC_PERIODIC)
        return false;
    if (isync->reason == SL_ISYNC_OVERFLOW)
        sl_flow_gap(flow, (struct sl_gap){.reason = SL_GAP_OVERFLOW}, offset);
    sl_flow_lose_address(flow);
    decoder->phase = SL_AARCH32_FOLLOWS;
    return true;
}

void sl_aarch32_trace_on(struct sl_flow *flow, const struct sl_aarch32_packet *isync,
                         uint64_t offset)
{
    static const enum sl_trace_on_reason reasons[] = {
        [SL_ISYNC_OVERFLOW] = SL_TRACE_ON_OVERFLOW, [SL_ISYNC_DEBUG_EXIT] = SL_TRACE_ON_DEBUG_EXIT};

    sl_flow_emit(flow, &(struct sl_element){.kind = SL_ELEMENT_TRACE_ON,
                                            .trace_on_reason = reasons[isync->reason],
                                            .offset = offset});
}

bool sl_aarch32_next_context(const struct sl_flow *flow, const struct sl_aarch32_packet *packet,
                             struct sl_context *context)
{
    const struct sl_context *current = &flow->facts.context;

    *context = *current;
    if (packet->has_state) {
        context->has_security = true;
        context->security = packet->non_secure ? SL_NON_SECURE : SL_SECURE;
        context->has_exception_level = packet->hyp;
        context->exception_level = packet->hyp ? 2 : 0;
    }
    if (packet->kind == SL_AARCH32_VMID) {
        context->has_vmid = true;
        context->vmid = packet->value;
    } else if (packet->has_value) {
        context->has_context_id = true;
        context->context_id = packet->value;
    }

    bool differs = memcmp(context, current, sizeof *context) != 0;
    if (packet->has_address)
        context->isa = packet->address.isa;
    else if (flow->last_edge)
        context->isa = flow->graph->ranges[flow->last_edge].isa;
    return differs;
}

struct sl_exception sl_aarch32_exception(const struct sl_flow *flow,
                                         const struct sl_aarch32_packet *packet)
{
    bool known = sl_flow_knows_address(flow);

    return (struct sl_exception){
        .return_address = known ? sl_flow_position(flow)->start : 0,
        .name = sl_aarch32_exception_name(packet->exception, packet->m_profile),
        .number = packet->exception,
        .has_return_address = known};
}

void sl_aarch32_go_to(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                      const struct sl_aarch32_packet *packet, uint64_t offset)
{
    const struct sl_aarch32_address *address = &packet->address;

    if (packet->exception == SL_AARCH32_DEBUG_HALT && !packet->m_profile)
        return;
    if (packet->has_address && address->known_bits == 32)
        sl_aarch32_check(decoder, flow, sl_flow_address(flow, address->value, address->isa, offset),
                         offset);
}

void sl_aarch32_mark(struct sl_flow *flow, enum sl_element_kind kind, uint64_t offset)
{
    sl_flow_emit(flow, &(struct sl_element){.kind = (uint16_t)kind, .offset = offset});
}
