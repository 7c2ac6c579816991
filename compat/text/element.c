#include "text/element.h"

#include "util/text.h"

typedef ocsd_generic_trace_elem element_t;

/* Values come from clients too, so one past the table prints nothing. */
#define PUT_WORD(out, words, value) put_word(out, words, SL_COUNT_OF(words), value)

SL_INLINE char *put_word(char *out, const struct sl_snippet *words, size_t count, unsigned value)
{
    return value < count ? sl_put_snippet(out, &words[value]) : out;
}

SL_INLINE char *put_if(char *out, bool condition, const char *text)
{
    return condition ? sl_put(out, text) : out;
}

SL_INLINE char *put_hex(char *out, const char *before, uint64_t value, unsigned width,
                        const char *after)
{
    return sl_put(sl_put_hex(sl_put(out, before), value, width), after);
}

SL_INLINE char *put_decimal(char *out, const char *before, uint64_t value, const char *after)
{
    out = sl_put(out, before);
    *out = (char)('0' + value); /* most counts have one digit */
    return sl_put(value < 10 ? out + 1 : sl_put_decimal(out, value), after);
}

char *dcd_put_element_name(char *out, ocsd_gen_trc_elem_t type)
{
#define X(name) SL_SNIPPET("OCSD_GEN_TRC_ELEM_" #name),
    static const struct sl_snippet names[] = { SL_OCSD_ELEMENT_TYPES(X) };
#undef X
    return sl_put_snippet(out, &names[(size_t)type < SL_COUNT_OF(names) ? type : 0]);
}

char *dcd_put_spaces(char *out, unsigned spaces)
{
    static const char *const names[] = {"EL1S", "EL1N", "EL2N", "EL3",
                                        "EL2S", "EL1R", "EL2R", "Root"};

    switch (spaces) {
    case OCSD_MEM_SPACE_S: return sl_put(out, "Any S");
    case OCSD_MEM_SPACE_N: return sl_put(out, "Any NS");
    case OCSD_MEM_SPACE_R: return sl_put(out, "Any R");
    case OCSD_MEM_SPACE_ANY: return sl_put(out, "Any");
    default: break;
    }
    for (unsigned bit = 0; bit < SL_COUNT_OF(names); bit++)
        if (sl_bit(spaces, bit))
            out = put_if(sl_put(out, names[bit]), spaces != 1u << bit, ",");
    return out;
}

SL_INLINE char *put_isa(char *out, ocsd_isa isa)
{
    static const struct sl_snippet isas[] = {SL_SNIPPET("(ISA=A32) "), SL_SNIPPET("(ISA=T32) "),
                                             SL_SNIPPET("(ISA=A64) "), SL_SNIPPET("(ISA=TEE) "),
                                             SL_SNIPPET("(ISA=Jaz) "), SL_SNIPPET("(ISA=Cst) "),
                                             SL_SNIPPET("(ISA=Unk) ")};
    return PUT_WORD(out, isas, isa);
}

SL_INLINE char *put_range(char *out, const element_t *range)
{
    static const struct sl_snippet waypoints[] = {
        SL_SNIPPET("--- "),    SL_SNIPPET("BR  "),    SL_SNIPPET("iBR "),  SL_SNIPPET("ISB "),
        SL_SNIPPET("DSB.DMB"), SL_SNIPPET("WFI.WFE"), SL_SNIPPET("TSTART")};
    static const struct sl_snippet roles[] = {SL_SNIPPET(""), SL_SNIPPET("b+link "),
                                              SL_SNIPPET("A64:ret "), SL_SNIPPET("A64:eret "),
                                              SL_SNIPPET("V7:impl ret")};
    static const struct sl_snippet conditions[] = {SL_SNIPPET(""), SL_SNIPPET(" <cond>")};

    out = put_hex(out, "exec range=0x", range->st_addr, 0, ":[0x");
    out = put_decimal(sl_put_hex(out, range->en_addr, 0), "] num_i(", range->num_instr_range,
                      ") last_sz(");
    *out++ = (char)('0' + range->last_instr_sz);
    out = put_isa(sl_put(out, ") "), range->isa);
    *out++ = "NE"[range->last_instr_exec];
    *out++ = ' ';
    out = PUT_WORD(out, waypoints, range->last_i_type);
    out = PUT_WORD(out, roles, range->last_i_subtype);
    return PUT_WORD(out, conditions, range->last_instr_cond);
}

