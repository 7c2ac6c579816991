#include "protocol/etm4/payload.h"

enum { TRANSACTION_FAILED = 0x18 };

static const uint8_t *cursor(const struct sl_etm4_reading *r)
{
    return r->bytes + SL_MIN(r->at, r->size);
}

static uint8_t take_byte(struct sl_etm4_reading *r)
{
    uint8_t byte = *cursor(r);
    r->at++;
    return byte;
}

static uint64_t take_bytes(struct sl_etm4_reading *r, unsigned count)
{
    uint64_t value = sl_load64(cursor(r)) & sl_low_mask(8 * count);
    r->at += count;
    return value;
}

static void skip_field(struct sl_etm4_reading *r, unsigned size)
{
    r->at += size;
    r->too_long |= size > SL_ETM4_LONGEST_VARINT;
}

static uint32_t take_varint(struct sl_etm4_reading *r, unsigned value_bytes)
{
    uint32_t value;
    skip_field(r, sl_etm4_varint(cursor(r), value_bytes, &value));
    return value;
}

static void set_address(struct sl_etm4_reading *r, uint64_t entry,
                        struct sl_etm4_provenance provenance)
{
    r->entry = entry;
    r->provenance = provenance;
    r->pushes = true;
    r->packet->has_address = true;
    r->packet->address = (struct sl_etm4_address){
        .value = entry & ~UINT64_C(1),
        .is1 = entry & 1,
        .sent_bits = provenance.sent_bits,
        .known_bits = r->parser->has_trace_info ? 64 : provenance.known_bits,
        .width = r->parser->has_trace_info ? 64 : provenance.width};
}

static void read_match(struct sl_etm4_reading *r)
{
    struct sl_etm4_provenance provenance = r->parser->provenance[r->packet->header & 3];

    if (!provenance.known_bits)
        provenance.known_bits = provenance.width = 64;
    set_address(r, sl_etm4_match(&r->parser->history, r->packet->header), provenance);
}

static void read_short_address(struct sl_etm4_reading *r, unsigned is1)
{
    struct sl_etm4_provenance provenance = r->parser->provenance[0];
    unsigned size = sl_etm4_short_size(cursor(r));

    provenance.sent_bits = (uint8_t)(8 * size + 1 - is1);
    provenance.known_bits = SL_MAX(provenance.known_bits, provenance.sent_bits);
    set_address(r, sl_etm4_short_address(r->parser->history.entries[0], cursor(r), is1),
                provenance);
    r->at += size;
}

static void read_long_address(struct sl_etm4_reading *r, unsigned size, unsigned is1)
{
    struct sl_etm4_provenance provenance = {
        .sent_bits = (uint8_t)(8 * size),
        .known_bits = (uint8_t)SL_MAX(r->parser->provenance[0].known_bits, 8 * size),
        .width = size == 8 || r->parser->is_64bit ? 64 : 32};

    set_address(r, sl_etm4_long_address(r->parser->history.entries[0], cursor(r), size, is1),
                provenance);
    r->at += size;
}

static void read_context(struct sl_etm4_reading *r)
{
    struct sl_etm4_context *context = &r->packet->context;
    uint8_t info = take_byte(r);

    context->has_payload = true;
    context->exception_level = info & 3;
    context->security = (uint8_t)(sl_bit(info, 3) << 1 | sl_bit(info, 5));
    context->is_64bit = sl_bit(info, 4);
    context->has_vmid = sl_bit(info, 6) && r->config->vmid_bytes;
    context->has_context_id = sl_bit(info, 7) && r->config->context_id_bytes;
    if (context->has_vmid)
        context->vmid = (uint32_t)take_bytes(r, r->config->vmid_bytes);
    if (context->has_context_id)
        context->context_id = (uint32_t)take_bytes(r, r->config->context_id_bytes);
}

