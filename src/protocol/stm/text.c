#include "util/text.h"
#include "protocol/stm/packet.h"

static const struct {
    struct sl_snippet name, description;
} kinds[] = {
#define X(id, nibbles, name, description) {SL_SNIPPET(name), SL_SNIPPET(description)},
    SL_STM_PACKETS(X)
#undef X
};

/* Writes in any case, so that there is no branch. */
SL_INLINE char *put_if(char *out, bool condition, const char *text)
{
    sl_put(out, text);
    return out + condition * strlen(text);
}

static char *put_intended(char *out, const struct sl_stm_packet *packet)
{
    if (packet->intended == SL_STM_PACKET_RESERVED)
        return out;
    out = sl_put_snippet(sl_put(out, "["), &kinds[packet->intended].name);
    return sl_put(out, packet->marked ? "M]" : "]");
}

static char *put_fields(char *out, const struct sl_stm_packet *packet)
{
    switch (packet->kind) {
    case SL_STM_PACKET_D4:
    case SL_STM_PACKET_D8:
    case SL_STM_PACKET_D16:
    case SL_STM_PACKET_D32:
    case SL_STM_PACKET_D64:
        return sl_put_hex(sl_put(out, "; Data=0x"), packet->value, packet->nibbles);
    case SL_STM_PACKET_M8:
    case SL_STM_PACKET_M16:
        return sl_put_hex(sl_put(out, "; Master=0x"), packet->state.master, packet->nibbles);
    case SL_STM_PACKET_C8:
    case SL_STM_PACKET_C16: return sl_put_hex(sl_put(out, "; Chan=0x"), packet->state.channel, 4);
    case SL_STM_PACKET_VERSION: return sl_put_decimal(sl_put(out, "; Ver="), packet->value);
    case SL_STM_PACKET_FREQ:
    case SL_STM_PACKET_FREQ_40:
        return sl_put(sl_put_decimal(sl_put(out, "; Freq="), packet->value), "Hz");
    case SL_STM_PACKET_TRIG: return sl_put_hex(sl_put(out, "; TrigData=0x"), packet->value, 2);
    case SL_STM_PACKET_INCOMPLETE:
    case SL_STM_PACKET_BAD_SEQUENCE: return put_intended(out, packet);
    default: return out;
    }
}

static char *put_timestamp(char *out, const struct sl_stm_packet *packet)
{
    uint64_t time = packet->state.timestamp;

    out = sl_put_upper_hex(sl_put(out, "; TS=0x"), time, 16);
    if (!packet->timestamp_bits)
        return out;
    out = sl_put_upper_hex(sl_put(out, " ~[0x"), time & sl_low_mask(packet->timestamp_bits), 1);
    return sl_put(out, "]");
}

char *sl_stm_text(char *out, const struct sl_parsed *parsed)
{
    const struct sl_stm_packet *packet = sl_stm_packet_of(parsed);
    bool marked = packet->marked & (packet->kind >= SL_STM_PACKET_D4);
    bool timed = packet->has_timestamp && packet->kind != SL_STM_PACKET_NULL;

    out = put_if(put_if(sl_put_snippet(out, &kinds[packet->kind].name), marked, "M"), timed, "TS");
    out = sl_put_snippet(sl_put(out, ":"), &kinds[packet->kind].description);
    out = put_if(put_if(out, marked, " + marker"), timed, " + timestamp");
    out = put_fields(out, packet);
    return packet->has_timestamp ? put_timestamp(out, packet) : out;
}

size_t sl_stm_listed_bytes(const struct sl_parsed *parsed, uint8_t *out)
{
    const struct sl_stm_packet *packet = sl_stm_packet_of(parsed);

    if (packet->ends_search) {
        memset(out, 0xff, 10);
        out[10] = 0x0f;
        return 11;
    }

    size_t size = sl_stm_touched_bytes(parsed, out);
    if (packet->starts_high)
        out[0] &= 0xf0;
    return size;
}