static char *put_context(char *out, const element_t *element)
{
    static const struct sl_snippet states[] = {SL_SNIPPET("S; "), SL_SNIPPET("N; "),
                                               SL_SNIPPET("Root; "), SL_SNIPPET("Realm; ")};
    const ocsd_pe_context *context = &element->context;

    out = put_isa(out, element->isa);
    if (context->el_valid && context->exception_level > ocsd_EL_unknown)
        out = put_decimal(out, "EL", (unsigned)context->exception_level, "");
    out = PUT_WORD(out, states, context->security_level);
    out = sl_put(out, context->bits64 ? "64-bit; " : "32-bit; ");
    if (context->vmid_valid)
        out = put_hex(out, "VMID=0x", context->vmid, 0, "; ");
    return context->ctxt_id_valid ? put_hex(out, "CTXTID=0x", context->context_id, 0, "; ") : out;
}

static char *put_exception(char *out, const element_t *element)
{
    if (element->excep_ret_addr) {
        out = put_hex(out, "pref ret addr:0x", element->en_addr, 0, "");
        out = sl_put(put_if(out, element->excep_ret_addr_br_tgt, " [addr also prev br tgt]"), "; ");
    }
    return put_hex(out, "excep num (0x", element->exception_number, 2, ") ");
}

static char *put_timestamp(char *out, const element_t *element)
{
    return put_hex(out, " [ TS=0x", element->timestamp, 12, "]; ");
}

static char *put_stm_payload(char *out, const element_t *element)
{
    unsigned bits = element->sw_trace_info.swt_payload_pkt_bitsize;
    const void *payload;
    uint64_t value = 0;

    memcpy(&payload, (const char *)element + DCD_OLD_POINTER_AT, sizeof payload);
    if (!payload)
        payload = element->ptr_extended_data;
    if (!payload || bits > 64)
        return out;
    if (bits == 32) /* the usual size, without a call */
        value = sl_load32(payload);
    else
        for (unsigned i = 0; i < (bits + 7) / 8; i++)
            value |= (uint64_t)((const uint8_t *)payload)[i] << 8 * i;
    return put_hex(out, "0x", value & sl_low_mask(bits), bits / 4, "; ");
}

static char *put_stm(char *out, const element_t *element)
{
    const ocsd_swt_info_t *info = &element->sw_trace_info;

    if (info->swt_global_err)
        return sl_put(out, "{Global Error.}");
    if (info->swt_id_valid)
        out = put_hex(put_hex(out, " (Ma:0x", info->swt_master_id, 2, ""), "; Ch:0x",
                      info->swt_channel_id, 2, ") ");
    else
        out = sl_put(out, "(Ma:0x??; Ch:0x?\?) ");
    if (info->swt_payload_pkt_bitsize)
        out = put_stm_payload(out, element);
    out = put_if(out, info->swt_marker_packet, "+Mrk ");
    out = put_if(out, info->swt_trigger_event, "Trig ");
    if (info->swt_has_timestamp)
        out = put_timestamp(out, element);
    return put_if(put_if(out, info->swt_frequency, "Freq"), info->swt_master_err,
                  "{Master Error.}");
}

static char *put_itm(char *out, const element_t *element)
{
    static const struct sl_snippet relations[] = {SL_SNIPPET("TS Sync"), SL_SNIPPET("TS Delay"),
                                                  SL_SNIPPET("Packet Delay"),
                                                  SL_SNIPPET("TS and Packet Delay")};
    const swt_itm_info *info = &element->swt_itm;

    out = put_if(out, info->overflow, "ITM_OVERFLOW; ");
    if (info->pkt_type == TS_GLOBAL)
        return put_hex(out, "ITM_TS_GLOBAL ( TS: 0x", element->timestamp, 16, ") ");
    if (info->pkt_type >= TS_SYNC) {
        out = put_hex(out, "ITM_TS_LOCAL ( TS delta: 0x", info->value, 8, ", { ");
        out = PUT_WORD(out, relations, info->pkt_type - TS_SYNC);
        return put_hex(out, "}; TS cumulative: 0x", element->timestamp, 16, ") ");
    }
    out = info->pkt_type == SWIT_PAYLOAD ? sl_put(out, "ITM_SWIT (ch: ")
                                         : sl_put(out, "ITM_DWT (desc: ");
    out = put_hex(out, "0x", info->payload_src_id, 0, "; ");
    return put_hex(out, "Data: 0x", info->value, SL_MIN(info->payload_size, 4u) * 2, ") ");
}

