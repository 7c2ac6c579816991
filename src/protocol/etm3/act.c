/* What each ETMv3 packet means for the flow. */
#include "isa/isa.h"
#include "protocol/etm3/etm3.h"

static void count_cycles(struct sl_flow *flow, uint32_t count, bool of_next, uint64_t offset)
{
    sl_flow_cycles(flow, (struct sl_cycles){count, true, of_next}, offset);
}

/* The cycles for which trace was off. 0 stands for an overflow. */
static void count_gap_cycles(struct sl_flow *flow, uint32_t count, bool of_next, uint64_t offset)
{
    sl_flow_cycles_of(flow, SL_NO_PAYER, (struct sl_cycles){count, count != 0, of_next}, offset);
}

/* False if the instruction at the flow's position cannot be read. */
static bool fetch(const struct sl_flow *flow, uint32_t *opcode)
{
    const struct sl_range *position = sl_flow_position(flow);
    const struct sl_view *view = sl_graph_view_of(flow->graph, flow->block * 2);

    *opcode = 0;
    return position->isa != SL_ISA_JAZELLE &&
           sl_code_copy(view->code, position->start, view->spaces, (uint8_t *)opcode, 4) >= 2;
}

static bool is_first_half(const struct sl_etm3 *etm3, const struct sl_flow *flow)
{
    uint32_t opcode;

    return etm3->decoder.parser.config.atom_per_halfword && !etm3->half_done &&
           sl_isa_is_thumb(sl_flow_position(flow)->isa) && fetch(flow, &opcode) &&
           sl_t32_size((uint16_t)opcode) == 4;
}

/* Makes the instruction at the flow's position the owner of the data to come, if it moves any. */
static bool claim_data(struct sl_etm3 *etm3, const struct sl_flow *flow)
{
    uint32_t opcode;

    if (!sl_flow_knows_address(flow) || !fetch(flow, &opcode)) {
        sl_etm3_data_disown(&etm3->data);
        return true;
    }

    const struct sl_range *position = sl_flow_position(flow);
    struct sl_access access = sl_etm3_access_of(position->isa, opcode);
    sl_etm3_data_instruction(&etm3->data, access, (uint32_t)position->start);
    return access.moves_data;
}

void sl_etm3_cancel_data(struct sl_etm3 *etm3, struct sl_flow *flow, bool keeps_transfers)
{
    if (sl_etm3_traces_data(&etm3->decoder.parser.config) && claim_data(etm3, flow))
        etm3->data.cancelled = !keeps_transfers;
}

static void follow_atom(struct sl_etm3 *etm3, struct sl_flow *flow,
                        const struct sl_aarch32_packet *packet, unsigned index, uint64_t offset)
{
    bool executed = sl_bit(packet->atoms, index);

    etm3->half_done = is_first_half(etm3, flow);
    if (packet->has_cycles)
        count_cycles(flow, sl_etm3_cycles_before(packet, index), !etm3->half_done, offset);
    if (etm3->half_done)
        return;
    if (executed && sl_etm3_traces_data(&etm3->decoder.parser.config))
        claim_data(etm3, flow);
    sl_aarch32_check(&etm3->decoder, flow,
                     sl_flow_atoms(flow, executed ? SL_ATOM_E : SL_ATOM_N, offset), offset);
}

/* The header's atoms from `done` on have no address; `cycles` are theirs. */
static void drop_atoms(struct sl_etm3 *etm3, struct sl_flow *flow,
                       const struct sl_aarch32_packet *packet, unsigned done, uint32_t cycles,
                       uint64_t offset)
{
    sl_aarch32_check(&etm3->decoder, flow, sl_flow_atoms(flow, packet->atoms >> done, offset),
                     offset);
    sl_etm3_data_disown(&etm3->data);
    if (packet->has_cycles)
        count_cycles(flow, cycles, !etm3->loss_reported, offset);
    if (!etm3->loss_reported)
        sl_flow_gap(flow, (struct sl_gap){.reason = SL_GAP_NO_ADDRESS}, offset);
    etm3->loss_reported = true;
}

static void follow_atoms(struct sl_etm3 *etm3, struct sl_flow *flow,
                         const struct sl_aarch32_packet *packet, uint64_t offset)
{
    unsigned count = sl_atom_count(packet->atoms);
    uint32_t cycles_left = packet->cycles;
    unsigned done = 0;

    for (; done < count && sl_flow_knows_address(flow); done++) {
        follow_atom(etm3, flow, packet, done, offset);
        cycles_left -= sl_etm3_cycles_before(packet, done);
    }
    if (done < count) {
        drop_atoms(etm3, flow, packet, done, cycles_left, offset);
    } else if (cycles_left) {
        count_cycles(flow, cycles_left, false, offset);
        etm3->loss_reported = flow->block == SL_BLOCK_LOST;
    }
}

