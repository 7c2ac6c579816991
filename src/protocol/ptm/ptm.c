/* What each PTM packet means for the flow. */
#include "protocol/ptm/ptm.h"

#include "isa/isa.h"

/* The count belongs to the packet's range if it has one, and otherwise to the range before. */
static void count_cycles(struct sl_flow *flow, const struct sl_aarch32_packet *packet,
                         bool has_atom, uint64_t offset)
{
    if (!packet->has_cycles)
        return;

    bool known = packet->cycles != SL_PTM_COUNT_OVERFLOWED;
    struct sl_cycles cycles = {known ? packet->cycles : 0, known,
                               !has_atom || sl_flow_knows_address(flow)};
    if (has_atom)
        sl_flow_cycles(flow, cycles, offset);
    else
        sl_flow_cycles_of(flow, SL_LATEST_RANGE_PAYS, cycles, offset);
}

static void follow_atoms(struct sl_aarch32_decoder *ptm, struct sl_flow *flow,
                         const struct sl_aarch32_packet *packet, uint32_t atoms, uint64_t offset)
{
    count_cycles(flow, packet, true, offset);
    sl_aarch32_check(ptm, flow, sl_flow_atoms(flow, atoms, offset), offset);
}

static void report_changed_context(struct sl_flow *flow, const struct sl_aarch32_packet *packet,
                                   uint64_t offset)
{
    struct sl_context context;

    if (sl_aarch32_next_context(flow, packet, &context))
        sl_flow_context(flow, &context, offset);
}

static void follow_branch(struct sl_aarch32_decoder *ptm, struct sl_flow *flow,
                          const struct sl_aarch32_packet *packet, uint64_t offset)
{
    if (packet->exception) {
        struct sl_exception exception = sl_aarch32_exception(flow, packet);
        count_cycles(flow, packet, false, offset);
        sl_flow_exception(flow, &exception, offset);
    } else {
        follow_atoms(ptm, flow, packet, SL_ATOM_TO_ADDRESS, offset);
    }
    if (ptm->phase != SL_AARCH32_FOLLOWS)
        return;
    if (packet->has_state && packet->exception != SL_AARCH32_DEBUG_HALT)
        report_changed_context(flow, packet, offset);
    sl_aarch32_go_to(ptm, flow, packet, offset);
}

static void follow_isync(struct sl_aarch32_decoder *ptm, struct sl_flow *flow,
                         const struct sl_aarch32_packet *packet, uint64_t offset)
{
    bool restarts = sl_aarch32_restarts(ptm, flow, packet, offset);
    struct sl_context context;

    if (restarts) {
        count_cycles(flow, packet, false, offset);
        sl_aarch32_trace_on(flow, packet, offset);
    }
    sl_flow_clear_returns(flow);
    if (sl_aarch32_next_context(flow, packet, &context) ||
        (restarts && (packet->has_value || packet->address.isa_changed)))
        sl_flow_context(flow, &context, offset);
    else
        sl_flow_context_silently(flow, &context);
    sl_aarch32_go_to(ptm, flow, packet, offset);
}

static void act(struct sl_aarch32_decoder *ptm, struct sl_flow *flow,
                const struct sl_aarch32_packet *packet, uint64_t offset)
{
    switch (packet->kind) {
    case SL_AARCH32_ATOMS: follow_atoms(ptm, flow, packet, packet->atoms, offset); break;
    case SL_AARCH32_BRANCH: follow_branch(ptm, flow, packet, offset); break;
    case SL_AARCH32_ISYNC: follow_isync(ptm, flow, packet, offset); break;
    case SL_AARCH32_WAYPOINT_UPDATE:
        sl_aarch32_check(ptm, flow,
                         sl_flow_run_to(flow, packet->address.value + UINT64_C(1), offset), offset);
        break;
    case SL_AARCH32_TIMESTAMP:
        count_cycles(flow, packet, false, offset);
        sl_flow_timestamp(flow, packet->timestamp, offset);
        break;
    case SL_AARCH32_CONTEXT_ID:
    case SL_AARCH32_VMID: report_changed_context(flow, packet, offset); break;
    case SL_AARCH32_TRIGGER: sl_aarch32_mark(flow, SL_ELEMENT_TRIGGER, offset); break;
    case SL_AARCH32_EXCEPTION_RETURN:
        sl_aarch32_mark(flow, SL_ELEMENT_EXCEPTION_RETURN, offset);
        break;
    default: break;
    }
}

static void apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed)
{
    struct sl_aarch32_decoder *ptm = state;
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);

    if (SL_UNLIKELY(parsed->class != SL_PACKET_NORMAL || ptm->phase != SL_AARCH32_FOLLOWS)) {
        if (!sl_aarch32_admit(ptm, flow, parsed))
            return;
        sl_aarch32_start_at_branch(ptm, flow, packet, parsed->offset);
    }
    if (ptm->phase == SL_AARCH32_FOLLOWS || packet->kind == SL_AARCH32_ISYNC)
        act(ptm, flow, packet, parsed->offset);
}

static enum sl_status init(void *state, const struct sl_source *source, struct sl_flow *flow)
{
    struct sl_aarch32_decoder *ptm = state;
    const struct sl_aarch32_config *config = &ptm->parser.config;

    sl_aarch32_parser_init(&ptm->parser, source, sl_ptm_atoms_of);
    flow->dialect = SL_DIALECT_POP_AT_ONCE | (config->return_stack ? SL_DIALECT_RETURN_STACK : 0) |
                    (config->barrier_waypoints ? SL_GATE_BARRIER : 0);
    return SL_OK;
}

static bool parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_aarch32_decoder *ptm = state;
    return sl_aarch32_parse(&ptm->parser, sl_ptm_read_packet, bytes, size, last, out);
}

const struct sl_protocol_ops sl_ptm_ops = {
    .state_size = sizeof(struct sl_aarch32_decoder),
    .init = init,
    .reset = sl_aarch32_reset,
    .parse = parse,
    .apply = apply,
    .run = sl_ptm_run,
    .text = sl_ptm_text,
    .find_last_sync = sl_aarch32_find_last_sync,
};
