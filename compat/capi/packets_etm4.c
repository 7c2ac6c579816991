#include "capi/packets.h"
#include "protocol/etm4/packet.h"

#define ETM4(kind, type) [SL_ETM4_##kind] = ETM4_PKT_I_##type
#define ETE(kind, type) [SL_ETM4_##kind] = ETE_PKT_I_##type

static const uint16_t types[SL_ETM4_KIND_COUNT] = {ETM4(RESERVED, RESERVED),
                                                   ETM4(RESERVED_CFG, RESERVED_CFG),
                                                   ETM4(BAD_SEQUENCE, BAD_SEQUENCE),
                                                   ETM4(INCOMPLETE, INCOMPLETE_EOT),
                                                   ETM4(NOT_SYNC, NOTSYNC),
                                                   ETM4(EXTENSION, EXTENSION),
                                                   ETM4(ASYNC, ASYNC),
                                                   ETM4(DISCARD, DISCARD),
                                                   ETM4(OVERFLOW, OVERFLOW),
                                                   ETM4(TRACE_INFO, TRACE_INFO),
                                                   ETM4(TIMESTAMP, TIMESTAMP),
                                                   ETM4(TRACE_ON, TRACE_ON),
                                                   ETM4(FUNCTION_RETURN, FUNC_RET),
                                                   ETM4(EXCEPTION, EXCEPT),
                                                   ETE(PE_RESET, PE_RESET),
                                                   ETE(TRANSACTION_FAIL, TRANS_FAIL),
                                                   ETM4(EXCEPTION_RETURN, EXCEPT_RTN),
                                                   ETE(INSTRUMENTATION, ITE),
                                                   ETE(TRANSACTION_START, TRANS_ST),
                                                   ETE(TRANSACTION_COMMIT, TRANS_COMMIT),
                                                   ETM4(CYCLES_F1, CCNT_F1),
                                                   ETM4(CYCLES_F2, CCNT_F2),
                                                   ETM4(CYCLES_F3, CCNT_F3),
                                                   ETM4(NUMBERED_MARKER, NUM_DS_MKR),
                                                   ETM4(UNNUMBERED_MARKER, UNNUM_DS_MKR),
                                                   ETM4(COMMIT, COMMIT),
                                                   ETM4(CANCEL_F1, CANCEL_F1),
                                                   ETM4(CANCEL_F1_MISPREDICT, CANCEL_F1_MISPRED),
                                                   ETM4(MISPREDICT, MISPREDICT),
                                                   ETM4(CANCEL_F2, CANCEL_F2),
                                                   ETM4(CANCEL_F3, CANCEL_F3),
                                                   ETM4(CONDITIONAL_F1, COND_I_F1),
                                                   ETM4(CONDITIONAL_F2, COND_I_F2),
                                                   ETM4(CONDITIONAL_F3, COND_I_F3),
                                                   ETM4(CONDITIONAL_FLUSH, COND_FLUSH),
                                                   ETM4(RESULT_F1, COND_RES_F1),
                                                   ETM4(RESULT_F2, COND_RES_F2),
                                                   ETM4(RESULT_F3, COND_RES_F3),
                                                   ETM4(RESULT_F4, COND_RES_F4),
                                                   ETM4(IGNORE, IGNORE),
                                                   ETM4(EVENT, EVENT),
                                                   ETM4(CONTEXT, CTXT),
                                                   ETE(TIMESTAMP_MARKER, TS_MARKER),
                                                   ETM4(CONTEXT_32_IS0, ADDR_CTXT_L_32IS0),
                                                   ETM4(CONTEXT_32_IS1, ADDR_CTXT_L_32IS1),
                                                   ETM4(CONTEXT_64_IS0, ADDR_CTXT_L_64IS0),
                                                   ETM4(CONTEXT_64_IS1, ADDR_CTXT_L_64IS1),
                                                   ETM4(ADDRESS_MATCH, ADDR_MATCH),
                                                   ETM4(ADDRESS_SHORT_IS0, ADDR_S_IS0),
                                                   ETM4(ADDRESS_SHORT_IS1, ADDR_S_IS1),
                                                   ETM4(ADDRESS_32_IS0, ADDR_L_32IS0),
                                                   ETM4(ADDRESS_32_IS1, ADDR_L_32IS1),
                                                   ETM4(ADDRESS_64_IS0, ADDR_L_64IS0),
                                                   ETM4(ADDRESS_64_IS1, ADDR_L_64IS1),
                                                   ETM4(Q, Q),
                                                   ETE(SOURCE_MATCH, SRC_ADDR_MATCH),
                                                   ETE(SOURCE_SHORT_IS0, SRC_ADDR_S_IS0),
                                                   ETE(SOURCE_SHORT_IS1, SRC_ADDR_S_IS1),
                                                   ETE(SOURCE_32_IS0, SRC_ADDR_L_32IS0),
                                                   ETE(SOURCE_32_IS1, SRC_ADDR_L_32IS1),
                                                   ETE(SOURCE_64_IS0, SRC_ADDR_L_64IS0),
                                                   ETE(SOURCE_64_IS1, SRC_ADDR_L_64IS1),
                                                   ETM4(ATOM_F1, ATOM_F1),
                                                   ETM4(ATOM_F2, ATOM_F2),
                                                   ETM4(ATOM_F3, ATOM_F3),
                                                   ETM4(ATOM_F4, ATOM_F4),
                                                   ETM4(ATOM_F5, ATOM_F5),
                                                   ETM4(ATOM_F6, ATOM_F6)};

