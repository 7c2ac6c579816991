/* Packets to queue entries. */
#include "protocol/etm4/decoder.h"

static struct sl_etm4_entry entry_of(enum sl_etm4_entry_kind kind, const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    struct sl_etm4_entry entry = {.kind = (uint8_t)kind, .offset = parsed->offset};

    entry.value = packet->has_address ? packet->address.value | packet->address.is1 : packet->value;
    entry.number = packet->count;
    entry.flags = packet->has_count ? SL_ENTRY_HAS_VALUE : 0;
    entry.p0_count = kind <= SL_ENTRY_FUNCTION_RETURN;
    return entry;
}

static struct sl_etm4_entry numbered_entry(enum sl_etm4_entry_kind kind, uint32_t number,
                                           unsigned p0_count, const struct sl_parsed *parsed)
{
    struct sl_etm4_entry entry = entry_of(kind, parsed);

    entry.number = number;
    entry.p0_count = (uint16_t)p0_count;
    return entry;
}

static struct sl_etm4_entry context_entry(const struct sl_etm4_decoder *decoder,
                                          const struct sl_parsed *parsed)
{
    const struct sl_etm4_context *context = &decoder->parser.context;
    /* What Trace Info resets the context to is a whole one for an M-profile core. */
    bool is_whole = context->has_payload || (decoder->config.m_profile && !decoder->knows_context);

    return (struct sl_etm4_entry){
        .kind = SL_ENTRY_CONTEXT,
        .offset = parsed->offset,
        .value = (uint64_t)context->vmid << 32 | context->context_id,
        .number = (uint32_t)context->security << 2 | context->exception_level,
        .flags = (is_whole ? SL_ENTRY_HAS_VALUE : 0) |
                 (context->has_context_id ? SL_ENTRY_HAS_CONTEXT_ID : 0) |
                 (context->has_vmid ? SL_ENTRY_HAS_VMID : 0) |
                 (context->is_64bit ? SL_ENTRY_IS_64BIT : 0) |
                 (decoder->parser.history.entries[0] & 1 ? SL_ENTRY_IS1 : 0)};
}

static void add_context(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                        const struct sl_parsed *parsed)
{
    struct sl_etm4_entry entry = context_entry(decoder, parsed);

    if (decoder->awaits_address) {
        entry.offset = decoder->addressee.offset;
        entry.flags |= SL_ENTRY_PART_OF_NEXT;
    }
    sl_etm4_add(decoder, flow, entry);
}

static void add_lone_context(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                             const struct sl_parsed *parsed)
{
    struct sl_etm4_entry address = {.kind = SL_ENTRY_ADDRESS,
                                    .flags = SL_ENTRY_WIDENS,
                                    .value = decoder->parser.history.entries[0],
                                    .offset = parsed->offset};

    add_context(decoder, flow, parsed);
    if (sl_etm4_packet_of(parsed)->context.is_64bit && address.value >> 32)
        sl_etm4_add(decoder, flow, address);
}

static void add_target_address(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                               const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    struct sl_etm4_entry address = entry_of(SL_ENTRY_ADDRESS, parsed);
    struct sl_etm4_entry *addressee = &decoder->addressee;

    if (decoder->awaits_address) {
        addressee->value = address.value;
        addressee->flags |= SL_ENTRY_HAS_VALUE;
    }
    if (decoder->awaits_address && addressee->kind == SL_ENTRY_Q) {
        decoder->awaits_address = false;
        sl_etm4_add(decoder, flow, *addressee);
    }
    if (packet->context.has_payload)
        add_context(decoder, flow, parsed);
    sl_etm4_add(decoder, flow, decoder->awaits_address ? *addressee : address);
    decoder->awaits_address = false;
}

static void await_address(struct sl_etm4_decoder *decoder, struct sl_etm4_entry addressee)
{
    decoder->addressee = addressee;
    decoder->awaits_address = true;
}

static void add_exception(struct sl_etm4_decoder *decoder, const struct sl_parsed *parsed)
{
    const struct sl_etm4_exception *exception = &sl_etm4_packet_of(parsed)->exception;
    struct sl_etm4_entry entry = numbered_entry(SL_ENTRY_EXCEPTION, exception->type, 1, parsed);

    if (exception->address_kind == 2)
        entry.flags |= SL_ENTRY_AT_BRANCH_TARGET;
    await_address(decoder, entry);
}

/* In ETE the byte of an Ignore packet, straight after an exception, says "address unknown". */
static void add_ignore(struct sl_etm4_decoder *decoder, struct sl_flow *flow)
{
    if (decoder->awaits_address && decoder->config.is_ete &&
        decoder->addressee.kind == SL_ENTRY_EXCEPTION) {
        decoder->awaits_address = false;
        sl_etm4_add(decoder, flow, decoder->addressee);
    }
}

