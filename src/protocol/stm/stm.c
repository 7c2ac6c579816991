/* The meaning of STM packets. */
#include "protocol/software.h"
#include "protocol/stm/packet.h"

static enum sl_status init(void *state, const struct sl_source *source, struct sl_flow *flow)
{
    (void)source, (void)flow;
    sl_stm_list_shapes(state);
    return SL_OK;
}

static void reset(void *state, struct sl_flow *flow)
{
    (void)flow;
    *(struct sl_stm_state *)state = (struct sl_stm_state){0};
}

static void emit(struct sl_flow *flow, const struct sl_parsed *parsed, enum sl_stm_kind kind)
{
    const struct sl_stm_packet *packet = sl_stm_packet_of(parsed);
    const struct sl_stm_state *state = &packet->state;
    struct sl_stm item = {
        .value = packet->value,
        .timestamp = packet->has_timestamp ? state->timestamp : 0,
        .master = state->master,
        .channel = state->channel,
        .kind = kind,
        .bits = (uint8_t)(4 * packet->nibbles),
        /* The frequency is the whole STM's, and comes before it has named any master. */
        .has_master = state->master_known && (kind != SL_STM_FREQUENCY || state->master_sent),
        .has_timestamp = packet->has_timestamp,
        .marked = packet->marked || kind == SL_STM_FLAG,
    };

    sl_flow_emit(
        flow, &(struct sl_element){.kind = SL_ELEMENT_STM, .stm = item, .offset = parsed->offset});
}

static void emit_loss(struct sl_flow *flow, const struct sl_parsed *parsed, enum sl_stm_kind kind)
{
    emit(flow, parsed, kind);
    sl_software_overflow(flow, parsed);
}

static void apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    const struct sl_stm_packet *packet = sl_stm_packet_of(parsed);

    (void)state;
    switch (packet->kind) {
    case SL_STM_PACKET_D4:
    case SL_STM_PACKET_D8:
    case SL_STM_PACKET_D16:
    case SL_STM_PACKET_D32:
    case SL_STM_PACKET_D64: emit(flow, parsed, SL_STM_DATA); break;
    case SL_STM_PACKET_FLAG: emit(flow, parsed, SL_STM_FLAG); break;
    case SL_STM_PACKET_TRIG: emit(flow, parsed, SL_STM_TRIGGER); break;
    case SL_STM_PACKET_FREQ:
    case SL_STM_PACKET_FREQ_40: emit(flow, parsed, SL_STM_FREQUENCY); break;
    case SL_STM_PACKET_NULL:
        if (packet->has_timestamp)
            emit(flow, parsed, SL_STM_TIME);
        break;
    case SL_STM_PACKET_CERR: emit_loss(flow, parsed, SL_STM_CHANNEL_ERROR); break;
    case SL_STM_PACKET_MERR: emit_loss(flow, parsed, SL_STM_MASTER_ERROR); break;
    case SL_STM_PACKET_GERR: emit_loss(flow, parsed, SL_STM_GLOBAL_ERROR); break;
    case SL_STM_PACKET_INCOMPLETE:
    case SL_STM_PACKET_BAD_SEQUENCE:
    case SL_STM_PACKET_RESERVED: {
        struct sl_parsed whole = *parsed;
        uint8_t bytes[SL_MAX_PACKET];

        whole.size = (uint32_t)sl_stm_touched_bytes(parsed, bytes);
        whole.bytes = bytes;
        sl_software_damage(flow, &whole);
        break;
    }
    default: break;
    }
}

const struct sl_protocol_ops sl_stm_ops = {
    .state_size = sizeof(struct sl_stm_counter),
    .init = init,
    .reset = reset,
    .parse = sl_stm_parse,
    .apply = apply,
    .run = sl_stm_run,
    .text = sl_stm_text,
};
