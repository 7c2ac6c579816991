/* Gaps that OpenCSD knows as errors. */
#include "protocol/etm4/decoder.h"
#include "tree/builtin.h"
#include "tree/protocols.h"

struct wording {
    ocsd_err_t code;
    const char *message;
};

static struct wording wording_of(enum sl_gap_reason reason)
{
    static const struct wording rows[SL_GAP_REASON_COUNT] = {
        [SL_GAP_UNSUPPORTED_ISA] = {OCSD_ERR_UNSUPPORTED_ISA,
                                    "Warning: unsupported instruction set processing atom packet."},
        [SL_GAP_RESERVED_PACKET] = {OCSD_ERR_BAD_DECODE_PKT, "Reserved packet header"},
        [SL_GAP_MALFORMED_PACKET] = {OCSD_ERR_BAD_DECODE_PKT, "Bad byte sequence in packet."},
        [SL_GAP_CUT_PACKET] = {OCSD_ERR_BAD_DECODE_PKT, "Unknown packet type."},
        [SL_GAP_BAD_SEQUENCE] = {OCSD_ERR_BAD_PACKET_SEQ, "Address missing in exception packet."},
        [SL_GAP_BAD_SPECULATION] = {OCSD_ERR_COMMIT_PKT_OVERRUN, "Not enough elements to commit"},
        [SL_GAP_UNSUPPORTED_TRACE] = {OCSD_ERR_HW_CFG_UNSUPP, "Loads and stores take atoms."},
        [SL_GAP_RETURN_STACK] = {OCSD_ERR_RET_STACK_OVERFLOW, "Trace Return Stack Overflow."},
        [SL_GAP_DIRECT_NOT_TAKEN] = {OCSD_ERR_BAD_DECODE_IMAGE,
                                     "Bad program image - N Atom on unconditional direct BR.\n"},
        [SL_GAP_INDIRECT_NOT_TAKEN] =
            {OCSD_ERR_BAD_DECODE_IMAGE,
             "Bad program image - N Atom on unconditional indirect BR.\n"},
        [SL_GAP_WRONG_ADDRESS] = {OCSD_ERR_BAD_DECODE_IMAGE,
                                  "Discontinuous ranges - Inconsistent program image for decode\n"},
        [SL_GAP_BAD_OPCODE] = {OCSD_ERR_INVALID_OPCODE, "Error processing atom packet."},
        [SL_GAP_RANGE_LIMIT] = {OCSD_ERR_I_RANGE_LIMIT_OVERRUN, "Error processing atom packet."},
    };
    return rows[reason];
}

/* Codes from here on are the optional checks against the code. */
static bool is_failed_check(const struct sl_element *element)
{
    return element->kind == SL_ELEMENT_GAP &&
           wording_of(element->gap.reason).code >= OCSD_ERR_INVALID_OPCODE;
}

void dcd_withdraw_contradicted(struct dcd_builtin *builtin)
{
    const struct sl_trail *trail = &builtin->stream->flow.trail;

    for (size_t i = 0; i < trail->events.count; i++) {
        if (is_failed_check(&trail->events.items[i].element)) {
            builtin->next_event = i;
            builtin->next_edge = trail->events.items[i].after;
            return;
        }
    }
}

/* Where OpenCSD gives up on a bad packet, as for ETMv3, STM and ITM, it is an error here. */
static bool is_mere_warning(const struct dcd_decoder *decoder, const struct sl_gap *gap)
{
    if (gap->reason == SL_GAP_UNSUPPORTED_ISA)
        return true;
    if (wording_of(gap->reason).code != OCSD_ERR_BAD_DECODE_PKT)
        return false;
    if (dcd_is_etm4(decoder))
        return !(decoder->flags & OCSD_OPFLG_PKTDEC_ERROR_BAD_PKTS);
    return decoder->protocol == OCSD_PROTOCOL_PTM;
}

/* A header that another configuration would allow. */
static bool is_unconfigured_header(const struct dcd_builtin *builtin, const struct sl_gap *gap)
{
    const struct sl_etm4_decoder *etm4 = builtin->stream->state;

    return gap->reason == SL_GAP_RESERVED_PACKET && dcd_is_etm4(&builtin->decoder) &&
           etm4->config.kinds[gap->bytes[0]] == SL_ETM4_RESERVED_CFG;
}

void dcd_report_gap(struct dcd_builtin *builtin, const struct sl_element *element)
{
    const struct dcd_decoder *decoder = &builtin->decoder;
    struct wording wording = wording_of(element->gap.reason);
    bool warns = is_mere_warning(decoder, &element->gap);

    if (!wording.code || (element->gap.reason == SL_GAP_CUT_PACKET && !dcd_is_etm4(decoder)))
        return;
    if (is_unconfigured_header(builtin, &element->gap))
        wording = wording_of(SL_GAP_CUT_PACKET);
    dcd_decoder_log(decoder, "DCD", builtin->facts->decoder_name,
                    (struct dcd_error){warns ? OCSD_ERR_SEV_WARN : OCSD_ERR_SEV_ERROR, wording.code,
                                       (ocsd_trc_index_t)element->offset, decoder->trace_id,
                                       wording.message});
    if (dcd_is_etm4(decoder) && (decoder->flags & OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS))
        dcd_tree_respond(decoder->tree, OCSD_RESP_FATAL_INVALID_DATA);
    dcd_tree_respond(decoder->tree, warns ? OCSD_RESP_WARN_CONT : OCSD_RESP_ERR_CONT);
}
