/* The meaning of ITM packets. */
#include "protocol/itm/search.h"
#include "protocol/software.h"

enum { TCR_PRESCALED = 4, GLOBAL_LOW_BITS = 26, PAGE_PORTS = 32 };

struct itm {
    uint64_t local_time, global_time;
    struct sl_itm_search search;
    uint8_t prescaler_shift;
    uint8_t page;
    bool has_global_high, overflowed, clock_changed;
};

static enum sl_status init(void *state, const struct sl_source *source, struct sl_flow *flow)
{
    struct itm *itm = state;
    uint32_t tcr = source->regs[SL_REG_ITMTCR];

    itm->search = sl_itm_search_start(!flow->options.assume_sync);
    if (sl_bit(tcr, TCR_PRESCALED))
        itm->prescaler_shift = (uint8_t)(2 * sl_bits(tcr, 9, 8));
    return SL_OK;
}

static void lose_sync(struct itm *itm)
{
    itm->search = (struct sl_itm_search){.needs_sync = itm->search.needs_sync};
}

static void reset(void *state, struct sl_flow *flow)
{
    struct itm *itm = state;

    (void)flow;
    *itm = (struct itm){.search = itm->search, .prescaler_shift = itm->prescaler_shift};
    if (!sl_itm_search_is_at_start(&itm->search))
        lose_sync(itm);
}

static enum sl_packet_class class_of(enum sl_itm_packet_kind kind)
{
    switch (kind) {
    case SL_ITM_PACKET_NOT_SYNC: return SL_PACKET_UNSYNCED;
    case SL_ITM_PACKET_INCOMPLETE: return SL_PACKET_CUT;
    case SL_ITM_PACKET_BAD_SEQUENCE: return SL_PACKET_MALFORMED;
    case SL_ITM_PACKET_RESERVED: return SL_PACKET_RESERVED;
    case SL_ITM_PACKET_ASYNC: return SL_PACKET_SYNC;
    default: return SL_PACKET_NORMAL;
    }
}

static bool parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct itm *itm = state;
    struct sl_itm_packet *packet = (struct sl_itm_packet *)out->fields;
    size_t used = 0;

    /* A search that finds a header has seen all of its packet. */
    if (!itm->search.found && !sl_itm_search(&itm->search, bytes, size, last, &used))
        return false;
    if (used)
        *packet = (struct sl_itm_packet){.kind = SL_ITM_PACKET_NOT_SYNC};
    else
        used = sl_itm_read(bytes, size, packet);
    if (!used) {
        if (!last)
            return false;
        packet->kind = SL_ITM_PACKET_INCOMPLETE;
        used = size;
    }
    out->size = (uint32_t)used;
    out->class = class_of(packet->kind);
    if (out->class == SL_PACKET_MALFORMED || out->class == SL_PACKET_RESERVED)
        lose_sync(itm);
    return true;
}

static void emit(struct itm *itm, struct sl_flow *flow, struct sl_itm item, uint64_t offset)
{
    item.after_overflow = itm->overflowed;
    itm->overflowed = false;
    sl_flow_emit(flow, &(struct sl_element){.kind = SL_ELEMENT_ITM, .itm = item, .offset = offset});
}

static void apply_global(struct itm *itm, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    const struct sl_itm_packet *packet = sl_itm_packet_of(parsed);

    if (packet->kind == SL_ITM_PACKET_GLOBAL_HIGH) {
        itm->global_time =
            sl_replace_low(packet->value << GLOBAL_LOW_BITS, itm->global_time, GLOBAL_LOW_BITS);
        itm->has_global_high = true;
    } else {
        itm->global_time = sl_replace_low(itm->global_time, packet->value,
                                          SL_MIN(7U * packet->size, GLOBAL_LOW_BITS));
        itm->has_global_high &= !packet->high_changed;
        itm->clock_changed |= packet->clock_changed;
    }
    if (!itm->has_global_high)
        return;

    struct sl_itm item = {
        .kind = SL_ITM_GLOBAL_TIME, .time = itm->global_time, .clock_changed = itm->clock_changed};
    itm->clock_changed = false;
    emit(itm, flow, item, parsed->offset);
}

