/* Turns a stream's trail into OpenCSD's elements. One struct serves for all of a decoder's, so that
 * the instruction set and the context carry over, and a range costs a handful of stores. */
#include "text/element.h"
#include "tree/builtin.h"

typedef ocsd_generic_trace_elem element_t;

_Static_assert((int)SL_ISA_JAZELLE == ocsd_isa_jazelle && (int)SL_ISA_A64 == ocsd_isa_aarch64 &&
                   (int)SL_WAYPOINT_TSTART == OCSD_INSTR_TSTART &&
                   (int)SL_ROLE_LIKELY_RETURN == OCSD_S_INSTR_V7_IMPLIED_RET &&
                   (int)SL_REALM == ocsd_sec_realm &&
                   (int)SL_TRACE_ON_DEBUG_EXIT == TRACE_ON_EX_DEBUG &&
                   (int)SL_TRANSACTION_FAIL == OCSD_MEM_TRANS_FAIL &&
                   SL_UNSYNC_BAD_CODE + UNSYNC_INIT_DECODER == UNSYNC_BAD_IMAGE,
               "these enumerations are converted by value");

/* Places in flag_bits, which is stored whole: each bit-field would read and write it again. */
enum { SIZE_BIT = 1, CYCLES_BIT = 4, CONDITIONAL_BIT = 10 };

SL_INLINE uint32_t take_cycles_flag(struct dcd_builtin *builtin)
{
    uint32_t flag = (uint32_t)builtin->has_cycles << CYCLES_BIT;

    builtin->has_cycles = false;
    return flag;
}

SL_INLINE bool deliver_ranges(struct dcd_builtin *builtin, size_t stop)
{
    struct dcd_tree *tree = builtin->decoder.tree;
    const struct sl_trail *trail = &builtin->stream->flow.trail;
    const struct sl_range *ranges = tree->graph->ranges;
    const uint32_t *edges = trail->edges.items, *stamps = trail->stamps.items;
    element_t *out = &builtin->element;
    uint32_t cycles_flag = take_cycles_flag(builtin);
    size_t at = builtin->next_edge;
    ocsd_datapath_resp_t response;

    out->elem_type = OCSD_GEN_TRC_ELEM_INSTR_RANGE;
    do {
        const struct sl_range *range = &ranges[edges[at]];

        out->st_addr = range->start;
        out->en_addr = range->end;
        out->num_instr_range = range->instructions;
        out->isa = range->isa;
        out->last_i_type = range->waypoint;
        out->last_i_subtype = range->role;
        out->flag_bits = range->executed + ((uint32_t)range->last_size << SIZE_BIT) +
                         ((uint32_t)range->conditional << CONDITIONAL_BIT) + cycles_flag;
        cycles_flag = 0;
        response =
            tree->on_element(tree->element_context, stamps[at], builtin->decoder.trace_id, out);
    } while (++at < stop && SL_LIKELY(response == OCSD_RESP_CONT));

    if (at < stop) /* the client will be away for a while */
        __builtin_prefetch(&ranges[edges[at]]);
    dcd_tree_count(tree, at - builtin->next_edge);
    builtin->next_edge = at;
    return dcd_tree_respond(tree, response);
}

static void convert_context(element_t *out, const struct sl_context *context)
{
    out->isa = context->isa;
    out->context =
        (ocsd_pe_context){.security_level = context->security,
                          .exception_level = context->has_exception_level ? context->exception_level
                                                                          : ocsd_EL_unknown,
                          .context_id = context->context_id,
                          .vmid = context->vmid,
                          .bits64 = context->is_64bit,
                          .ctxt_id_valid = context->has_context_id,
                          .vmid_valid = context->has_vmid,
                          .el_valid = context->has_exception_level};
}

static void convert_exception(struct dcd_builtin *builtin, const struct sl_exception *exception)
{
    element_t *out = &builtin->element;

    out->exception_number = exception->number;
    out->en_addr = exception->return_address;
    out->excep_ret_addr =
        exception->has_return_address && builtin->decoder.protocol != OCSD_PROTOCOL_ETMV3;
    out->excep_ret_addr_br_tgt = exception->at_branch_target;
    out->excep_M_tail_chain = exception->tail_chained;
    out->excep_data_marker = exception->data_marker;
}

