/* Decoders that the client supplies, and the services that they are given. */
#include "capi/handle.h"
#include "isa/isa.h"

#include <stdlib.h>

enum { MAX_PROTOCOLS = OCSD_PROTOCOL_END - OCSD_PROTOCOL_CUSTOM_0 };

/* By protocol number. Numbers are not used again after deregistration, which clears `name`. */
static struct registration {
    char *name;
    ocsd_extern_dcd_fact_t factory;
} registry[MAX_PROTOCOLS];
static unsigned registered;

struct custom {
    struct dcd_decoder decoder;
    struct dcd_handle *handle;
    ocsd_extern_dcd_inst_t instance;
    fnDestroyCustomDecoder destroy;
};

static const struct registration *find_registration(const char *name)
{
    for (unsigned i = 0; i < registered; i++)
        if (registry[i].name && strcmp(registry[i].name, name) == 0)
            return &registry[i];
    return NULL;
}

ocsd_err_t ocsd_register_custom_decoder(const char *name, ocsd_extern_dcd_fact_t *factory)
{
    if (!name || !factory || !factory->createDecoder || !factory->destroyDecoder ||
        !factory->csidFromConfig)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (dcd_is_builtin_name(name) || find_registration(name))
        return OCSD_ERR_DCDREG_NAME_REPEAT;
    if (registered == MAX_PROTOCOLS)
        return OCSD_ERR_DCDREG_TOOMANY;

    char *copy = strdup(name);
    if (!copy)
        return OCSD_ERR_MEM;
    factory->protocol_id = OCSD_PROTOCOL_CUSTOM_0 + registered;
    registry[registered++] = (struct registration){copy, *factory};
    return OCSD_OK;
}

ocsd_err_t ocsd_deregister_decoders(void)
{
    for (unsigned i = 0; i < registered; i++) {
        free(registry[i].name);
        registry[i].name = NULL;
    }
    return OCSD_OK;
}

ocsd_err_t ocsd_cust_protocol_to_str(ocsd_trace_protocol_t protocol, const void *packet, char *out,
                                     int size)
{
    const struct registration *entry =
        OCSD_PROTOCOL_IS_CUSTOM(protocol) ? &registry[protocol - OCSD_PROTOCOL_CUSTOM_0] : NULL;

    if (!entry || !entry->name)
        return OCSD_ERR_NO_PROTOCOL;
    if (!out || size < 1)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (entry->factory.pktToString)
        entry->factory.pktToString(packet, out, size);
    else
        snprintf(out, (size_t)size, "CUSTOM_PKT[]: print unsupported; protocol(%d).", protocol);
    return OCSD_OK;
}

/* ---- Services. `library` is the struct custom. ---- */

static ocsd_datapath_resp_t put_element(const void *library, ocsd_trc_index_t index,
                                        uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    const struct dcd_tree *tree = ((const struct custom *)library)->decoder.tree;

    return tree->on_element ? tree->on_element(tree->element_context, index, trace_id, element)
                            : OCSD_RESP_FATAL_NOT_INIT;
}

static void name_component(const struct custom *custom, char *out, size_t size)
{
    const char *name = custom->instance.p_decoder_name;
    snprintf(out, size, "%s_%04u", name ? name : "", custom->decoder.trace_id);
}

static void log_error(const void *library, ocsd_err_severity_t severity, ocsd_err_t code,
                      ocsd_trc_index_t index, uint8_t trace_id, const char *message)
{
    char component[DCD_MAX_LINE];

    name_component(library, component, sizeof component);
    dcd_log_error(dcd_default_logger(), component,
                  (struct dcd_error){severity, code, index, trace_id, message ? message : ""});
}

static void log_message(const void *library, ocsd_err_severity_t severity, const char *message)
{
    char component[DCD_MAX_LINE];

    name_component(library, component, sizeof component);
    dcd_log_message(dcd_default_logger(), severity, component, message ? message : "");
}

static ocsd_err_t classify(const void *library __attribute__((unused)), ocsd_instr_info *info)
{
    if (!info || info->isa > ocsd_isa_aarch64)
        return info ? OCSD_ERR_UNSUPPORTED_ISA : OCSD_ERR_INVALID_PARAM_VAL;

    unsigned gates =
        (info->wfi_wfe_branch ? SL_GATE_WAIT : 0) | (info->dsb_dmb_waypoints ? SL_GATE_BARRIER : 0);
    struct sl_instruction found =
        sl_isa_classify((enum sl_isa)info->isa, info->opcode, info->instr_addr, gates);
    bool in_it_block =
        info->track_it_block && info->isa == ocsd_isa_thumb2 && info->thumb_it_conditions;

    info->type = found.waypoint;
    info->sub_type = found.role;
    info->instr_size = found.size;
    info->is_link = found.role == SL_ROLE_CALL;
    info->is_conditional = found.conditional || in_it_block;
    info->thumb_it_conditions = in_it_block ? info->thumb_it_conditions - 1 : found.it_length;
    info->next_isa = found.waypoint == SL_WAYPOINT_DIRECT ? found.target_isa : info->isa;
    if (found.waypoint == SL_WAYPOINT_DIRECT)
        info->branch_addr = found.target;
    return OCSD_OK;
}

