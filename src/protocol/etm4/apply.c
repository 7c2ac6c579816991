/* Packets to queue entries, and the commits, cancels and errors that empty the queue. */
#include "protocol/etm4/decoder.h"

void sl_etm4_forget(struct sl_etm4_decoder *decoder)
{
    sl_etm4_queue_clear(&decoder->queue);
    decoder->phase = SL_ETM4_AWAITING_ASYNC;
    decoder->awaits_address = decoder->knows_context = false;
    decoder->returns_expire = decoder->overflow_unreported = decoder->has_timestamp_marker = false;
}

void sl_etm4_resync(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset)
{
    enum sl_gap_reason reason = flow->last_gap_reason;
    bool blames_code = reason == SL_GAP_DIRECT_NOT_TAKEN || reason == SL_GAP_INDIRECT_NOT_TAKEN ||
                       reason == SL_GAP_WRONG_ADDRESS || reason == SL_GAP_MISSING_TARGET;

    sl_etm4_forget(decoder);
    sl_flow_unsynced(flow, blames_code ? SL_UNSYNC_BAD_CODE : SL_UNSYNC_BAD_PACKET, offset);
}

static void reject(struct sl_etm4_decoder *decoder, struct sl_flow *flow, enum sl_gap_reason reason,
                   const struct sl_parsed *parsed)
{
    sl_flow_bad_packet(flow, reason, parsed->bytes, parsed->size, parsed->offset);
    sl_etm4_resync(decoder, flow, parsed->offset);
}

static void act_on_committed(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset)
{
    while (decoder->queue.committed && !flow->paused) {
        struct sl_etm4_entry entry = sl_etm4_queue_take(&decoder->queue);
        if (!sl_etm4_act(decoder, flow, &entry))
            sl_etm4_resync(decoder, flow, offset);
    }
    decoder->paused_offset = decoder->queue.committed ? offset : 0;
}

void sl_etm4_resume(void *state, struct sl_flow *flow)
{
    struct sl_etm4_decoder *decoder = state;

    if (decoder->queue.committed)
        act_on_committed(decoder, flow, decoder->paused_offset);
}

/* An idle core can send timestamps without end, and nothing to commit them. */
static void act_on_oldest(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    uint32_t forced = queue->committed ? 0 : queue->entries[queue->first].p0_count;

    queue->depth -= forced;
    queue->committed += forced;

    struct sl_etm4_entry oldest = sl_etm4_queue_take(queue);
    if (!sl_etm4_act(decoder, flow, &oldest))
        sl_etm4_resync(decoder, flow, offset);
}

void sl_etm4_add(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                 const struct sl_etm4_entry *entry)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    bool is_at_once = entry->kind == SL_ENTRY_ADDRESS || entry->kind == SL_ENTRY_CYCLES;

    /* With nothing before it, no cancel can reach it. The hot loop relies on this. */
    if (is_at_once && sl_etm4_queue_is_empty(queue)) {
        if (!sl_etm4_act(decoder, flow, entry))
            sl_etm4_resync(decoder, flow, entry->offset);
        return;
    }
    if (queue->end - queue->first == SL_ETM4_QUEUE_ENTRIES)
        act_on_oldest(decoder, flow, entry->offset);
    if (decoder->phase != SL_ETM4_AWAITING_ASYNC)
        sl_etm4_queue_add(queue, entry);
}

static void add(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_etm4_entry entry)
{
    sl_etm4_add(decoder, flow, &entry);
}