/* Clients built on OpenCSD 1.3 have the fields behind ite_pkt straight behind Q_pkt. There is room
 * for both copies in every packet but Instrumentation, which those clients do not know. */
struct tail {
    uint32_t valid;
    ocsd_etmv4_i_pkt_type err_type;
    uint8_t err_hdr_val, protocol_version;
};

enum {
    TAIL_AT = offsetof(ocsd_etmv4_i_pkt, pkt_valid),
    OLD_TAIL_AT = offsetof(ocsd_etmv4_i_pkt, Q_pkt) + sizeof((ocsd_etmv4_i_pkt *)0)->Q_pkt
};

static bool is_damaged(const struct sl_etm4_packet *packet)
{
    return packet->kind <= SL_ETM4_INCOMPLETE;
}

static void export_address(ocsd_etmv4_i_pkt *out, const struct sl_etm4_packet *packet)
{
    const struct sl_etm4_address *address = &packet->address;

    out->v_addr = (ocsd_pkt_vaddr){address->width == 64 ? VA_64BIT : VA_32BIT, address->value,
                                   address->sent_bits, address->known_bits};
    out->v_addr_ISA = address->is1;
    if (packet->kind == SL_ETM4_ADDRESS_MATCH || packet->kind == SL_ETM4_SOURCE_MATCH ||
        packet->kind == SL_ETM4_Q)
        out->addr_exact_match_idx = packet->header & 3;
}

static void export_context(ocsd_etmv4_i_pkt *out, const struct sl_etm4_context *context)
{
    out->context.updated = context->has_payload;
    out->context.updated_c = context->has_context_id;
    out->context.updated_v = context->has_vmid;
    if (!context->has_payload)
        return;
    out->context.EL = context->exception_level;
    out->context.SF = context->is_64bit;
    out->context.NS = sl_bit(context->security, 0);
    out->context.NSE = sl_bit(context->security, 1);
    if (context->has_context_id)
        out->context.ctxtID = context->context_id;
    if (context->has_vmid)
        out->context.VMID = context->vmid;
    out->pkt_valid.bits.context_valid = true;
}

static void export_trace_info(ocsd_etmv4_i_pkt *out, const struct sl_etm4_trace_info *info)
{
    out->trace_info.val = info->info & 0xffff;
    out->trace_info.bits.initial_t_info = info->is_first;
    out->trace_info.bits.spec_field_present = info->has_speculation;
    out->v_addr = (ocsd_pkt_vaddr){VA_64BIT, .valid_bits = 64};
    out->v_addr_ISA = 0;
    out->p0_key = info->key;
    out->curr_spec_depth = info->speculation;
    out->cc_threshold = info->threshold;
    out->pkt_valid.bits.trace_info_valid = true;
    out->pkt_valid.bits.p0_key_valid = info->key != 0;
    out->pkt_valid.bits.spec_depth_valid = info->has_speculation;
    out->pkt_valid.bits.cc_thresh_valid = info->threshold != 0;
    out->pkt_valid.bits.ts_valid = false;
}

/* The first timestamp after a Trace Info counts as whole. */
static void export_timestamp(ocsd_etmv4_i_pkt *out, const struct sl_parsed *parsed)
{
    unsigned size = 1;

    while (size < 9 && (parsed->bytes[size] & 0x80))
        size++;
    out->ts.timestamp = sl_etm4_packet_of(parsed)->value;
    out->ts.bits_changed = size < 9 && out->pkt_valid.bits.ts_valid ? (uint8_t)(7 * size) : 64;
    out->pkt_valid.bits.ts_valid = true;
}

static void export_counts(ocsd_etmv4_i_pkt *out, const struct sl_etm4_packet *packet)
{
    bool has_cycles = packet->has_count && packet->kind != SL_ETM4_Q;

    out->atom = dcd_export_atoms(packet->atoms);
    out->cycle_count = has_cycles ? packet->count : 0;
    out->commit_elements = packet->commit;
    out->cancel_elements = packet->cancel;
    out->pkt_valid.bits.cc_valid = has_cycles;
    out->pkt_valid.bits.commit_elem_valid = packet->has_commit || packet->kind == SL_ETM4_COMMIT;
    out->pkt_valid.bits.cancel_elem_valid = packet->cancel != 0;
}

