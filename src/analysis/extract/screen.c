#include "analysis/extract/screen.h"

#include "protocol/aarch32/packet.h"
#include "protocol/etm4/etm4.h"

enum {
    TRACE_ON = 0x04,
    CONTEXT = 0x81,
    ADDRESS = 0x9d,
    Q_COUNT = 0xac,
    SOURCE = 0xb8,
    ATOM = 0xf6
};
enum { HISTORY_SIZE = 3 };

void sl_screen_init(struct sl_screen *screen, const struct sl_source *source, int32_t process)
{
    *screen = (struct sl_screen){.process = process,
                                 .is_etm4 = source->protocol == SL_PROTOCOL_ETM4 ||
                                            source->protocol == SL_PROTOCOL_ETE,
                                 .context.has_security = true};
    if (screen->is_etm4)
        sl_etm4_configure(&screen->config, source);
}

void sl_screen_interrupt(struct sl_screen *screen)
{
    screen->is_own = false;
    screen->place = SL_PLACE_UNKNOWN;
    screen->address_size = 0;
}

static void put(struct sl_screened *out, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        out->bytes[out->size++] = (uint8_t)(value >> 8 * i);
}

static void let_through(struct sl_screened *out, const struct sl_parsed *packet)
{
    memcpy(out->bytes + out->size, packet->bytes, packet->size);
    out->size += packet->size;
}

static bool context_is_own(const struct sl_screen *screen, const struct sl_flow *flow)
{
    struct sl_moment moment = {.context = &screen->context,
                               .timestamp = flow->facts.timestamp,
                               .source = flow->source,
                               .fragment = flow->facts.fragment};

    return flow->chooser.choose(flow->chooser.user, &moment).process == screen->process;
}

/* Only an I-sync owes nothing to the addresses before it. */
static void screen_aarch32(struct sl_screen *screen, const struct sl_flow *flow,
                           const struct sl_parsed *parsed, struct sl_screened *out)
{
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);
    bool is_sync = packet->kind == SL_AARCH32_ISYNC || packet->kind == SL_AARCH32_ISYNC_CYCLES;

    if (is_sync || packet->kind == SL_AARCH32_CONTEXT_ID) {
        screen->context.has_context_id |= packet->has_value;
        screen->context.context_id = packet->has_value ? packet->value : screen->context.context_id;

        bool is_own = context_is_own(screen, flow);
        screen->is_own = is_own && (is_sync || screen->is_own);
        screen->lost_own |= is_own && !screen->is_own;
    }
    if (screen->is_own || packet->kind == SL_AARCH32_TIMESTAMP)
        let_through(out, parsed);
}

/* `header` is that of the 64-bit form for A64 and A32; the next is for T32. */
static void put_address(struct sl_screened *out, unsigned header, uint64_t address)
{
    unsigned is1 = address & 1;

    put(out, header + is1, 1);
    put(out, address >> (2 - is1) & 0x7f, 1);
    put(out, is1 ? address >> 8 : address >> 9 & 0x7f, 1);
    put(out, address >> 16, 6);
}

static void put_start(struct sl_screened *out, const struct sl_range *range)
{
    put_address(out, ADDRESS, range->start | (range->isa == SL_ISA_T32));
}

static void put_context(const struct sl_screen *screen, struct sl_screened *out)
{
    const struct sl_context *context = &screen->context;
    unsigned state = context->exception_level | (context->security & 2) << 2 |
                     context->is_64bit << 4 | (context->security & 1) << 5;

    put(out, CONTEXT, 1);
    put(out, state | context->has_vmid << 6 | context->has_context_id << 7, 1);
    put(out, context->vmid, context->has_vmid ? screen->config.vmid_bytes : 0);
    put(out, context->context_id, context->has_context_id ? screen->config.context_id_bytes : 0);
}

static void note_context(struct sl_context *context, const struct sl_etm4_context *sent)
{
    context->has_exception_level = true;
    context->exception_level = sent->exception_level;
    context->security = sent->security;
    context->is_64bit = sent->is_64bit;
    context->has_vmid |= sent->has_vmid;
    context->has_context_id |= sent->has_context_id;
    context->vmid = sent->has_vmid ? sent->vmid : context->vmid;
    context->context_id = sent->has_context_id ? sent->context_id : context->context_id;
}

