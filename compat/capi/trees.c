/* The calls that make, feed and tap a tree. */
#include "capi/handle.h"
#include "text/printer.h"

#include <stdlib.h>

uint32_t ocsd_get_version(void)
{
    return OCSD_VER_NUM;
}

const char *ocsd_get_version_str(void)
{
    return OCSD_VER_STRING;
}

static bool are_frame_flags(uint32_t flags)
{
    const uint32_t port = OCSD_DFRMTR_HAS_FSYNCS | OCSD_DFRMTR_HAS_HSYNCS;

    return flags && !(flags & ~(uint32_t)OCSD_DFRMTR_VALID_MASK) &&
           !((flags & port) && (flags & OCSD_DFRMTR_FRAME_MEM_ALIGN));
}

dcd_tree_handle_t ocsd_create_dcd_tree(ocsd_dcd_tree_src_t source, uint32_t flags)
{
    bool framed = source == OCSD_TRC_SRC_FRAME_FORMATTED;
    if (framed && !are_frame_flags(flags))
        return NULL;

    struct dcd_handle *handle = calloc(1, sizeof *handle);
    if (handle && !dcd_tree_init(&handle->tree, framed ? flags : 0, dcd_default_logger())) {
        free(handle);
        return NULL;
    }
    return handle;
}

/* Stands in for the callback of a destroyed tree, whose context may be gone. */
static ocsd_datapath_resp_t drop_element(const void *context, ocsd_trc_index_t index,
                                         uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    (void)context, (void)index, (void)trace_id, (void)element;
    return OCSD_RESP_FATAL_INVALID_OP;
}

void ocsd_destroy_dcd_tree(dcd_tree_handle_t handle)
{
    struct dcd_handle *self = handle;

    if (self && self->in_call) {
        self->destroyed = true;
        self->tree.on_element = drop_element;
        dcd_tree_respond(&self->tree, OCSD_RESP_FATAL_INVALID_OP);
    } else if (self) {
        dcd_tree_release(&self->tree);
        dcd_release_memory(self);
        dcd_output_hold(&self->element_printer, NULL);
        free(self);
    }
}

static struct dcd_decoder *find_decoder(struct dcd_handle *handle, uint8_t trace_id)
{
    return handle ? *dcd_tree_slot(&handle->tree, trace_id) : NULL;
}

static void note_needs(struct dcd_handle *handle)
{
    handle->has_full_decoder = handle->needs_memory = false;
    for (unsigned id = 0; id < SL_TRACE_IDS; id++) {
        const struct dcd_decoder *decoder = handle->tree.decoders[id];

        if (!decoder || !dcd_decodes(decoder) || OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol))
            continue;
        handle->has_full_decoder = true;
        handle->needs_memory |=
            decoder->protocol != OCSD_PROTOCOL_STM && decoder->protocol != OCSD_PROTOCOL_ITM;
    }
}

ocsd_err_t ocsd_dt_create_decoder(dcd_tree_handle_t handle, const char *name, int flags,
                                  const void *settings, unsigned char *trace_id)
{
    if (!handle || !name || !settings || !trace_id ||
        !(flags & (OCSD_CREATE_FLG_PACKET_PROC | OCSD_CREATE_FLG_FULL_DECODER)))
        return OCSD_ERR_INVALID_PARAM_VAL;

    ocsd_err_t error = dcd_is_builtin_name(name)
                           ? dcd_create_builtin(handle, name, (uint32_t)flags, settings, trace_id)
                           : dcd_create_custom(handle, name, (uint32_t)flags, settings, trace_id);
    note_needs(handle);
    return error;
}

ocsd_err_t ocsd_dt_remove_decoder(dcd_tree_handle_t handle, unsigned char trace_id)
{
    struct dcd_handle *self = handle;

    if (!self)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (self->tree.framed && !OCSD_IS_VALID_CS_SRC_ID(trace_id))
        return OCSD_ERR_INVALID_ID;
    if (self->in_call)
        return OCSD_ERR_FAIL;
    dcd_tree_remove(&self->tree, dcd_tree_slot(&self->tree, trace_id));
    note_needs(self);
    return OCSD_OK;
}