static void convert_stm(struct dcd_builtin *builtin, const struct sl_stm *stm)
{
    element_t *out = &builtin->element;

    out->sw_trace_info =
        (ocsd_swt_info_t){.swt_master_id = stm->master,
                          .swt_channel_id = stm->channel,
                          .swt_payload_pkt_bitsize = stm->bits,
                          .swt_payload_num_packets = stm->bits != 0,
                          .swt_marker_packet = stm->marked || stm->kind == SL_STM_FLAG,
                          .swt_has_timestamp = stm->has_timestamp,
                          .swt_master_err = stm->kind == SL_STM_MASTER_ERROR,
                          .swt_global_err = stm->kind == SL_STM_GLOBAL_ERROR,
                          .swt_trigger_event = stm->kind == SL_STM_TRIGGER,
                          .swt_frequency = stm->kind == SL_STM_FREQUENCY,
                          .swt_id_valid = stm->has_master};
    if (stm->has_timestamp)
        out->timestamp = stm->timestamp;
    out->has_ts = stm->has_timestamp;
    out->extended_data = stm->bits != 0;
    builtin->payload = stm->value;
    out->ptr_extended_data = stm->bits ? &builtin->payload : NULL;
    memcpy((char *)out + DCD_OLD_POINTER_AT, &out->ptr_extended_data, sizeof(void *));
}

static void convert_itm(element_t *out, const struct sl_itm *itm)
{
    out->swt_itm = (swt_itm_info){
        .payload_size = itm->size, .value = itm->value, .overflow = itm->after_overflow};
    if (itm->kind == SL_ITM_STIMULUS || itm->kind == SL_ITM_HARDWARE) {
        out->swt_itm.pkt_type = itm->kind == SL_ITM_STIMULUS ? SWIT_PAYLOAD : DWT_PAYLOAD;
        out->swt_itm.payload_src_id = (uint8_t)itm->port;
        return;
    }
    out->swt_itm.pkt_type = itm->kind == SL_ITM_LOCAL_TIME ? TS_SYNC + itm->port : TS_GLOBAL;
    out->timestamp = itm->time;
    out->has_ts = true;
    out->cpu_freq_change = itm->clock_changed;
}

static ocsd_gen_trc_elem_t convert_gap(struct dcd_builtin *builtin,
                                       const struct sl_element *element)
{
    element_t *out = &builtin->element;
    bool is_etm3 = builtin->decoder.protocol == OCSD_PROTOCOL_ETMV3;

    out->has_cc &= is_etm3;
    if (element->gap.reason == SL_GAP_NO_CODE) {
        out->st_addr = element->gap.address;
        out->exception_number = element->gap.spaces;
        return OCSD_GEN_TRC_ELEM_ADDR_NACC;
    }
    if (element->gap.reason == SL_GAP_NO_ADDRESS && is_etm3)
        return OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN;
    builtin->has_cycles = out->has_cc;
    dcd_report_gap(builtin, element);
    return OCSD_GEN_TRC_ELEM_UNKNOWN;
}

static ocsd_gen_trc_elem_t convert_cycles(struct dcd_builtin *builtin, struct sl_cycles cycles)
{
    builtin->element.cycle_count = cycles.count;
    builtin->element.has_cc = true;
    builtin->has_cycles = cycles.of_next;
    return cycles.of_next || builtin->decoder.protocol == OCSD_PROTOCOL_PTM
               ? OCSD_GEN_TRC_ELEM_UNKNOWN
               : OCSD_GEN_TRC_ELEM_CYCLE_COUNT;
}