static uint64_t address_of(const struct sl_etm4_packet *packet)
{
    return packet->address.value | packet->address.is1;
}

/* The process's turn begins: tracing restarts, with all that the others' packets had told. */
static void enter(struct sl_screen *screen, const struct sl_flow *flow,
                  const struct sl_etm4_packet *packet, struct sl_screened *out)
{
    if (screen->left_out)
        put(out, TRACE_ON, 1);
    put_context(screen, out);
    if (packet->has_address || screen->place == SL_PLACE_BY_ADDRESS)
        put_address(out, ADDRESS, packet->has_address ? address_of(packet) : screen->address);
    else if (screen->place == SL_PLACE_BY_FLOW && sl_flow_knows_address(flow))
        put_start(out, sl_flow_position(flow));
    screen->stale = HISTORY_SIZE;
    screen->spells_returns = screen->left_out && (screen->config.dialect & SL_DIALECT_RETURN_STACK);
}

/* Before a step that would take its start from the return stack. */
static void spell_return(struct sl_screen *screen, struct sl_stream *stream,
                         const struct sl_etm4_packet *packet, struct sl_screened *out)
{
    bool is_step = packet->kind >= SL_ETM4_Q ||
                   (packet->kind == SL_ETM4_EXCEPTION && packet->exception.address_kind != 2);
    uint32_t top = is_step ? sl_etm4_foresee_return(stream->state, &stream->flow) : SL_BLOCK_LOST;

    if (top < SL_BLOCK_FIRST_REAL)
        return;
    put_start(out, &stream->flow.graph->ranges[(size_t)top * 2]);
    screen->stale = HISTORY_SIZE;
}

static void leave(const struct sl_screen *screen, const struct sl_etm4_packet *packet,
                  struct sl_screened *out)
{
    if (!packet->has_address)
        out->taken_back = screen->address_size;
    if (screen->config.max_speculation)
        put(out, TRACE_ON, 1);
}

static void put_count(struct sl_screened *out, uint32_t count)
{
    for (; count > 0x7f; count >>= 7)
        put(out, count | 0x80, 1);
    put(out, count, 1);
}

static void keep_own(struct sl_screen *screen, const struct sl_parsed *parsed,
                     struct sl_screened *out)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);

    if (!screen->stale || !packet->has_address || packet->kind < SL_ETM4_CONTEXT_32_IS0) {
        let_through(out, parsed);
        return;
    }
    screen->stale--;
    if (packet->kind == SL_ETM4_Q) {
        put(out, Q_COUNT, 1);
        put_count(out, packet->count);
    }
    if (packet->context.has_payload)
        put_context(screen, out);
    put_address(out, packet->kind > SL_ETM4_Q ? SOURCE : ADDRESS, address_of(packet));
}

/* Commits and cancels count the others' steps too, so blank atoms stand in for those. */
static void keep_count_of_steps(const struct sl_screen *screen, const struct sl_parsed *parsed,
                                struct sl_screened *out)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    unsigned kind = packet->kind;
    bool is_step = kind == SL_ETM4_EXCEPTION || kind == SL_ETM4_PE_RESET || kind >= SL_ETM4_Q ||
                   (kind == SL_ETM4_TRANSACTION_START && screen->config.transaction_start_is_p0);

    if (packet->commit || packet->cancel || packet->mispredict || kind == SL_ETM4_DISCARD)
        let_through(out, parsed);
    else if (is_step)
        for (unsigned left = SL_MAX(sl_atom_count(packet->atoms), 1u); left > 0; left--)
            put(out, ATOM, 1);
}

static bool is_for_all(enum sl_etm4_kind kind)
{
    return kind == SL_ETM4_TRACE_INFO || kind == SL_ETM4_TIMESTAMP ||
           kind == SL_ETM4_TIMESTAMP_MARKER || kind == SL_ETM4_OVERFLOW;
}