static void apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    struct itm *itm = state;
    const struct sl_itm_packet *packet = sl_itm_packet_of(parsed);
    struct sl_itm item = {
        .value = (uint32_t)packet->value, .port = packet->id, .size = packet->size};

    switch (packet->kind) {
    case SL_ITM_PACKET_STIMULUS:
        item.kind = SL_ITM_STIMULUS;
        item.port += itm->page * PAGE_PORTS;
        emit(itm, flow, item, parsed->offset);
        break;
    case SL_ITM_PACKET_HARDWARE:
        item.kind = SL_ITM_HARDWARE;
        emit(itm, flow, item, parsed->offset);
        break;
    case SL_ITM_PACKET_LOCAL_TIME:
        itm->local_time += packet->value << itm->prescaler_shift;
        item.kind = SL_ITM_LOCAL_TIME;
        item.time = itm->local_time;
        emit(itm, flow, item, parsed->offset);
        break;
    case SL_ITM_PACKET_GLOBAL_LOW:
    case SL_ITM_PACKET_GLOBAL_HIGH: apply_global(itm, flow, parsed); break;
    case SL_ITM_PACKET_EXTENSION:
        if (sl_itm_sets_page(packet))
            itm->page = (uint8_t)packet->value;
        break;
    case SL_ITM_PACKET_OVERFLOW:
        itm->overflowed = true;
        itm->local_time = 0;
        sl_software_overflow(flow, parsed);
        break;
    case SL_ITM_PACKET_INCOMPLETE:
    case SL_ITM_PACKET_BAD_SEQUENCE:
    case SL_ITM_PACKET_RESERVED:
        itm->has_global_high = false;
        sl_software_damage(flow, parsed);
        break;
    default: break;
    }
}

/* The size of a packet that always makes one element; 0 for other headers, and CHAINED for a long
 * local timestamp. */
enum { CHAINED = 8 };
#define SIZES_16(first) first, 2, 3, 5, 0, 2, 3, 5, 0, 2, 3, 5, 0, 2, 3, 5
static const uint8_t simple_sizes[256] = {
    SIZES_16(0),       SIZES_16(1),       SIZES_16(1),       SIZES_16(1),
    SIZES_16(1),       SIZES_16(1),       SIZES_16(1),       SIZES_16(0),
    SIZES_16(0),       SIZES_16(0),       SIZES_16(0),       SIZES_16(0),
    SIZES_16(CHAINED), SIZES_16(CHAINED), SIZES_16(CHAINED), SIZES_16(CHAINED),
};

/* If nobody wants the elements, their number needs only the packets' sizes. */
static void run(void *state, struct sl_flow *flow, struct sl_input *input)
{
    const struct itm *itm = state;
    size_t at = input->at;
    uint64_t count = 0;

    if (!itm->search.found || flow->options.kinds & SL_KIND_BIT(SL_ELEMENT_ITM))
        return;
    while (at + SL_ITM_LONGEST <= input->size) {
        uint64_t word = sl_load64(input->data + at);
        uint64_t last_bytes = (~word & UINT64_C(0x8080808000)) | UINT64_C(1) << 63;
        unsigned chained = (unsigned)__builtin_ctzll(last_bytes) / 8 + 1;
        unsigned simple = simple_sizes[(uint8_t)word];
        unsigned size = (simple & (CHAINED - 1)) | (chained & -(simple / CHAINED));

        if (SL_UNLIKELY(size - 1 >= 5))
            break;
        at += size;
        count++;
    }
    flow->totals.elements[SL_ELEMENT_ITM] += count;
    input->at = at;
}

const struct sl_protocol_ops sl_itm_ops = {
    .state_size = sizeof(struct itm),
    .init = init,
    .reset = reset,
    .parse = parse,
    .apply = apply,
    .run = run,
    .text = sl_itm_text,
};
