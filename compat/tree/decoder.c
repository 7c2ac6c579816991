#include "tree/decoder.h"

#include "text/printer.h"
#include "tree/tree.h"

void dcd_decoder_attach(struct dcd_decoder *decoder, ocsd_c_api_cb_types type,
                        struct dcd_listener listener)
{
    struct dcd_listener *place = type == OCSD_C_API_CB_PKT_MON ? &decoder->monitor : &decoder->sink;

    dcd_output_hold(&place->printer, listener.printer);
    *place = listener;
    decoder->watched = true;
    decoder->tree->tells_of_flush |= place == &decoder->sink;
}

void dcd_decoder_announce(struct dcd_decoder *decoder, ocsd_datapath_op_t op)
{
    const struct dcd_listener *sink = &decoder->sink, *monitor = &decoder->monitor;

    if (sink->sink)
        dcd_tree_respond(decoder->tree, sink->sink(sink->context, op, 0, NULL));
    else if (sink->printer)
        dcd_print_operation(sink->printer, sink->shown_id, op);

    if (op == OCSD_OP_FLUSH)
        return;
    if (monitor->monitor)
        monitor->monitor(monitor->context, op, 0, NULL, 0, NULL);
    else if (monitor->printer)
        dcd_print_operation(monitor->printer, monitor->shown_id, op);
}

void dcd_decoder_log(const struct dcd_decoder *decoder, const char *stage, const char *name,
                     struct dcd_error error)
{
    bool numbered = decoder->tree->framed || (decoder->flags & OCSD_CREATE_FLG_INST_ID);
    char component[64];

    snprintf(component, sizeof component, numbered ? "%s_%s_%04u" : "%s_%s", stage, name,
             decoder->trace_id);
    dcd_log_error(decoder->tree->logger, component, error);
}