bool sl_etm4_commit(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint32_t count,
                    uint64_t offset)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    uint32_t limit = decoder->config.max_speculation;
    uint32_t wanted = SL_MAX(count, queue->depth > limit ? queue->depth - limit : 0);
    uint32_t possible = SL_MIN(wanted, queue->depth);

    queue->depth -= possible;
    queue->committed += possible;
    act_on_committed(decoder, flow, offset);
    return possible == wanted;
}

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
    const struct sl_etm4_context *context = &sl_etm4_packet_of(parsed)->context;

    return (struct sl_etm4_entry){
        .kind = SL_ENTRY_CONTEXT,
        .offset = parsed->offset,
        .value = (uint64_t)context->vmid << 32 | context->context_id,
        .number = (uint32_t)context->security << 2 | context->exception_level,
        .flags = (context->has_payload ? SL_ENTRY_HAS_VALUE : 0) |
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
    add(decoder, flow, entry);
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
        add(decoder, flow, address);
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
        add(decoder, flow, *addressee);
    }
    if (packet->context.has_payload)
        add_context(decoder, flow, parsed);
    add(decoder, flow, decoder->awaits_address ? *addressee : address);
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
        add(decoder, flow, decoder->addressee);
    }
}

static bool is_target_address(enum sl_etm4_kind kind)
{
    return kind >= SL_ETM4_CONTEXT_32_IS0 && kind <= SL_ETM4_ADDRESS_64_IS1;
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

static void add_entries(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                        const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    struct sl_etm4_entry entry;

    if (packet->atoms != SL_NO_ATOMS) {
        add(decoder, flow,
            numbered_entry(SL_ENTRY_ATOMS, packet->atoms, sl_atom_count(packet->atoms), parsed));
    } else if (is_target_address(packet->kind)) {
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
        add(decoder, flow, entry);
    }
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
    const struct sl_etm4_trace_info *info = &sl_etm4_packet_of(parsed)->trace_info;
    uint32_t unseen = SL_MIN(info->speculation, decoder->config.max_speculation);

    decoder->phase = SL_ETM4_RUNNING;
    decoder->context.context_id = decoder->context.vmid = 0;
    if (unseen)
        add(decoder, flow, numbered_entry(SL_ENTRY_UNSEEN, 0, unseen, parsed));
    if (sl_bit(info->info, 6))
        add(decoder, flow, numbered_entry(SL_ENTRY_TRANSACTION, SL_TRANSACTION_ONGOING, 0, parsed));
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
        add_entries(decoder, flow, parsed);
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
    } else if (decoder->awaits_address && !is_target_address(kind) && kind != SL_ETM4_CONTEXT &&
               kind != SL_ETM4_IGNORE && kind != SL_ETM4_ASYNC) {
        reject(decoder, flow, SL_GAP_BAD_SEQUENCE, parsed);
    } else {
        add_entries(decoder, flow, parsed);
        resolve(decoder, flow, parsed);
    }
}

static bool blocks_draining(const struct sl_etm4_entry *entry)
{
    if (entry->kind == SL_ENTRY_SOURCE_ADDRESS || entry->kind == SL_ENTRY_FUNCTION_RETURN)
        return false;
    return entry->p0_count || entry->kind == SL_ENTRY_EXCEPTION_RETURN ||
           entry->kind == SL_ENTRY_TRACE_ON;
}

static bool holds_without_commit(const struct sl_etm4_decoder *decoder, const struct sl_flow *flow,
                                 const struct sl_etm4_entry *entry)
{
    if (entry->kind == SL_ENTRY_TRANSACTION)
        return entry->number >= SL_TRANSACTION_COMMIT && !decoder->queue.depth;
    if (entry->kind == SL_ENTRY_ADDRESS)
        return flow->facts.expects_vector;
    return entry->kind >= SL_ENTRY_INSTRUMENTATION;
}

bool sl_etm4_drain(void *state, struct sl_flow *flow)
{
    struct sl_etm4_decoder *decoder = state;
    struct sl_etm4_queue *queue = &decoder->queue;

    for (uint32_t at = queue->first; at < queue->end && !blocks_draining(&queue->entries[at]); at++)
        if (holds_without_commit(decoder, flow, &queue->entries[at]))
            sl_etm4_act(decoder, flow, &queue->entries[at]);
    sl_etm4_queue_clear(queue);
    return decoder->overflow_unreported;
}
