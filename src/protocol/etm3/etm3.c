/* ETMv3 as a protocol: decides when each packet is acted on, and applies cancellations. */
#include "protocol/etm3/etm3.h"

static void release(struct sl_etm3 *etm3, struct sl_flow *flow)
{
    for (uint32_t i = 0; i < etm3->held_count && etm3->decoder.phase == SL_AARCH32_FOLLOWS; i++)
        sl_etm3_act(etm3, flow, &etm3->held[i].packet, etm3->held[i].offset);
    etm3->held_count = 0;
}

void sl_etm3_confirm(struct sl_etm3 *etm3, struct sl_flow *flow)
{
    release(etm3, flow);
    etm3->after_branch = etm3->after_return = false;
}

static void hold(struct sl_etm3 *etm3, const struct sl_aarch32_packet *packet, uint64_t offset)
{
    struct sl_aarch32_event *slot = &etm3->held[etm3->held_count++];

    memcpy(&slot->packet, packet, sizeof *packet);
    slot->offset = offset;
}

uint16_t sl_etm3_hold_rest(struct sl_etm3 *etm3, uint8_t header, unsigned taken, uint64_t offset)
{
    struct sl_aarch32_packet packet = {.header = header};

    sl_aarch32_take_atoms(&etm3->decoder.parser, &packet);
    packet.atoms >>= taken;
    packet.cycles = packet.has_cycles && packet.format == 1 ? packet.cycles - taken : 0;
    hold(etm3, &packet, offset);
    return (uint16_t)packet.cycles;
}

static bool is_stall(const struct sl_aarch32_packet *packet)
{
    return packet->atoms == SL_NO_ATOMS;
}

/* Keeps a packet in order behind any that are held. A stall of any length fits, since once the
 * queue is half full its P-headers are summed. */
static void enqueue(struct sl_etm3 *etm3, struct sl_flow *flow,
                    const struct sl_aarch32_packet *packet, uint64_t offset)
{
    if (etm3->held_count >= SL_ETM3_MAX_HELD / 2) {
        struct sl_aarch32_packet *newest = &etm3->held[etm3->held_count - 1].packet;
        if (is_stall(packet) && is_stall(newest) && newest->cycles < INT32_MAX) {
            newest->cycles += packet->cycles;
            return;
        }
    }
    if (etm3->held_count == SL_ETM3_MAX_HELD)
        release(etm3, flow);
    if (etm3->held_count)
        hold(etm3, packet, offset);
    else
        sl_etm3_act(etm3, flow, packet, offset);
}

/* Takes back the latest instruction, or on M profile an exception return, and all that it caused.
 * An interrupted load or store multiple keeps the transfers that it will not repeat. */
static void cancel(struct sl_etm3 *etm3, struct sl_flow *flow, bool will_resume)
{
    struct sl_aarch32_packet *first = &etm3->held[0].packet;

    if (first->kind == SL_AARCH32_ATOMS) {
        unsigned last = sl_atom_count(first->atoms) - 1;
        bool executed = sl_bit(first->atoms, last);

        first->atoms = (first->atoms & (uint32_t)sl_low_mask(last)) | UINT32_C(1) << last;
        sl_etm3_act(etm3, flow, first, etm3->held[0].offset);
        if (executed)
            sl_etm3_cancel_data(etm3, flow, will_resume);
    } else {
        sl_etm3_data_disown(&etm3->data);
        etm3->data.cancelled = sl_etm3_traces_data(&etm3->decoder.parser.config);
    }
    first->kind = SL_AARCH32_IGNORE;
    for (uint32_t i = 1; i < etm3->held_count; i++) {
        struct sl_aarch32_packet *packet = &etm3->held[i].packet;
        if (packet->kind == SL_AARCH32_BRANCH || packet->kind == SL_AARCH32_EXCEPTION_RETURN)
            packet->kind = SL_AARCH32_IGNORE;
        else if (packet->kind == SL_AARCH32_ISYNC)
            packet->has_address = false;
    }
}

static void apply_isync(struct sl_etm3 *etm3, struct sl_flow *flow,
                        const struct sl_aarch32_packet *packet, uint64_t offset)
{
    struct sl_aarch32_address next = {packet->next_address, packet->next_isa, 32, 32, false};

    if (etm3->decoder.phase == SL_AARCH32_FOLLOWS && packet->reason == SL_ISYNC_PERIODIC) {
        struct sl_aarch32_packet periodic = *packet;
        if (packet->has_cycles) /* only a break in the trace is counted so */
            release(etm3, flow);
        if (packet->in_progress) /* that instruction has had its atom */
            periodic.address = next;
        enqueue(etm3, flow, &periodic, offset);
        return;
    }
    release(etm3, flow);
    if (packet->reason != SL_ISYNC_ENABLED && sl_etm3_traces_data(&etm3->decoder.parser.config))
        sl_etm3_data_finish(&etm3->data, flow);
    sl_etm3_act(etm3, flow, packet, offset);
    if (!packet->in_progress)
        return;
    etm3->half_done = etm3->decoder.parser.config.atom_per_halfword;
    hold(etm3, &(struct sl_aarch32_packet){.kind = SL_AARCH32_ATOMS, .atoms = SL_ATOM_E}, offset);
    hold(etm3,
         &(struct sl_aarch32_packet){
             .kind = SL_AARCH32_BRANCH, .address = next, .has_address = true, .in_progress = true},
         offset);
}