static void read_trace_info(struct sl_etm4_reading *r)
{
    struct sl_etm4_trace_info *info = &r->packet->trace_info;
    uint32_t present = take_varint(r, 1);
    uint32_t fields[5] = {0};

    for (unsigned i = 0; i < SL_COUNT_OF(fields); i++)
        if (sl_bit(present, i))
            fields[i] = take_varint(r, 5);
    info->info = fields[0];
    info->key = fields[1];
    info->speculation = fields[2];
    info->threshold = sl_bit(info->info, 0) ? fields[3] : 0;
    info->has_speculation = sl_bit(present, 2);
    info->is_first = !r->parser->has_trace_info;
}

static void read_timestamp(struct sl_etm4_reading *r)
{
    uint64_t value = 0;
    unsigned bits = 0;

    for (bool more = true; more;) {
        uint8_t byte = take_byte(r);
        unsigned width = bits == 56 ? 8 : 7;
        value |= (byte & sl_low_mask(width)) << bits;
        bits += width;
        more = bits < 64 && (byte & 0x80);
    }
    r->packet->value = sl_replace_low(r->parser->timestamp, value, bits);
    r->packet->has_count = r->packet->header & 1;
    if (r->packet->has_count)
        r->packet->count = take_varint(r, 3) & (uint32_t)sl_low_mask(r->config->cycle_bits);
}

static void read_exception(struct sl_etm4_reading *r)
{
    struct sl_etm4_packet *packet = r->packet;
    struct sl_etm4_exception *exception = &packet->exception;
    uint8_t first = take_byte(r);
    unsigned type = sl_bits(first, 5, 1);
    bool has_no_address = r->config->is_ete && (type == 0 || type == TRANSACTION_FAILED);

    if (sl_bit(first, 7) || has_no_address) {
        uint8_t second = take_byte(r);
        if (sl_bit(first, 7)) {
            type |= sl_bits(second, 4, 0) << 5;
            exception->fault_pending = sl_bit(second, 5);
        }
    }
    exception->type = (uint16_t)type;
    exception->address_kind = (uint8_t)(sl_bit(first, 6) << 1 | sl_bit(first, 0));
    if (has_no_address && type <= TRANSACTION_FAILED) {
        packet->kind = type ? SL_ETM4_TRANSACTION_FAIL : SL_ETM4_PE_RESET;
        set_address(r, 0, (struct sl_etm4_provenance){64, 64, 64});
    }
}

static uint32_t read_cycle_commit(struct sl_etm4_reading *r)
{
    unsigned header = r->packet->header;
    uint32_t high_nibble = *cursor(r) >> 4;
    uint32_t depth = r->config->max_speculation + high_nibble;

    if (header >= 0x10)
        return sl_bits(header, 3, 2) + 1;
    if (header >= 0x0e)
        return take_varint(r, 5);
    if (header == 0x0c)
        return high_nibble + 1;
    return depth > 15 ? depth - 15 : 0;
}

static void read_cycles(struct sl_etm4_reading *r)
{
    struct sl_etm4_packet *packet = r->packet;

    packet->has_commit = r->config->commits_in_cycles;
    if (packet->has_commit)
        packet->commit = read_cycle_commit(r);
    packet->has_count = packet->header != 0x0f;
    if (packet->has_count) {
        skip_field(r, sl_etm4_cycle_field(packet->header, cursor(r), &packet->count));
        packet->count += r->parser->threshold;
    }
}

static void read_mispredict(struct sl_etm4_packet *packet)
{
    static const uint8_t atoms[] = {SL_NO_ATOMS, SL_ATOM_E, 7, SL_ATOM_N};
    bool format_3 = packet->kind == SL_ETM4_CANCEL_F3;

    packet->mispredict = true;
    packet->atoms = atoms[packet->header & (format_3 ? 1 : 3)];
    packet->cancel =
        format_3 ? sl_bits(packet->header, 2, 1) + 2 : packet->kind == SL_ETM4_CANCEL_F2;
}

static void read_q(struct sl_etm4_reading *r)
{
    unsigned form = r->packet->header & 0xf;

    if (form <= 2)
        read_match(r);
    else if (form <= 6)
        read_short_address(r, form == 6);
    else if (form <= 0xb)
        read_long_address(r, 4, form == 0xb);
    r->packet->has_count = form != 0xf;
    if (r->packet->has_count)
        r->packet->count = take_varint(r, 5);
}