static void export_detail(ocsd_etmv4_i_pkt *out, const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);

    switch (packet->kind) {
    case SL_ETM4_TRACE_INFO: export_trace_info(out, &packet->trace_info); break;
    case SL_ETM4_TIMESTAMP: export_timestamp(out, parsed); break;
    case SL_ETM4_EVENT: out->event_val = packet->header & 0xf; break;
    case SL_ETM4_NUMBERED_MARKER:
    case SL_ETM4_UNNUMBERED_MARKER: out->dsm_val = packet->header & 7; break;
    case SL_ETM4_EXCEPTION:
        out->exception_info.exceptionType = packet->exception.type;
        out->exception_info.addr_interp = packet->exception.address_kind;
        out->exception_info.m_fault_pending = packet->exception.fault_pending;
        out->exception_info.m_type = packet->m_profile;
        break;
    case SL_ETM4_Q:
        out->Q_pkt.q_count = packet->count;
        out->Q_pkt.q_type = packet->header & 0xf;
        out->Q_pkt.count_present = packet->has_count;
        out->Q_pkt.addr_match = out->Q_pkt.q_type <= 2;
        out->Q_pkt.addr_present = packet->has_address && !out->Q_pkt.addr_match;
        break;
    default: break;
    }
}

void dcd_export_etm4(union dcd_packet *any, const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);
    ocsd_etmv4_i_pkt *out = &any->etm4;

    out->type = types[packet->kind];
    out->err_type = is_damaged(packet) ? types[packet->intended] : ETM4_PKT_I_NO_ERR_TYPE;
    out->err_hdr_val = is_damaged(packet) ? packet->header : 0;
    out->protocol_version = packet->version;
    if (packet->has_address)
        export_address(out, packet);
    export_context(out, &packet->context);
    export_counts(out, packet);
    export_detail(out, parsed);

    memcpy((char *)out + OLD_TAIL_AT, (char *)out + TAIL_AT, sizeof(struct tail));
    if (packet->kind == SL_ETM4_INSTRUMENTATION) {
        out->ite_pkt.el = packet->level;
        out->ite_pkt.value = packet->value;
    }
}

static uint8_t kind_of(ocsd_etmv4_i_pkt_type type)
{
    return dcd_kind_of(type, types, SL_COUNT_OF(types), SL_ETM4_RESERVED);
}

/* Reads past the end of an old client's packet only if the old place was never filled. */
static void import_tail(struct sl_etm4_packet *out, const ocsd_etmv4_i_pkt *packet)
{
    struct tail tail;

    memcpy(&tail, (const char *)packet + OLD_TAIL_AT, sizeof tail);
    if (!tail.protocol_version || out->kind == SL_ETM4_INSTRUMENTATION)
        memcpy(&tail, (const char *)packet + TAIL_AT, sizeof tail);

    __typeof__(packet->pkt_valid) valid = {tail.valid};
    out->intended = kind_of(tail.err_type);
    out->version = tail.protocol_version;
    out->has_count = valid.bits.cc_valid;
    out->has_commit = valid.bits.commit_elem_valid;
}

static void import_detail(struct sl_etm4_packet *out, const ocsd_etmv4_i_pkt *packet)
{
    if (out->kind == SL_ETM4_INSTRUMENTATION) {
        out->level = packet->ite_pkt.el;
        out->value = packet->ite_pkt.value;
    } else if (out->kind == SL_ETM4_Q) {
        out->header = packet->Q_pkt.q_type;
        out->count = packet->Q_pkt.q_count;
        out->has_count = packet->Q_pkt.count_present;
        out->has_address = packet->Q_pkt.addr_present || packet->Q_pkt.addr_match;
    }
}

void dcd_import_etm4(struct sl_parsed *parsed, const void *any)
{
    const ocsd_etmv4_i_pkt *packet = any;
    const etmv4_context_t *context = &packet->context;
    struct sl_etm4_packet *out = (struct sl_etm4_packet *)parsed->fields;

    *out = (struct sl_etm4_packet){
        .kind = kind_of(packet->type),
        .header = packet->addr_exact_match_idx,
        .m_profile = packet->exception_info.m_type,
        .atoms = dcd_import_atoms(packet->atom, SL_MAX_ATOMS),
        .count = packet->cycle_count,
        .commit = packet->commit_elements,
        .cancel = packet->cancel_elements,
        .value = packet->ts.timestamp,
        .address = {packet->v_addr.val, packet->v_addr_ISA, packet->v_addr.pkt_bits,
                    SL_MIN(packet->v_addr.valid_bits, 64),
                    packet->v_addr.size == VA_64BIT ? 64 : 32},
        .context = {context->ctxtID, context->VMID, context->EL, context->NSE << 1 | context->NS,
                    context->SF, context->updated_c, context->updated_v, context->updated},
        .trace_info = {packet->trace_info.val, packet->p0_key, packet->curr_spec_depth,
                       packet->cc_threshold, packet->trace_info.bits.spec_field_present,
                       packet->trace_info.bits.initial_t_info},
        .exception = {packet->exception_info.exceptionType, packet->exception_info.addr_interp,
                      packet->exception_info.m_fault_pending}};
    import_tail(out, packet);
    import_detail(out, packet);
}