/* A client that pushes trace may reset at any point and lose what is held, so it gets all but the
 * last atom at once. Only that one can be cancelled. */
static void hold_atoms(struct sl_etm3 *etm3, struct sl_flow *flow,
                       const struct sl_aarch32_packet *packet, uint64_t offset)
{
    unsigned certain = flow->options.pause_at_context ? sl_atom_count(packet->atoms) - 1 : 0;
    unsigned taken = 0;

    for (; taken < certain && sl_flow_knows_address(flow); taken++) {
        struct sl_aarch32_packet one = *packet;

        one.atoms = sl_bit(packet->atoms, taken) ? SL_ATOM_E : SL_ATOM_N;
        one.cycles = sl_etm3_cycles_before(packet, taken);
        sl_etm3_act(etm3, flow, &one, offset);
    }
    if (taken)
        sl_etm3_hold_rest(etm3, packet->header, taken, offset);
    else
        hold(etm3, packet, offset);
}

static void apply_in_step(struct sl_etm3 *etm3, struct sl_flow *flow,
                          const struct sl_aarch32_packet *packet, uint64_t offset)
{
    bool returns = packet->kind == SL_AARCH32_EXCEPTION_RETURN;

    if (packet->atoms > SL_NO_ATOMS) {
        sl_etm3_confirm(etm3, flow);
        hold_atoms(etm3, flow, packet, offset);
    } else if (returns && (packet->m_profile || !etm3->held_count)) {
        release(etm3, flow);
        hold(etm3, packet, offset);
    } else if (packet->exception || packet->cancel) {
        if (packet->cancel && etm3->held_count)
            cancel(etm3, flow, packet->resume != 0);
        release(etm3, flow);
        sl_etm3_act(etm3, flow, packet, offset);
    } else {
        enqueue(etm3, flow, packet, offset);
    }
}

/* Between A-sync and the first I-sync, only time means anything. */
static void apply_early(struct sl_etm3 *etm3, struct sl_flow *flow,
                        const struct sl_aarch32_packet *packet, uint64_t offset)
{
    if (packet->kind == SL_AARCH32_TIMESTAMP || packet->has_cycles)
        sl_etm3_act(etm3, flow, packet, offset);
}

static bool drain(void *state, struct sl_flow *flow)
{
    struct sl_etm3 *etm3 = state;

    release(etm3, flow);
    sl_etm3_data_finish(&etm3->data, flow);
    return false;
}

static void apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    struct sl_etm3 *etm3 = state;
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);

    if (SL_UNLIKELY(parsed->class != SL_PACKET_NORMAL ||
                    etm3->decoder.phase != SL_AARCH32_FOLLOWS)) {
        if (parsed->class >= SL_PACKET_RESERVED)
            drain(etm3, flow);
        if (!sl_aarch32_admit(&etm3->decoder, flow, parsed))
            return;
        sl_aarch32_start_at_branch(&etm3->decoder, flow, packet, parsed->offset);
    }
    if (packet->kind == SL_AARCH32_ISYNC || packet->kind == SL_AARCH32_ISYNC_CYCLES)
        apply_isync(etm3, flow, packet, parsed->offset);
    else if (etm3->decoder.phase == SL_AARCH32_FOLLOWS)
        apply_in_step(etm3, flow, packet, parsed->offset);
    else
        apply_early(etm3, flow, packet, parsed->offset);
}

static void reset(void *state, struct sl_flow *flow)
{
    struct sl_etm3 *etm3 = state;
    size_t kept = offsetof(struct sl_etm3, loss_reported);

    memset((char *)etm3 + kept, 0, offsetof(struct sl_etm3, held) - kept);
    sl_aarch32_reset(&etm3->decoder, flow);
}

static enum sl_status init(void *state, const struct sl_source *source, struct sl_flow *flow)
{
    struct sl_etm3 *etm3 = state;

    sl_aarch32_parser_init(&etm3->decoder.parser, source, sl_etm3_atoms_of);
    flow->dialect = SL_DIALECT_EVERY_INSTRUCTION;
    sl_etm3_fill_tables(&etm3->tables, &etm3->decoder.parser);
    return SL_OK;
}

static bool parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_etm3 *etm3 = state;
    return sl_aarch32_parse(&etm3->decoder.parser, sl_etm3_read_packet, bytes, size, last, out);
}

static size_t settle(void *state)
{
    const struct sl_etm3 *etm3 = state;
    return offsetof(struct sl_etm3, held) + etm3->held_count * sizeof *etm3->held;
}

const struct sl_protocol_ops sl_etm3_ops = {
    .state_size = sizeof(struct sl_etm3),
    .init = init,
    .reset = reset,
    .parse = parse,
    .apply = apply,
    .run = sl_etm3_run,
    .drain = drain,
    .settle = settle,
    .text = sl_etm3_text,
    .find_last_sync = sl_aarch32_find_last_sync,
};