/* False unless the packet adds exactly this one entry. */
static bool simple_entry(const struct sl_etm4_config *config, const struct sl_parsed *parsed,
                         struct sl_etm4_entry *entry)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);

    switch (packet->kind) {
    case SL_ETM4_TRACE_INFO: *entry = entry_of(SL_ENTRY_TRACE_INFO, parsed); break;
    case SL_ETM4_TIMESTAMP: *entry = entry_of(SL_ENTRY_TIMESTAMP, parsed); break;
    case SL_ETM4_TIMESTAMP_MARKER: *entry = entry_of(SL_ENTRY_TIMESTAMP_MARKER, parsed); break;
    case SL_ETM4_TRACE_ON: *entry = entry_of(SL_ENTRY_TRACE_ON, parsed); break;
    case SL_ETM4_FUNCTION_RETURN: *entry = entry_of(SL_ENTRY_FUNCTION_RETURN, parsed); break;
    case SL_ETM4_PE_RESET: *entry = entry_of(SL_ENTRY_EXCEPTION, parsed); break;
    case SL_ETM4_CYCLES_F1:
    case SL_ETM4_CYCLES_F2:
    case SL_ETM4_CYCLES_F3: *entry = entry_of(SL_ENTRY_CYCLES, parsed); break;
    case SL_ETM4_EXCEPTION_RETURN:
        *entry = numbered_entry(SL_ENTRY_EXCEPTION_RETURN, 0, config->m_profile, parsed);
        break;
    case SL_ETM4_TRANSACTION_START:
        *entry = numbered_entry(SL_ENTRY_TRANSACTION, SL_TRANSACTION_START,
                                config->transaction_start_is_p0, parsed);
        break;
    case SL_ETM4_TRANSACTION_COMMIT:
        *entry = numbered_entry(SL_ENTRY_TRANSACTION, SL_TRANSACTION_COMMIT, 0, parsed);
        break;
    case SL_ETM4_TRANSACTION_FAIL:
        *entry = numbered_entry(SL_ENTRY_TRANSACTION, SL_TRANSACTION_FAIL, 0, parsed);
        break;
    case SL_ETM4_INSTRUMENTATION:
        *entry = numbered_entry(SL_ENTRY_INSTRUMENTATION, packet->level, 0, parsed);
        break;
    case SL_ETM4_EVENT:
        *entry = numbered_entry(SL_ENTRY_EVENT, packet->header & 0xf, 0, parsed);
        break;
    default:
        *entry = entry_of(SL_ENTRY_SOURCE_ADDRESS, parsed);
        return packet->kind >= SL_ETM4_SOURCE_MATCH && packet->kind <= SL_ETM4_SOURCE_64_IS1;
    }
    return true;
}

void sl_etm4_add_entries(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                         const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    struct sl_etm4_entry entry;

    if (packet->atoms != SL_NO_ATOMS) {
        sl_etm4_add(
            decoder, flow,
            numbered_entry(SL_ENTRY_ATOMS, packet->atoms, sl_atom_count(packet->atoms), parsed));
    } else if (sl_etm4_is_target_address(packet->kind)) {
        add_target_address(decoder, flow, parsed);
    } else if (packet->kind == SL_ETM4_CONTEXT) {
        add_lone_context(decoder, flow, parsed);
    } else if (packet->kind == SL_ETM4_EXCEPTION) {
        add_exception(decoder, parsed);
    } else if (packet->kind == SL_ETM4_IGNORE) {
        add_ignore(decoder, flow);
    } else if (packet->kind == SL_ETM4_Q) {
        await_address(decoder, entry_of(SL_ENTRY_Q, parsed));
        if (packet->has_address)
            add_target_address(decoder, flow, parsed);
    } else if (simple_entry(&decoder->config, parsed, &entry)) {
        sl_etm4_add(decoder, flow, entry);
    }
}

void sl_etm4_add_inherited(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                           const struct sl_parsed *parsed)
{
    const struct sl_etm4_trace_info *info = &sl_etm4_packet_of(parsed)->trace_info;
    uint32_t unseen = SL_MIN(info->speculation, decoder->config.max_speculation);

    if (unseen)
        sl_etm4_add(decoder, flow, numbered_entry(SL_ENTRY_UNSEEN, 0, unseen, parsed));
    if (sl_bit(info->info, 6))
        sl_etm4_add(decoder, flow,
                    numbered_entry(SL_ENTRY_TRANSACTION, SL_TRANSACTION_ONGOING, 0, parsed));
}
