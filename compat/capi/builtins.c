/* The built-in protocols: their settings, and the text of their packets. */
#include "capi/handle.h"
#include "capi/packets.h"
#include "tree/builtin.h"
#include "tree/protocols.h"

static enum sl_profile profile_of(ocsd_core_profile_t profile)
{
    return profile == profile_CortexM   ? SL_PROFILE_M
           : profile == profile_CortexR ? SL_PROFILE_R
                                        : SL_PROFILE_A;
}

static void configure_aarch32(struct sl_source *source, const void *any)
{
    const ocsd_etmv3_cfg *settings = any;

    source->profile = profile_of(settings->core_prof);
    source->trace_id = settings->reg_trc_id & 0x7f;
    source->regs[SL_REG_ETMIDR] = settings->reg_idr;
    source->regs[SL_REG_ETMCR] = settings->reg_ctrl;
    source->regs[SL_REG_ETMCCER] = settings->reg_ccer;
}

static void configure_etm4(struct sl_source *source, const void *any)
{
    const ocsd_etmv4_cfg *settings = any;

    source->profile = profile_of(settings->core_prof);
    source->trace_id = settings->reg_traceidr & 0x7f;
    source->regs[SL_REG_TRCCONFIGR] = settings->reg_configr;
    source->regs[SL_REG_TRCIDR0] = settings->reg_idr0;
    source->regs[SL_REG_TRCIDR1] = settings->reg_idr1;
    source->regs[SL_REG_TRCIDR2] = settings->reg_idr2;
    source->regs[SL_REG_TRCIDR8] = settings->reg_idr8;
    source->regs[SL_REG_TRCIDR9] = settings->reg_idr9;
    source->regs[SL_REG_TRCIDR10] = settings->reg_idr10;
    source->regs[SL_REG_TRCIDR11] = settings->reg_idr11;
    source->regs[SL_REG_TRCIDR12] = settings->reg_idr12;
    source->regs[SL_REG_TRCIDR13] = settings->reg_idr13;
}

static void configure_ete(struct sl_source *source, const void *any)
{
    const ocsd_ete_cfg *ete = any;

    configure_etm4(source, &(ocsd_etmv4_cfg){ete->reg_idr0, ete->reg_idr1, ete->reg_idr2,
                                             ete->reg_idr8, .reg_configr = ete->reg_configr,
                                             .reg_traceidr = ete->reg_traceidr,
                                             .core_prof = ete->core_prof});
    source->regs[SL_REG_TRCDEVARCH] = ete->reg_devarch;
}

/* The settings of both begin with their control register. */
static void configure_software(struct sl_source *source, const void *any)
{
    uint32_t control = sl_load32(any);

    source->trace_id = (uint8_t)sl_bits(control, 22, 16);
    source->regs[source->protocol == SL_PROTOCOL_STM ? SL_REG_STMTCSR : SL_REG_ITMTCR] = control;
}

static const struct builtin {
    enum sl_protocol protocol;
    void (*configure)(struct sl_source *source, const void *settings);
    dcd_export_fn *export_packet;
    dcd_import_fn *import_packet;
} builtins[] = {
    {SL_PROTOCOL_ETM3, configure_aarch32, dcd_export_etm3, dcd_import_etm3},
    {SL_PROTOCOL_PTM, configure_aarch32, dcd_export_ptm, dcd_import_ptm},
    {SL_PROTOCOL_ETM4, configure_etm4, dcd_export_etm4, dcd_import_etm4},
    {SL_PROTOCOL_ETE, configure_ete, dcd_export_etm4, dcd_import_etm4},
    {SL_PROTOCOL_STM, configure_software, dcd_export_stm, dcd_import_stm},
    {SL_PROTOCOL_ITM, configure_software, dcd_export_itm, dcd_import_itm},
};

static const struct builtin *find_by_name(const char *name)
{
    for (size_t i = 0; i < SL_COUNT_OF(builtins); i++)
        if (strcmp(dcd_protocol(builtins[i].protocol)->name, name) == 0)
            return &builtins[i];
    return NULL;
}

bool dcd_is_builtin_name(const char *name)
{
    return find_by_name(name) != NULL;
}

ocsd_err_t dcd_create_builtin(struct dcd_handle *handle, const char *name, uint32_t flags,
                              const void *settings, uint8_t *trace_id)
{
    const struct builtin *builtin = find_by_name(name);
    struct sl_source source = {.protocol = builtin->protocol};
    struct dcd_builtin_setup setup = {.source = &source,
                                      .chooser.user = &handle->code,
                                      .flags = flags,
                                      .export_packet = builtin->export_packet};

    builtin->configure(&source, settings);
    ocsd_err_t error = dcd_builtin_add(&handle->tree, &setup);
    if (!error)
        *trace_id = source.trace_id;
    return error;
}

ocsd_err_t ocsd_pkt_str(ocsd_trace_protocol_t protocol, const void *packet, char *out, int size)
{
    if (!packet || !out || size < 2)
        return OCSD_ERR_INVALID_PARAM_VAL;

    for (size_t i = 0; i < SL_COUNT_OF(builtins); i++) {
        struct sl_parsed parsed;
        char text[SL_MAX_PACKET_TEXT];

        if (dcd_protocol(builtins[i].protocol)->number != protocol)
            continue;
        builtins[i].import_packet(&parsed, packet);
        dcd_copy_text(out, size, text, sl_protocol_ops(builtins[i].protocol)->text(text, &parsed));
        return OCSD_OK;
    }
    return ocsd_cust_protocol_to_str(protocol, packet, out, size);
}