static ocsd_err_t read_memory(const void *library, ocsd_vaddr_t address, uint8_t trace_id,
                              ocsd_mem_space_acc_t space, uint32_t *size, uint8_t *out)
{
    if (!size || !out)
        return OCSD_ERR_INVALID_PARAM_VAL;
    return dcd_read_memory(((const struct custom *)library)->handle, address, space, trace_id, size,
                           out);
}

static void to_monitor(const void *library, ocsd_datapath_op_t op, ocsd_trc_index_t index,
                       const void *packet, uint32_t size, const uint8_t *bytes)
{
    const struct dcd_listener *listener = &((const struct custom *)library)->decoder.monitor;

    if (listener->monitor)
        listener->monitor(listener->context, op, index, packet, size, bytes);
}

static ocsd_datapath_resp_t to_sink(const void *library, ocsd_datapath_op_t op,
                                    ocsd_trc_index_t index, const void *packet)
{
    const struct dcd_listener *listener = &((const struct custom *)library)->decoder.sink;

    return listener->sink ? listener->sink(listener->context, op, index, packet) : OCSD_RESP_CONT;
}

/* ---- The decoder's place in the tree ---- */

static bool work(struct dcd_decoder *decoder, struct sl_input *input)
{
    const ocsd_extern_dcd_inst_t *instance = &((struct custom *)decoder)->instance;

    while (input->at < input->size) {
        ocsd_trc_index_t index = (ocsd_trc_index_t)sl_input_offset(input, input->at);
        uint32_t size = (uint32_t)(input->size - input->at), used = 0;
        ocsd_datapath_resp_t response = instance->fn_data_in(
            instance->decoder_handle, OCSD_OP_DATA, index, size, input->data + input->at, &used);

        if (!used && OCSD_DATA_RESP_IS_CONT(response)) {
            log_error(decoder, OCSD_ERR_SEV_ERROR, OCSD_ERR_DATA_DECODE_FATAL, index,
                      decoder->trace_id, "The custom decoder consumed nothing.");
            response = OCSD_RESP_FATAL_SYS_ERR;
        }
        input->at += SL_MIN(used, size);
        if (!dcd_tree_respond(decoder->tree, response))
            return false;
    }
    return true;
}

static void take_signal(struct dcd_decoder *decoder, enum dcd_signal signal)
{
    const ocsd_extern_dcd_inst_t *instance = &((struct custom *)decoder)->instance;
    uint32_t used;

    dcd_tree_respond(decoder->tree,
                     instance->fn_data_in(instance->decoder_handle, dcd_operation_of(signal), 0, 0,
                                          NULL, &used));
}

static void destroy(struct dcd_decoder *decoder)
{
    struct custom *custom = (struct custom *)decoder;

    if (custom->instance.decoder_handle)
        custom->destroy(custom->instance.decoder_handle);
    free(custom);
}

void dcd_custom_listeners_changed(struct dcd_decoder *decoder)
{
    const ocsd_extern_dcd_inst_t *instance = &((struct custom *)decoder)->instance;

    instance->fn_update_pkt_mon(instance->decoder_handle,
                                (decoder->monitor.monitor ? OCSD_CUST_DCD_PKT_CB_USE_MON : 0) |
                                    (decoder->sink.sink ? OCSD_CUST_DCD_PKT_CB_USE_SINK : 0));
}

static ocsd_err_t start_instance(struct custom *custom, const ocsd_extern_dcd_fact_t *factory,
                                 const void *settings)
{
    ocsd_extern_dcd_cb_fns services = {put_element, log_error,  log_message, classify,
                                       read_memory, to_monitor, to_sink,     .lib_context = custom};
    ocsd_extern_dcd_inst_t *instance = &custom->instance;
    ocsd_err_t error =
        factory->createDecoder((int)custom->decoder.flags, settings, &services, instance);

    if (error)
        instance->decoder_handle = NULL;
    else if (!instance->fn_data_in || !instance->fn_update_pkt_mon || !instance->decoder_handle ||
             !instance->p_decoder_name || !instance->cs_id)
        error = OCSD_ERR_INVALID_PARAM_VAL;
    return error;
}

ocsd_err_t dcd_create_custom(struct dcd_handle *handle, const char *name, uint32_t flags,
                             const void *settings, uint8_t *trace_id)
{
    static const struct dcd_decoder_ops ops = {work, take_signal, destroy, NULL};
    const struct registration *entry = find_registration(name);
    uint8_t id = 0;
    ocsd_err_t error =
        entry ? entry->factory.csidFromConfig(settings, &id) : OCSD_ERR_DCDREG_NAME_UNKNOWN;

    if (error || id >= SL_TRACE_IDS)
        return error ? error : OCSD_ERR_INVALID_ID;
    struct dcd_decoder **slot = dcd_tree_slot(&handle->tree, id);
    if (*slot)
        return OCSD_ERR_ATTACH_TOO_MANY;
    struct custom *custom = malloc(sizeof *custom);
    if (!custom)
        return OCSD_ERR_MEM;

    flags |= handle->tree.framed ? OCSD_CREATE_FLG_INST_ID : 0;
    *custom = (struct custom){
        .decoder = {&ops, &handle->tree, entry->factory.protocol_id, flags, .trace_id = id},
        .handle = handle,
        .destroy = entry->factory.destroyDecoder};
    error = start_instance(custom, &entry->factory, settings);
    if (error) {
        destroy(&custom->decoder);
        return error;
    }
    *slot = &custom->decoder;
    *trace_id = id;
    handle->tree.tells_of_flush = true;
    return OCSD_OK;
}