static void go_to(struct sl_etm3 *etm3, struct sl_flow *flow,
                  const struct sl_aarch32_packet *packet, uint64_t offset)
{
    sl_aarch32_go_to(&etm3->decoder, flow, packet, offset);
    etm3->loss_reported = etm3->half_done = etm3->after_return = false;
    etm3->after_branch = true;
}

static void follow_branch(struct sl_etm3 *etm3, struct sl_flow *flow,
                          const struct sl_aarch32_packet *packet, uint64_t offset)
{
    struct sl_context context;

    if (packet->has_state && sl_aarch32_next_context(flow, packet, &context))
        sl_flow_context(flow, &context, offset);
    if (packet->exception) {
        struct sl_exception exception = sl_aarch32_exception(flow, packet);
        exception.tail_chained = packet->m_profile && etm3->after_return;
        sl_flow_exception(flow, &exception, offset);
    } else if (etm3->after_branch || packet->cancel || packet->in_progress) {
        sl_flow_lose_address(flow); /* of several addresses in a row, the last holds */
    }
    go_to(etm3, flow, packet, offset);
}

static void follow_isync(struct sl_etm3 *etm3, struct sl_flow *flow,
                         const struct sl_aarch32_packet *packet, uint64_t offset)
{
    bool restarts = sl_aarch32_restarts(&etm3->decoder, flow, packet, offset);
    struct sl_context context;

    if (restarts) {
        sl_etm3_data_disown(&etm3->data);
        sl_aarch32_trace_on(flow, packet, offset);
    }
    if (packet->has_cycles)
        count_gap_cycles(flow, packet->cycles, true, offset);
    sl_aarch32_next_context(flow, packet, &context);
    sl_flow_context(flow, &context, offset);
    if (restarts || (packet->has_address && !etm3->half_done))
        go_to(etm3, flow, packet, offset);
}

static void enter_exception(struct sl_etm3 *etm3, struct sl_flow *flow, uint64_t offset)
{
    struct sl_exception marker = {.name = "Exception entry", .data_marker = true};

    sl_flow_emit(flow, &(struct sl_element){
                           .kind = SL_ELEMENT_EXCEPTION, .exception = marker, .offset = offset});
    sl_etm3_data_stacking(&etm3->data, SL_TRANSFER_STORE);
}

static void leave_exception(struct sl_etm3 *etm3, struct sl_flow *flow, uint64_t offset)
{
    const struct sl_aarch32_config *config = &etm3->decoder.parser.config;

    sl_aarch32_mark(flow, SL_ELEMENT_EXCEPTION_RETURN, offset);
    etm3->after_return = true;
    if (config->m_profile && sl_etm3_traces_data(config))
        sl_etm3_data_stacking(&etm3->data, SL_TRANSFER_LOAD);
}

void sl_etm3_act(struct sl_etm3 *etm3, struct sl_flow *flow, const struct sl_aarch32_packet *packet,
                 uint64_t offset)
{
    struct sl_context context;

    if (packet->kind >= SL_AARCH32_DATA) {
        sl_etm3_data_packet(&etm3->data, flow, packet, offset);
        return;
    }
    if (etm3->data.recent_count || etm3->data.last_tag)
        sl_etm3_data_flush(&etm3->data, flow);
    switch (packet->kind) {
    case SL_AARCH32_ATOMS: follow_atoms(etm3, flow, packet, offset); break;
    case SL_AARCH32_BRANCH: follow_branch(etm3, flow, packet, offset); break;
    case SL_AARCH32_ISYNC:
    case SL_AARCH32_ISYNC_CYCLES: follow_isync(etm3, flow, packet, offset); break;
    case SL_AARCH32_CYCLES: count_gap_cycles(flow, packet->cycles, false, offset); break;
    case SL_AARCH32_TIMESTAMP: sl_flow_timestamp(flow, packet->timestamp, offset); break;
    case SL_AARCH32_TRIGGER: sl_aarch32_mark(flow, SL_ELEMENT_TRIGGER, offset); break;
    case SL_AARCH32_EXCEPTION_ENTRY: enter_exception(etm3, flow, offset); break;
    case SL_AARCH32_EXCEPTION_RETURN: leave_exception(etm3, flow, offset); break;
    case SL_AARCH32_CONTEXT_ID:
    case SL_AARCH32_VMID:
        sl_aarch32_next_context(flow, packet, &context);
        sl_flow_context(flow, &context, offset);
        break;
    default: break;
    }
}
