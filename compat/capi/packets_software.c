#include "capi/packets.h"
#include "protocol/itm/packet.h"
#include "protocol/stm/packet.h"

#define STM(kind, type) [SL_STM_PACKET_##kind] = STM_PKT_##type
#define ITM(kind, type) [SL_ITM_PACKET_##kind] = ITM_PKT_##type

/* The packets that OpenCSD lacks go as their nearest kin. */
static const uint16_t stm_types[] = {STM(RESERVED, RESERVED),
                                     STM(NOT_SYNC, NOTSYNC),
                                     STM(INCOMPLETE, INCOMPLETE_EOT),
                                     STM(BAD_SEQUENCE, BAD_SEQUENCE),
                                     STM(ASYNC, ASYNC),
                                     STM(VERSION, VERSION),
                                     STM(FREQ, FREQ),
                                     STM(NULL, NULL),
                                     STM(TRIG, TRIG),
                                     STM(GERR, GERR),
                                     STM(MERR, MERR),
                                     STM(M8, M8),
                                     STM(C8, C8),
                                     STM(C16, C16),
                                     STM(FLAG, FLAG),
                                     STM(D4, D4),
                                     STM(D8, D8),
                                     STM(D16, D16),
                                     STM(D32, D32),
                                     STM(D64, D64),
                                     STM(M16, M8),
                                     STM(FREQ_40, FREQ),
                                     STM(CERR, MERR)};

static const uint16_t itm_types[] = {ITM(NOT_SYNC, NOTSYNC),
                                     ITM(INCOMPLETE, INCOMPLETE_EOT),
                                     ITM(BAD_SEQUENCE, BAD_SEQUENCE),
                                     ITM(RESERVED, RESERVED),
                                     ITM(ASYNC, ASYNC),
                                     ITM(OVERFLOW, OVERFLOW),
                                     ITM(STIMULUS, SWIT),
                                     ITM(HARDWARE, DWT),
                                     ITM(LOCAL_TIME, TS_LOCAL),
                                     ITM(GLOBAL_LOW, TS_GLOBAL_1),
                                     ITM(GLOBAL_HIGH, TS_GLOBAL_2),
                                     ITM(EXTENSION, EXTENSION)};

static bool is_unfinished(const struct sl_parsed *parsed)
{
    return parsed->class == SL_PACKET_CUT || parsed->class == SL_PACKET_MALFORMED;
}

void dcd_export_stm(union dcd_packet *any, const struct sl_parsed *parsed)
{
    const struct sl_stm_packet *packet = sl_stm_packet_of(parsed);
    const struct sl_stm_state *state = &packet->state;

    any->stm = (ocsd_stm_pkt){
        .type = stm_types[packet->kind],
        .master = (uint8_t)state->master,
        .channel = state->channel,
        .timestamp = state->timestamp,
        .pkt_ts_bits = packet->timestamp_bits,
        .pkt_has_ts = packet->has_timestamp,
        .ts_type = state->time_code > SL_STM_TIME_GRAY ? STM_TS_NATBINARY : state->time_code,
        .pkt_has_marker = packet->marked,
        .payload.D64 = packet->value,
        .err_type = is_unfinished(parsed) ? stm_types[packet->intended] : STM_PKT_NO_ERR_TYPE};
}

void dcd_import_stm(struct sl_parsed *parsed, const void *any)
{
#define X(id, nibbles, name, description) nibbles,
    static const uint8_t payload_nibbles[] = { SL_STM_PACKETS(X) };
#undef X
    const ocsd_stm_pkt *packet = any;
    size_t kinds = SL_COUNT_OF(stm_types);
    uint8_t kind = dcd_kind_of(packet->type, stm_types, kinds, SL_STM_PACKET_RESERVED);

    *(struct sl_stm_packet *)parsed->fields = (struct sl_stm_packet){
        .state = {.timestamp = packet->timestamp,
                  .master = packet->master,
                  .channel = packet->channel},
        .value = packet->payload.D64 & sl_low_mask(4U * payload_nibbles[kind]),
        .kind = kind,
        .intended = dcd_kind_of(packet->err_type, stm_types, kinds, SL_STM_PACKET_RESERVED),
        .nibbles = payload_nibbles[kind],
        .timestamp_bits = packet->pkt_ts_bits,
        .has_timestamp = packet->pkt_has_ts,
        .marked = packet->pkt_has_marker};
}

/* An extension's src_id is its source in bit 7, and the number of its value's top bit. */
enum { EXTENSION_SOURCE_BIT = 7, EXTENSION_HEADER_TOP = 2, EXTENSION_TOP = 31 };

static uint8_t itm_src_id(const struct sl_itm_packet *packet)
{
    if (packet->kind == SL_ITM_PACKET_GLOBAL_LOW)
        return (uint8_t)(packet->high_changed << 1 | packet->clock_changed);
    if (packet->kind != SL_ITM_PACKET_EXTENSION)
        return packet->id;
    return (uint8_t)(packet->id << EXTENSION_SOURCE_BIT |
                     (packet->size < 4 ? EXTENSION_HEADER_TOP + 7 * packet->size : EXTENSION_TOP));
}

void dcd_export_itm(union dcd_packet *any, const struct sl_parsed *parsed)
{
    const struct sl_itm_packet *packet = sl_itm_packet_of(parsed);
    bool has_value = packet->kind >= SL_ITM_PACKET_STIMULUS;

    any->itm = (ocsd_itm_pkt){.type = itm_types[packet->kind],
                              .src_id = itm_src_id(packet),
                              .value = (uint32_t)packet->value,
                              .val_sz = has_value ? SL_MIN(SL_MAX(packet->size, 1), 5) : 0,
                              .val_ext = (uint8_t)(packet->value >> 32),
                              .err_type = is_unfinished(parsed) ? itm_types[packet->intended]
                                                                : ITM_PKT_NO_ERR_TYPE};
}

void dcd_import_itm(struct sl_parsed *parsed, const void *any)
{
    const ocsd_itm_pkt *packet = any;
    struct sl_itm_packet *out = (struct sl_itm_packet *)parsed->fields;
    size_t kinds = SL_COUNT_OF(itm_types);

    *out = (struct sl_itm_packet){
        .value = (uint64_t)packet->val_ext << 32 | packet->value,
        .kind = dcd_kind_of(packet->type, itm_types, kinds, SL_ITM_PACKET_RESERVED),
        .intended = dcd_kind_of(packet->err_type, itm_types, kinds, SL_ITM_PACKET_RESERVED),
        .id = packet->src_id,
        .size = SL_MIN(packet->val_sz, 5),
        .clock_changed = sl_bit(packet->src_id, 0),
        .high_changed = sl_bit(packet->src_id, 1)};
    if (out->kind == SL_ITM_PACKET_EXTENSION) {
        out->id = sl_bit(packet->src_id, EXTENSION_SOURCE_BIT);
        out->size = (packet->src_id & EXTENSION_TOP) / 7;
    }
}