static void read_conditional(struct sl_etm4_reading *r)
{
    struct sl_etm4_packet *packet = r->packet;

    if (packet->kind == SL_ETM4_CONDITIONAL_F3 || packet->kind == SL_ETM4_RESULT_F3) {
        packet->value = take_byte(r);
        return;
    }
    packet->value = take_varint(r, 5);
    if (packet->kind == SL_ETM4_RESULT_F1 && packet->header < 0x6c)
        packet->value |= (uint64_t)take_varint(r, 5) << 32;
}

void sl_etm4_read_payload(struct sl_etm4_reading *r)
{
    struct sl_etm4_packet *packet = r->packet;
    unsigned kind = packet->kind;

    switch (kind) {
    case SL_ETM4_RESERVED_CFG: packet->intended = sl_etm4_header_kind(packet->header); break;
    case SL_ETM4_TRACE_INFO: read_trace_info(r); break;
    case SL_ETM4_TIMESTAMP: read_timestamp(r); break;
    case SL_ETM4_EXCEPTION: read_exception(r); break;
    case SL_ETM4_INSTRUMENTATION:
        packet->level = take_byte(r);
        packet->value = take_bytes(r, 8);
        break;
    case SL_ETM4_CYCLES_F1:
    case SL_ETM4_CYCLES_F2:
    case SL_ETM4_CYCLES_F3: read_cycles(r); break;
    case SL_ETM4_COMMIT: packet->commit = take_varint(r, 5); break;
    case SL_ETM4_CANCEL_F1:
    case SL_ETM4_CANCEL_F1_MISPREDICT:
        packet->cancel = take_varint(r, 5);
        packet->mispredict = kind == SL_ETM4_CANCEL_F1_MISPREDICT;
        break;
    case SL_ETM4_MISPREDICT:
    case SL_ETM4_CANCEL_F2:
    case SL_ETM4_CANCEL_F3: read_mispredict(packet); break;
    case SL_ETM4_CONDITIONAL_F1:
    case SL_ETM4_CONDITIONAL_F3:
    case SL_ETM4_RESULT_F1:
    case SL_ETM4_RESULT_F3: read_conditional(r); break;
    case SL_ETM4_CONTEXT:
        if (packet->header & 1)
            read_context(r);
        break;
    case SL_ETM4_CONTEXT_32_IS0:
    case SL_ETM4_CONTEXT_32_IS1:
        read_long_address(r, 4, kind == SL_ETM4_CONTEXT_32_IS1);
        read_context(r);
        break;
    case SL_ETM4_CONTEXT_64_IS0:
    case SL_ETM4_CONTEXT_64_IS1:
        read_long_address(r, 8, kind == SL_ETM4_CONTEXT_64_IS1);
        read_context(r);
        break;
    case SL_ETM4_ADDRESS_MATCH:
    case SL_ETM4_SOURCE_MATCH: read_match(r); break;
    case SL_ETM4_ADDRESS_SHORT_IS0:
    case SL_ETM4_SOURCE_SHORT_IS0: read_short_address(r, 0); break;
    case SL_ETM4_ADDRESS_SHORT_IS1:
    case SL_ETM4_SOURCE_SHORT_IS1: read_short_address(r, 1); break;
    case SL_ETM4_ADDRESS_32_IS0:
    case SL_ETM4_SOURCE_32_IS0: read_long_address(r, 4, 0); break;
    case SL_ETM4_ADDRESS_32_IS1:
    case SL_ETM4_SOURCE_32_IS1: read_long_address(r, 4, 1); break;
    case SL_ETM4_ADDRESS_64_IS0:
    case SL_ETM4_SOURCE_64_IS0: read_long_address(r, 8, 0); break;
    case SL_ETM4_ADDRESS_64_IS1:
    case SL_ETM4_SOURCE_64_IS1: read_long_address(r, 8, 1); break;
    case SL_ETM4_Q: read_q(r); break;
    default: break;
    }
}