static char *put_event(char *out, const trace_event_t *event)
{
    if (event->ev_type == EVENT_NUMBERED)
        return put_decimal(out, " Numbered:", event->ev_number, "; ");
    return put_if(out, event->ev_type == EVENT_TRIGGER, " Trigger; ");
}

static char *put_body(char *out, const element_t *element)
{
    static const struct sl_snippet unsynced[] = {
        SL_SNIPPET(" [undefined]"),         SL_SNIPPET(" [init-decoder]"),
        SL_SNIPPET(" [reset-decoder]"),     SL_SNIPPET(" [overflow]"),
        SL_SNIPPET(" [discard]"),           SL_SNIPPET(" [bad-packet]"),
        SL_SNIPPET(" [bad-program-image]"), SL_SNIPPET(" [end-of-trace]")};
    static const struct sl_snippet trace_on[] = {SL_SNIPPET(" [begin or filter]"),
                                                 SL_SNIPPET(" [overflow]"),
                                                 SL_SNIPPET(" [debug restart]")};
    static const struct sl_snippet transaction[] = {SL_SNIPPET("Init"), SL_SNIPPET("Start"),
                                                    SL_SNIPPET("Commit"), SL_SNIPPET("Fail")};

    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_NO_SYNC:
    case OCSD_GEN_TRC_ELEM_EO_TRACE: return PUT_WORD(out, unsynced, element->unsync_eot_info);
    case OCSD_GEN_TRC_ELEM_TRACE_ON: return PUT_WORD(out, trace_on, element->trace_on_reason);
    case OCSD_GEN_TRC_ELEM_MEMTRANS: return PUT_WORD(out, transaction, element->mem_trans);
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT: return put_context(out, element);
    case OCSD_GEN_TRC_ELEM_EXCEPTION: return put_exception(out, element);
    case OCSD_GEN_TRC_ELEM_TIMESTAMP: return put_timestamp(out, element);
    case OCSD_GEN_TRC_ELEM_EVENT: return put_event(out, &element->trace_event);
    case OCSD_GEN_TRC_ELEM_SWTRACE: return put_stm(out, element);
    case OCSD_GEN_TRC_ELEM_ITMTRACE: return put_itm(out, element);
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
        out = put_hex(put_hex(out, "first 0x", element->st_addr, 0, ""), ":[next 0x",
                      element->en_addr, 0, "] ");
        return put_decimal(out, "num_i(", element->num_instr_range, ") ");
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        out = put_hex(put_hex(out, " 0x", element->st_addr, 0, "; "), "Memspace [0x",
                      element->exception_number, 0, ":");
        return sl_put(dcd_put_spaces(out, element->exception_number), "] ");
    case OCSD_GEN_TRC_ELEM_SYNC_MARKER:
        return put_hex(out, " [Timestamp marker(0x", element->sync_marker.value, 8, ")]");
    case OCSD_GEN_TRC_ELEM_INSTRUMENTATION:
        return put_hex(put_decimal(out, "EL", element->sw_ite.el, "; "), "0x",
                       element->sw_ite.value, 16, "");
    default: return out;
    }
}

char *dcd_put_element(char *out, const element_t *element)
{
    if (SL_LIKELY(element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE))
        out = put_range(sl_put(out, "OCSD_GEN_TRC_ELEM_INSTR_RANGE("), element);
    else if (element->elem_type == OCSD_GEN_TRC_ELEM_SWTRACE)
        out = put_stm(sl_put(out, "OCSD_GEN_TRC_ELEM_SWTRACE("), element);
    else
        out = put_body(sl_put(dcd_put_element_name(out, element->elem_type), "("), element);
    if (element->has_cc)
        out = put_decimal(out, " [CC=", element->cycle_count, "]; ");
    return sl_put(out, ")");
}
