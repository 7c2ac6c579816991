/* Which of a decoder's packets its monitor and its sink see. */
#include "text/printer.h"
#include "tree/builtin.h"
#include "tree/protocols.h"

static bool is_bad(const struct sl_parsed *packet)
{
    return packet->class == SL_PACKET_RESERVED || packet->class == SL_PACKET_MALFORMED;
}

static void to_monitor(struct dcd_builtin *builtin, const struct sl_parsed *packet)
{
    const struct dcd_listener *monitor = &builtin->decoder.monitor;
    uint8_t listed[SL_MAX_PACKET];
    const uint8_t *bytes = packet->bytes;
    size_t size = packet->size;

    if (builtin->facts->listed_bytes) {
        size = builtin->facts->listed_bytes(packet, listed);
        bytes = listed;
    }
    if (monitor->printer)
        dcd_print_packet(monitor->printer, monitor->shown_id, builtin->stream->ops, packet, bytes,
                         size);
    else
        monitor->monitor(monitor->context, OCSD_OP_DATA, (ocsd_trc_index_t)packet->offset,
                         &builtin->packet, (uint32_t)size, bytes);
}

static void to_sink(struct dcd_builtin *builtin, const struct sl_parsed *packet)
{
    struct dcd_listener *sink = &builtin->decoder.sink;
    struct dcd_tree *tree = builtin->decoder.tree;

    dcd_tree_count(tree, 1);
    if (sink->printer) {
        dcd_print_packet(sink->printer, sink->shown_id, builtin->stream->ops, packet, NULL, 0);
        if (sink->waits && sink->waits--)
            dcd_tree_respond(tree, OCSD_RESP_WAIT);
    } else {
        dcd_tree_respond(tree, sink->sink(sink->context, OCSD_OP_DATA,
                                          (ocsd_trc_index_t)packet->offset, &builtin->packet));
    }
}

static void report_bad_packet(struct dcd_builtin *builtin, const struct sl_parsed *packet)
{
    const struct dcd_decoder *decoder = &builtin->decoder;
    bool reserved = packet->class == SL_PACKET_RESERVED;
    struct dcd_error error = {OCSD_ERR_SEV_ERROR,
                              reserved ? OCSD_ERR_INVALID_PCKT_HDR : OCSD_ERR_BAD_PACKET_SEQ,
                              (ocsd_trc_index_t)packet->offset, decoder->trace_id,
                              reserved ? builtin->facts->reserved : builtin->facts->malformed};

    if (error.message)
        dcd_decoder_log(decoder, "PKTP", builtin->facts->parser_name, error);
    if ((decoder->flags & OCSD_OPFLG_PKTPROC_ERR_BAD_PKTS) &&
        (decoder->protocol == OCSD_PROTOCOL_STM || decoder->protocol == OCSD_PROTOCOL_ITM))
        dcd_tree_respond(decoder->tree, OCSD_RESP_FATAL_INVALID_DATA);
}

void dcd_show_packet(struct dcd_builtin *builtin, const struct sl_parsed *packet)
{
    const struct dcd_decoder *decoder = &builtin->decoder;
    uint32_t hidden_from = is_bad(packet) ? decoder->flags : 0;
    bool skips = packet->class == SL_PACKET_UNSYNCED;

    if (skips && builtin->skipping && !builtin->facts->lists_all_skipped)
        hidden_from |= OCSD_OPFLG_PKTPROC_NOFWD_BAD_PKTS;
    builtin->skipping = skips;

    if (is_bad(packet) && !dcd_decodes(decoder))
        report_bad_packet(builtin, packet);
    if (decoder->monitor.monitor || decoder->sink.sink)
        builtin->export_packet(&builtin->packet, packet);
    if (dcd_listens(&decoder->monitor) && !(hidden_from & OCSD_OPFLG_PKTPROC_NOMON_BAD_PKTS))
        to_monitor(builtin, packet);
    if (dcd_listens(&decoder->sink) && !(hidden_from & OCSD_OPFLG_PKTPROC_NOFWD_BAD_PKTS))
        to_sink(builtin, packet);
}