/* Returns OCSD_GEN_TRC_ELEM_UNKNOWN if OpenCSD has no such element. */
static ocsd_gen_trc_elem_t convert(struct dcd_builtin *builtin, const struct sl_element *element)
{
    element_t *out = &builtin->element;

    switch (element->kind) {
    case SL_ELEMENT_GAP: return convert_gap(builtin, element);
    case SL_ELEMENT_CYCLES: return convert_cycles(builtin, element->cycles);
    case SL_ELEMENT_EXCEPTION_RETURN: return OCSD_GEN_TRC_ELEM_EXCEPTION_RET;
    case SL_ELEMENT_UNKNOWN_PATH:
        /* The field cannot say "unknown": clients then get the end of the last range. */
        out->st_addr = element->unknown_path.start ? element->unknown_path.start : out->en_addr;
        out->en_addr = element->unknown_path.next;
        out->num_instr_range = element->unknown_path.instructions;
        return OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH;
    case SL_ELEMENT_UNSYNCED:
        out->unsync_eot_info = UNSYNC_INIT_DECODER + element->unsync_reason;
        return OCSD_GEN_TRC_ELEM_NO_SYNC;
    case SL_ELEMENT_TRACE_ON:
        out->trace_on_reason = (trace_on_reason_t)element->trace_on_reason;
        return OCSD_GEN_TRC_ELEM_TRACE_ON;
    case SL_ELEMENT_CONTEXT:
        convert_context(out, &element->context);
        return OCSD_GEN_TRC_ELEM_PE_CONTEXT;
    case SL_ELEMENT_EXCEPTION:
        convert_exception(builtin, &element->exception);
        return OCSD_GEN_TRC_ELEM_EXCEPTION;
    case SL_ELEMENT_TIMESTAMP:
        out->timestamp = element->timestamp;
        return OCSD_GEN_TRC_ELEM_TIMESTAMP;
    case SL_ELEMENT_TIMESTAMP_MARKER:
        out->sync_marker = (trace_marker_payload_t){ELEM_MARKER_TS, 0};
        return OCSD_GEN_TRC_ELEM_SYNC_MARKER;
    case SL_ELEMENT_EVENT:
        out->trace_event = (trace_event_t){EVENT_NUMBERED, (uint16_t)element->events};
        return OCSD_GEN_TRC_ELEM_EVENT;
    case SL_ELEMENT_TRIGGER:
        out->trace_event = (trace_event_t){EVENT_TRIGGER, 0};
        return OCSD_GEN_TRC_ELEM_EVENT;
    case SL_ELEMENT_TRANSACTION:
        out->mem_trans = (trace_memtrans_t)element->transaction;
        return OCSD_GEN_TRC_ELEM_MEMTRANS;
    case SL_ELEMENT_INSTRUMENTATION:
        out->sw_ite = (trace_sw_ite_t){element->instrumentation.exception_level,
                                       element->instrumentation.value};
        return OCSD_GEN_TRC_ELEM_INSTRUMENTATION;
    case SL_ELEMENT_STM:
        dcd_tree_count(builtin->decoder.tree, 1);
        convert_stm(builtin, &element->stm);
        return OCSD_GEN_TRC_ELEM_SWTRACE;
    case SL_ELEMENT_ITM:
        dcd_tree_count(builtin->decoder.tree, 1);
        convert_itm(out, &element->itm);
        return OCSD_GEN_TRC_ELEM_ITMTRACE;
    case SL_ELEMENT_END:
        out->unsync_eot_info = element->overflow_pending ? UNSYNC_OVERFLOW : UNSYNC_EOT;
        return OCSD_GEN_TRC_ELEM_EO_TRACE;
    default: return OCSD_GEN_TRC_ELEM_UNKNOWN;
    }
}

static SL_NOINLINE bool deliver_event(struct dcd_builtin *builtin, const struct sl_element *element)
{
    struct dcd_tree *tree = builtin->decoder.tree;
    element_t *out = &builtin->element;

    out->flag_bits = take_cycles_flag(builtin);
    out->ptr_extended_data = NULL;
    out->elem_type = convert(builtin, element);
    if (out->elem_type == OCSD_GEN_TRC_ELEM_UNKNOWN)
        return OCSD_DATA_RESP_IS_CONT(tree->response);
    return dcd_tree_respond(tree, tree->on_element(tree->element_context,
                                                   (ocsd_trc_index_t)element->offset,
                                                   builtin->decoder.trace_id, out));
}

void dcd_drop_trail(struct dcd_builtin *builtin)
{
    builtin->next_edge = builtin->next_event = 0;
    sl_flow_clear_trail(&builtin->stream->flow);
}

bool dcd_resume_ranges(struct dcd_decoder *decoder)
{
    struct dcd_builtin *builtin = (struct dcd_builtin *)decoder;
    size_t stop = sl_edges_before(&builtin->stream->flow.trail, builtin->next_event);

    return builtin->next_edge >= stop || deliver_ranges(builtin, stop);
}

bool dcd_deliver_trail(struct dcd_builtin *builtin)
{
    const struct sl_trail *trail = &builtin->stream->flow.trail;
    bool goes_on = OCSD_DATA_RESP_IS_CONT(builtin->decoder.tree->response);

    for (;;) {
        size_t stop = sl_edges_before(trail, builtin->next_event);

        if (builtin->next_edge == stop && builtin->next_event == trail->events.count) {
            dcd_drop_trail(builtin);
            return goes_on;
        }
        if (!goes_on)
            return false;
        if (builtin->next_edge < stop)
            goes_on = deliver_ranges(builtin, stop);
        else
            goes_on = deliver_event(builtin, &trail->events.items[builtin->next_event++].element);
    }
}