static SL_NOINLINE ocsd_datapath_resp_t refuse(const char *component, ocsd_err_t code,
                                               ocsd_trc_index_t index, const char *message,
                                               ocsd_datapath_resp_t response)
{
    struct dcd_error error = dcd_plain_error(code, message);

    error.index = index;
    dcd_log_error(dcd_default_logger(), component, error);
    return response;
}

static ocsd_datapath_resp_t check_readiness(const struct dcd_handle *handle)
{
    const char *lack = NULL;

    if (!handle || (!handle->tree.framed && !handle->tree.decoders[0]))
        return OCSD_RESP_FATAL_NOT_INIT;
    if (handle->in_call)
        return OCSD_RESP_FATAL_INVALID_OP;
    if (handle->has_full_decoder && !handle->tree.on_element)
        lack = "No element output interface attached and enabled";
    else if (handle->needs_memory && !handle->has_memory)
        lack = "No memory access interface attached and enabled";
    return lack ? refuse("DCD", OCSD_ERR_NOT_INIT, OCSD_BAD_TRC_INDEX, lack,
                         OCSD_RESP_FATAL_NOT_INIT)
                : OCSD_RESP_CONT;
}

static ocsd_datapath_resp_t check_block(const struct dcd_handle *handle,
                                        const struct dcd_block *block)
{
    uint32_t flags = handle->tree.frames.flags;
    unsigned unit = flags & OCSD_DFRMTR_FRAME_MEM_ALIGN ? 16
                    : flags & OCSD_DFRMTR_HAS_HSYNCS    ? 2
                                                        : 4;
    char message[64];

    if (!block->size || !block->bytes)
        return OCSD_RESP_FATAL_INVALID_PARAM;
    if (!handle->tree.framed)
        return OCSD_RESP_CONT;
    if (handle->expects_index && block->index != handle->next_index)
        return refuse("DFMT_CSFRAMES", OCSD_ERR_DFMTR_NOTCONTTRACE, block->index,
                      "Not continuous trace data", OCSD_RESP_FATAL_INVALID_DATA);
    if (block->size % unit == 0 || (unit != 16 && handle->stopped_early))
        return OCSD_RESP_CONT;
    snprintf(message, sizeof message, "Input block incorrect size, must be %u byte multiple", unit);
    return refuse("DFMT_CSFRAMES", OCSD_ERR_INVALID_PARAM_VAL, block->index, message,
                  OCSD_RESP_FATAL_INVALID_DATA);
}

static SL_NOINLINE ocsd_datapath_resp_t process(struct dcd_handle *self, ocsd_datapath_op_t op,
                                                ocsd_trc_index_t index, uint32_t size,
                                                const uint8_t *bytes, uint32_t *consumed)
{
    struct dcd_block block = {bytes, size, .index = index};
    ocsd_datapath_resp_t response = check_readiness(self);

    if (op == OCSD_OP_DATA && consumed)
        *consumed = 0;
    if (op == OCSD_OP_DATA && !response)
        response = consumed ? check_block(self, &block) : OCSD_RESP_FATAL_INVALID_PARAM;
    if (response)
        return response;

    self->in_call = true;
    response = dcd_tree_process(&self->tree, op, &block);
    self->in_call = false;
    if (op == OCSD_OP_DATA) {
        *consumed = (uint32_t)block.at;
        self->next_index = index + *consumed;
        self->expects_index = true;
        self->stopped_early = block.at < block.size;
    } else if (op == OCSD_OP_RESET) {
        self->expects_index = self->stopped_early = false;
    }
    if (self->destroyed)
        ocsd_destroy_dcd_tree(self);
    return response;
}

/* perf sends a FLUSH after every range, and without frames most find nothing to do. */
ocsd_datapath_resp_t ocsd_dt_process_data(dcd_tree_handle_t handle, ocsd_datapath_op_t op,
                                          ocsd_trc_index_t index, uint32_t size,
                                          const uint8_t *bytes, uint32_t *consumed)
{
    struct dcd_handle *self = handle;

    if (op == OCSD_OP_FLUSH && self && !self->in_call && dcd_tree_is_idle(&self->tree))
        return OCSD_RESP_CONT;
    return process(self, op, index, size, bytes, consumed);
}