static void remember(struct sl_screen *screen, const struct sl_etm4_packet *packet, size_t size)
{
    bool ends_step = screen->earlier == SL_ETM4_EXCEPTION || screen->earlier == SL_ETM4_Q;
    bool is_target =
        packet->kind >= SL_ETM4_CONTEXT_32_IS0 && packet->kind <= SL_ETM4_ADDRESS_64_IS1;

    if (is_target) {
        screen->place = SL_PLACE_BY_ADDRESS;
        screen->address = address_of(packet);
    } else if (packet->kind > SL_ETM4_Q && !screen->config.max_speculation) {
        screen->place = SL_PLACE_BY_FLOW;
    } else if (packet->kind >= SL_ETM4_Q || packet->mispredict ||
               packet->kind == SL_ETM4_TRACE_ON) {
        screen->place = SL_PLACE_UNKNOWN;
    }
    screen->address_size = is_target && !ends_step && !packet->context.has_payload ? size : 0;
    screen->earlier = packet->kind;
    if (packet->kind == SL_ETM4_TRACE_INFO) {
        screen->context.context_id = screen->context.vmid = 0;
        screen->stale = 0;
        screen->left_out = screen->spells_returns = false;
    }
}

static void screen_etm4(struct sl_screen *screen, struct sl_stream *stream,
                        const struct sl_parsed *parsed, struct sl_screened *out)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    const struct sl_flow *flow = &stream->flow;
    bool was_own = screen->is_own;

    if (packet->context.has_payload) {
        note_context(&screen->context, &packet->context);
        screen->is_own = context_is_own(screen, flow);
    }
    if (screen->is_own && screen->spells_returns)
        spell_return(screen, stream, packet, out);
    if (screen->is_own && !was_own)
        enter(screen, flow, packet, out);
    else if (was_own && !screen->is_own)
        leave(screen, packet, out);
    else if (screen->is_own || is_for_all(packet->kind))
        keep_own(screen, parsed, out);
    else if (screen->config.max_speculation)
        keep_count_of_steps(screen, parsed, out);
    screen->left_out |= !screen->is_own && !is_for_all(packet->kind);
    remember(screen, packet, out->size);
}

bool sl_screen_next_part(const struct sl_screen *screen, const struct sl_parsed *packet,
                         unsigned *done, struct sl_parsed *part)
{
    static const uint8_t headers[] = {ATOM, ATOM + 1};
    /* Without atoms, by the number of steps that they cancel. */
    static const uint8_t mispredicts[] = {0x30, 0x34, 0x38, 0x3a, 0x3c, 0x3e};
    struct sl_etm4_packet *fields = (struct sl_etm4_packet *)part->fields;
    uint32_t atoms = screen->spells_returns ? sl_etm4_packet_of(packet)->atoms : SL_NO_ATOMS;
    unsigned index = (*done)++;

    *part = *packet;
    if (atoms == SL_NO_ATOMS)
        return index == 0;
    if (index >= sl_atom_count(atoms)) {
        part->bytes = &mispredicts[fields->cancel];
        fields->atoms = SL_NO_ATOMS;
        return fields->mispredict && index == sl_atom_count(atoms);
    }
    part->bytes = &headers[sl_bit(atoms, index)];
    *fields = (struct sl_etm4_packet){.kind = SL_ETM4_ATOM_F1,
                                      .header = *part->bytes,
                                      .atoms = sl_bit(atoms, index) ? SL_ATOM_E : SL_ATOM_N};
    return true;
}

void sl_screen_packet(struct sl_screen *screen, struct sl_stream *stream,
                      const struct sl_parsed *packet, struct sl_screened *out)
{
    out->size = out->taken_back = 0;
    screen->is_blind &= packet->class != SL_PACKET_SYNC;
    if (screen->is_blind || packet->class == SL_PACKET_UNSYNCED || !packet->size)
        return;

    if (packet->class == SL_PACKET_SYNC) {
        let_through(out, packet);
        screen->address_size = 0;
    } else if (packet->class != SL_PACKET_NORMAL) {
        if (screen->is_own)
            let_through(out, packet);
        screen->is_blind = true;
        sl_screen_interrupt(screen);
    } else if (screen->is_etm4) {
        screen_etm4(screen, stream, packet, out);
    } else {
        screen_aarch32(screen, &stream->flow, packet, out);
    }
}
