#include "util/text.h"
#include "protocol/itm/dwt.h"
#include "protocol/itm/packet.h"

static const struct {
    struct sl_snippet name, description;
} kinds[] = {
#define X(id, name, description) {SL_SNIPPET(name), SL_SNIPPET(description)},
    SL_ITM_PACKETS(X)
#undef X
};

static char *put_value(char *out, const struct sl_itm_packet *packet)
{
    return sl_put_hex(sl_put(out, "0x"), packet->value, 2 * SL_MAX(packet->size, 1));
}

static char *put_counters(char *out, unsigned wrapped)
{
    static const char *const names[] = {" CPI ", " EXC ", " Sleep ", " LSU ", " Fold ", " CYC "};

    out = sl_put_hex(sl_put(out, "[Event Counter: 0x"), wrapped, 2);
    out = sl_put(out, "; Flags: ");
    for (unsigned bit = 0; bit < SL_COUNT_OF(names); bit++)
        out = sl_put(out, sl_bit(wrapped, bit) ? names[bit] : " --- ");
    return sl_put(out, "] ");
}

static char *put_exception(char *out, uint32_t value)
{
    static const char *const actions[] = {"(reserved) ]", "(entered) ]", "(exited) ]",
                                          "(returned to) ]"};

    out = sl_put_hex(sl_put(out, "[Exception Num:  0x"), sl_bits(value, 8, 0), 4);
    return sl_put(out, actions[sl_bits(value, 13, 12)]);
}

static char *put_watch(char *out, const struct sl_itm_packet *packet, const char *label,
                       const char *end)
{
    out = sl_put_hex(sl_put(out, "[Data Trc: comp="), sl_dwt_comparator(packet->id), 1);
    return sl_put(put_value(sl_put(out, label), packet), end);
}

static char *put_dwt(char *out, const struct sl_itm_packet *packet)
{
    out = sl_put(sl_put_hex(sl_put(out, "{desc: 0x"), packet->id, 2), "} ");
    switch (sl_dwt_kind_of(packet->id, packet->size)) {
    case SL_DWT_COUNTERS: return put_counters(out, (uint32_t)packet->value);
    case SL_DWT_EXCEPTION: return put_exception(out, (uint32_t)packet->value);
    case SL_DWT_PC_SAMPLE:
    case SL_DWT_SLEEP_SAMPLE: return sl_put(put_value(sl_put(out, "[PC Sample: "), packet), "] ");
    case SL_DWT_WATCH_PC: return put_watch(out, packet, "; PC Value=", " ] ");
    case SL_DWT_WATCH_ADDRESS: return put_watch(out, packet, "; Address=", " ] ");
    case SL_DWT_WATCH_READ: return put_watch(out, packet, "; Val read: ", "] ");
    case SL_DWT_WATCH_WRITE: return put_watch(out, packet, "; Val write: ", "] ");
    default: return sl_put(out, "[Reserved discriminator value] ");
    }
}

static char *put_local_time(char *out, const struct sl_itm_packet *packet)
{
    static const char *const relations[] = {" { TS Sync }", " { TS Delayed }",
                                            " { TS Sync, Packet Delayed }",
                                            " { TS Delayed, Packet Delayed }"};

    return sl_put(put_value(out, packet), relations[packet->id & 3]);
}

static char *put_global_low(char *out, const struct sl_itm_packet *packet)
{
    out = sl_put_decimal(sl_put(out, "{ TS bits ["), SL_MIN(7U * packet->size - 1, 25));
    out = sl_put(out, packet->clock_changed ? ":0], Clk change" : ":0]");
    return put_value(sl_put(out, packet->high_changed ? ", Clk wrap} " : "} "), packet);
}

static char *put_global_high(char *out, const struct sl_itm_packet *packet)
{
    if (packet->size <= 4)
        return put_value(sl_put(out, "{ TS bits [47:26]} "), packet);
    return sl_put_hex(sl_put(out, "{ TS bits [63:26]} 0x"), packet->value, 10);
}

static char *put_extension(char *out, const struct sl_itm_packet *packet)
{
    if (sl_itm_sets_page(packet))
        return put_value(sl_put(out, "{stim port page} "), packet);
    out = sl_put(out, "{unknown extension type, ");
    out = sl_put_decimal(out, packet->size < 4 ? 3U + 7 * packet->size : 32);
    return sl_put_hex(sl_put(out, " bits } 0x"), packet->value, 1U + 2 * packet->size);
}

static char *put_fields(char *out, const struct sl_itm_packet *packet)
{
    switch (packet->kind) {
    case SL_ITM_PACKET_STIMULUS:
        out = sl_put_hex(sl_put(out, "{src id: 0x"), packet->id, 2);
        return put_value(sl_put(out, "}  "), packet);
    case SL_ITM_PACKET_HARDWARE: return put_dwt(out, packet);
    case SL_ITM_PACKET_LOCAL_TIME: return put_local_time(out, packet);
    case SL_ITM_PACKET_GLOBAL_LOW: return put_global_low(out, packet);
    case SL_ITM_PACKET_GLOBAL_HIGH: return put_global_high(out, packet);
    case SL_ITM_PACKET_EXTENSION: return put_extension(out, packet);
    case SL_ITM_PACKET_INCOMPLETE:
    case SL_ITM_PACKET_BAD_SEQUENCE:
        return sl_put(sl_put_snippet(sl_put(out, "[Init type: "), &kinds[packet->intended].name),
                      "] ");
    default: return out;
    }
}

char *sl_itm_text(char *out, const struct sl_parsed *parsed)
{
    const struct sl_itm_packet *packet = sl_itm_packet_of(parsed);

    out = put_fields(sl_put(sl_put_snippet(out, &kinds[packet->kind].name), ": "), packet);
    return sl_put(sl_put_snippet(sl_put(out, "; '"), &kinds[packet->kind].description), "'");
}

size_t sl_itm_listed_bytes(const struct sl_parsed *parsed, uint8_t *out)
{
    const struct sl_itm_packet *packet = sl_itm_packet_of(parsed);

    memcpy(out, parsed->bytes, parsed->size);
    if (packet->kind == SL_ITM_PACKET_GLOBAL_LOW && packet->size == 4)
        out[4] &= 0x1f;
    return parsed->size;
}