ocsd_err_t ocsd_dt_get_decode_stats(dcd_tree_handle_t handle, unsigned char trace_id,
                                    ocsd_decode_stats_t **stats)
{
    struct dcd_decoder *decoder = find_decoder(handle, trace_id);

    if (!decoder || !stats)
        return OCSD_ERR_INVALID_PARAM_VAL;
    *stats = &decoder->stats;
    return dcd_tree_statistics(decoder->tree, decoder) ? OCSD_OK : OCSD_ERR_NOT_INIT;
}

ocsd_err_t ocsd_dt_reset_decode_stats(dcd_tree_handle_t handle, unsigned char trace_id)
{
    struct dcd_decoder *decoder = find_decoder(handle, trace_id);

    if (!decoder)
        return OCSD_ERR_INVALID_PARAM_VAL;
    decoder->stats =
        (ocsd_decode_stats_t){.version = OCSD_VER_NUM, .revision = OCSD_STATS_REVISION};
    decoder->tree->frames.stats = (ocsd_demux_stats_t){0};
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_set_gen_elem_outfn(dcd_tree_handle_t handle, FnTraceElemIn callback,
                                      const void *context)
{
    struct dcd_handle *self = handle;

    if (!self || !callback)
        return OCSD_ERR_INVALID_PARAM_VAL;
    self->tree.on_element = callback;
    self->tree.element_context = context;
    return OCSD_OK;
}

static ocsd_err_t attach(struct dcd_decoder *decoder, ocsd_c_api_cb_types type,
                         struct dcd_listener listener)
{
    bool is_custom = OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol);

    if (type == OCSD_C_API_CB_PKT_SINK && dcd_decodes(decoder) && !is_custom)
        return OCSD_ERR_INVALID_PARAM_TYPE;
    dcd_decoder_attach(decoder, type, listener);
    if (is_custom)
        dcd_custom_listeners_changed(decoder);
    return OCSD_OK;
}

ocsd_err_t ocsd_dt_attach_packet_callback(dcd_tree_handle_t handle, unsigned char trace_id,
                                          ocsd_c_api_cb_types type, void *callback,
                                          const void *context)
{
    struct dcd_decoder *decoder = find_decoder(handle, trace_id);
    struct dcd_listener listener = {.context = context};

    if (!decoder)
        return OCSD_ERR_INVALID_ID;
    if (type == OCSD_C_API_CB_PKT_SINK)
        listener.sink = (FnDefPktDataIn)callback;
    else if (type == OCSD_C_API_CB_PKT_MON)
        listener.monitor = (FnDefPktDataMon)callback;
    else
        return OCSD_ERR_INVALID_PARAM_VAL;
    return attach(decoder, type, listener);
}

/* A printer made before any output exists has nowhere to write, now or later. */
static struct dcd_output *printers_output(void)
{
    static struct dcd_output nowhere = {.holders = 1};
    struct dcd_output *output = dcd_default_logger()->output;

    return output ? output : &nowhere;
}

ocsd_err_t ocsd_dt_set_pkt_protocol_printer(dcd_tree_handle_t handle, uint8_t trace_id,
                                            int as_monitor)
{
    struct dcd_decoder *decoder = find_decoder(handle, trace_id);

    if (!decoder)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol))
        return OCSD_ERR_NO_PROTOCOL;
    return attach(decoder, as_monitor ? OCSD_C_API_CB_PKT_MON : OCSD_C_API_CB_PKT_SINK,
                  (struct dcd_listener){.printer = printers_output(), .shown_id = trace_id});
}

ocsd_err_t ocsd_dt_set_gen_elem_printer(dcd_tree_handle_t handle)
{
    struct dcd_handle *self = handle;

    if (!self)
        return OCSD_ERR_NOT_INIT;
    dcd_output_hold(&self->element_printer, printers_output());
    return ocsd_dt_set_gen_elem_outfn(self, dcd_print_element, self->element_printer);
}

ocsd_err_t ocsd_dt_set_raw_frame_printer(dcd_tree_handle_t handle, int flags)
{
    struct dcd_handle *self = handle;

    if (!self)
        return OCSD_ERR_NOT_INIT;
    if (!self->tree.framed)
        return OCSD_ERR_DCDT_NO_FORMATTER;
    self->tree.frames.flags |= flags & (OCSD_DFRMTR_PACKED_RAW_OUT | OCSD_DFRMTR_UNPACKED_RAW_OUT);
    dcd_output_hold(&self->tree.frames.printer, printers_output());
    return OCSD_OK;
}
