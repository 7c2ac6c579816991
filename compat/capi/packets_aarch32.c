#include "capi/packets.h"
#include "protocol/aarch32/packet.h"

#define ETM3(kind, type) [SL_AARCH32_##kind] = ETM3_PKT_##type
#define PTM(kind, type) [SL_AARCH32_##kind] = PTM_PKT_##type

static const uint16_t etm3_types[] = {ETM3(RESERVED, RESERVED),
                                      ETM3(BAD_SEQUENCE, BAD_SEQUENCE),
                                      ETM3(BAD_MODE, BAD_TRACEMODE),
                                      ETM3(INCOMPLETE, INCOMPLETE_EOT),
                                      ETM3(NOT_SYNC, NOTSYNC),
                                      ETM3(ASYNC, A_SYNC),
                                      ETM3(ISYNC, I_SYNC),
                                      ETM3(ATOMS, P_HDR),
                                      ETM3(BRANCH, BRANCH_ADDRESS),
                                      ETM3(TIMESTAMP, TIMESTAMP),
                                      ETM3(CONTEXT_ID, CONTEXT_ID),
                                      ETM3(VMID, VMID),
                                      ETM3(TRIGGER, TRIGGER),
                                      ETM3(IGNORE, IGNORE),
                                      ETM3(EXCEPTION_RETURN, EXCEPTION_EXIT),
                                      ETM3(WAYPOINT_UPDATE, RESERVED),
                                      ETM3(ISYNC_CYCLES, I_SYNC_CYCLE),
                                      ETM3(CYCLES, CYCLE_COUNT),
                                      ETM3(EXCEPTION_ENTRY, EXCEPTION_ENTRY),
                                      ETM3(DATA, NORM_DATA),
                                      ETM3(PLACEHOLDER, OOO_ADDR_PLC),
                                      ETM3(LATE_DATA, OOO_DATA),
                                      ETM3(VALUE_NOT_TRACED, VAL_NOT_TRACED),
                                      ETM3(STORE_FAILED, STORE_FAIL),
                                      ETM3(DATA_SUPPRESSED, DATA_SUPPRESSED)};

static const uint16_t ptm_types[] = {PTM(RESERVED, RESERVED),
                                     PTM(BAD_SEQUENCE, BAD_SEQUENCE),
                                     PTM(BAD_MODE, RESERVED),
                                     PTM(INCOMPLETE, INCOMPLETE_EOT),
                                     PTM(NOT_SYNC, NOTSYNC),
                                     PTM(ASYNC, A_SYNC),
                                     PTM(ISYNC, I_SYNC),
                                     PTM(ATOMS, ATOM),
                                     PTM(BRANCH, BRANCH_ADDRESS),
                                     PTM(TIMESTAMP, TIMESTAMP),
                                     PTM(CONTEXT_ID, CONTEXT_ID),
                                     PTM(VMID, VMID),
                                     PTM(TRIGGER, TRIGGER),
                                     PTM(IGNORE, IGNORE),
                                     PTM(EXCEPTION_RETURN, EXCEPTION_RET),
                                     PTM(WAYPOINT_UPDATE, WPOINT_UPDATE)};

enum { MOST_PTM_ATOMS = 5, MOST_ETM3_ATOMS = 16, MOST_WAITS = 8, FIRST_NUMBERED_IRQ = 24 };

static bool is_damaged(const struct sl_aarch32_packet *packet)
{
    return packet->kind <= SL_AARCH32_INCOMPLETE;
}

static bool is_isync(const struct sl_aarch32_packet *packet)
{
    return packet->kind == SL_AARCH32_ISYNC || packet->kind == SL_AARCH32_ISYNC_CYCLES;
}

static bool is_data(const struct sl_aarch32_packet *packet)
{
    return packet->kind >= SL_AARCH32_DATA;
}

static ocsd_armv7_exception exception_type(const struct sl_aarch32_packet *packet)
{
    static const uint8_t types[] = {
        Excp_NoException,   Excp_DebugHalt, Excp_SMC,      Excp_Hyp,
        Excp_AsyncDAbort,   Excp_Jazelle,   Excp_Reserved, Excp_Reserved,
        Excp_Reset,         Excp_Undef,     Excp_SVC,      Excp_PrefAbort,
        Excp_SyncDataAbort, Excp_Generic,   Excp_IRQ,      Excp_FIQ};
    static const uint8_t m_types[FIRST_NUMBERED_IRQ] = {
        [9] = Excp_CMUsageFault, Excp_CMNMI,        Excp_SVC,
        Excp_CMDebugMonitor,     Excp_CMMemManage,  Excp_CMPendSV,
        Excp_CMSysTick,          [17] = Excp_Reset, [19] = Excp_CMHardFault,
        [21] = Excp_CMBusFault};
    unsigned number = packet->exception;

    if (!packet->m_profile || !number)
        return number < SL_COUNT_OF(types) ? types[number] : Excp_Reserved;
    return number <= 8 || number >= FIRST_NUMBERED_IRQ ? Excp_CMIRQn : m_types[number];
}

static ocsd_pkt_vaddr export_address(const struct sl_aarch32_address *address)
{
    return (ocsd_pkt_vaddr){VA_32BIT, address->value, address->sent_bits, address->known_bits};
}

static struct sl_aarch32_address import_address(const ocsd_pkt_vaddr *address, ocsd_isa isa,
                                                ocsd_isa previous)
{
    return (struct sl_aarch32_address){(uint32_t)address->val, (uint8_t)isa, address->pkt_bits,
                                       SL_MIN(address->valid_bits, 32), isa != previous};
}

static void export_place(ocsd_pkt_vaddr *address, ocsd_isa *isa, ocsd_isa *previous,
                         const struct sl_aarch32_packet *packet)
{
    *previous = address->valid_bits ? *isa : ocsd_isa_unknown;
    *isa = *previous;
    if (packet->has_address && !is_data(packet) && !is_damaged(packet)) {
        *address = export_address(&packet->address);
        *isa = packet->address.isa;
        if (packet->address.isa_changed == (*isa == *previous))
            *previous = packet->address.isa_changed ? ocsd_isa_unknown : *isa;
    }
}

static void export_context(etmv3_context_t *out, const struct sl_aarch32_packet *packet)
{
    out->updated = packet->has_state || is_isync(packet);
    out->updated_c =
        packet->kind == SL_AARCH32_CONTEXT_ID || (is_isync(packet) && packet->has_value);
    out->updated_v = packet->kind == SL_AARCH32_VMID;
    if (out->updated) {
        out->curr_alt_isa = packet->alt_isa;
        out->curr_NS = packet->non_secure;
        out->curr_Hyp = packet->hyp;
    }
    if (out->updated_c)
        out->ctxtID = packet->value;
    if (out->updated_v)
        out->VMID = (uint8_t)packet->value;
}

static void import_context(struct sl_aarch32_packet *out, const etmv3_context_t *context)
{
    out->has_state = context->updated;
    out->non_secure = context->curr_NS;
    out->hyp = context->curr_Hyp;
    out->has_value = context->updated_c;
    out->value = out->kind == SL_AARCH32_VMID ? context->VMID : context->ctxtID;
}

/* An I-sync during a load or store keeps its second address with the data's. */
static void export_data(etmv3_data_t *out, const struct sl_aarch32_packet *packet)
{
    out->update_addr = out->update_be = is_data(packet) && packet->has_address;
    out->update_dval = is_data(packet) && packet->has_value;
    out->ooo_tag = packet->tag;
    if (out->update_dval)
        out->value = packet->value;
    if (out->update_addr) {
        out->addr = export_address(&packet->address);
        out->be = packet->big_endian;
    } else if (packet->in_progress) {
        out->addr = (ocsd_pkt_vaddr){VA_32BIT, packet->next_address, 32, 32};
    }
}

static void export_etm3_exception(ocsd_etmv3_excep *out, const struct sl_aarch32_packet *packet)
{
    unsigned number = packet->exception;

    *out = (ocsd_etmv3_excep){
        exception_type(packet),
        packet->exception,
        {packet->has_exception, packet->cancel, packet->m_profile, packet->resume, 0}};
    if (out->type == Excp_CMIRQn)
        out->bits.cm_irq_n = number >= FIRST_NUMBERED_IRQ ? number - 16 : number % 8;
}

void dcd_export_etm3(union dcd_packet *any, const struct sl_parsed *parsed)
{
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);
    ocsd_etmv3_pkt *out = &any->etm3;

    out->type = etm3_types[packet->kind];
    out->err_type = is_damaged(packet) ? etm3_types[packet->intended] : ETM3_PKT_NOERROR;
    out->isync_info =
        (etmv3_isync_t){packet->reason, is_isync(packet) && packet->has_cycles, packet->in_progress,
                        is_isync(packet) && !packet->has_address};
    out->atom = dcd_export_atoms(packet->atoms);
    out->p_hdr_fmt = packet->format;
    out->cycle_count = packet->cycles;
    out->ts_update_bits = packet->timestamp_bits;
    if (packet->kind == SL_AARCH32_TIMESTAMP)
        out->timestamp = packet->timestamp;
    export_place(&out->addr, &out->curr_isa, &out->prev_isa, packet);
    export_context(&out->context, packet);
    export_etm3_exception(&out->exception, packet);
    export_data(&out->data, packet);
}

void dcd_export_ptm(union dcd_packet *any, const struct sl_parsed *parsed)
{
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);
    ocsd_ptm_pkt *out = &any->ptm;

    out->type = ptm_types[packet->kind];
    out->err_type = is_damaged(packet) ? ptm_types[packet->intended] : PTM_PKT_NOERROR;
    out->atom = dcd_export_atoms(packet->atoms);
    out->i_sync_reason = packet->reason;
    out->cycle_count = packet->cycles;
    out->cc_valid = packet->has_cycles;
    out->ts_update_bits = packet->timestamp_bits;
    if (packet->kind == SL_AARCH32_TIMESTAMP)
        out->timestamp = packet->timestamp;
    out->exception =
        (ocsd_ptm_excep){exception_type(packet), packet->exception, {packet->has_exception}};
    export_place(&out->addr, &out->curr_isa, &out->prev_isa, packet);
    export_context(&out->context, packet);
}

static void import_data(struct sl_aarch32_packet *out, const etmv3_data_t *data)
{
    out->address = import_address(&data->addr, ocsd_isa_arm, ocsd_isa_arm);
    out->has_address = data->update_addr;
    out->big_endian = data->be;
    out->value = data->value;
    out->has_value = data->update_dval;
    out->tag = data->ooo_tag;
}

void dcd_import_etm3(struct sl_parsed *parsed, const void *any)
{
    const ocsd_etmv3_pkt *packet = any;
    struct sl_aarch32_packet *out = (struct sl_aarch32_packet *)parsed->fields;
    size_t kinds = SL_COUNT_OF(etm3_types);

    *out = (struct sl_aarch32_packet){
        .kind = dcd_kind_of(packet->type, etm3_types, kinds, SL_AARCH32_RESERVED),
        .intended = dcd_kind_of(packet->err_type, etm3_types, kinds, SL_AARCH32_RESERVED),
        .timestamp = packet->timestamp,
        .address = import_address(&packet->addr, packet->curr_isa, packet->prev_isa),
        .has_address = !packet->isync_info.no_address,
        .atoms = dcd_import_atoms(packet->atom, MOST_ETM3_ATOMS),
        .format = packet->p_hdr_fmt,
        .cycles = packet->type == ETM3_PKT_P_HDR ? SL_MIN(packet->cycle_count, MOST_WAITS)
                                                 : packet->cycle_count,
        .has_cycles = packet->isync_info.has_cycle_count,
        .reason = packet->isync_info.reason & 3,
        .in_progress = packet->isync_info.has_LSipAddress,
        .next_address = (uint32_t)packet->data.addr.val,
        .exception = packet->exception.number,
        .has_exception = packet->exception.bits.present,
        .cancel = packet->exception.bits.cancel,
        .m_profile = packet->exception.bits.cm_type,
        .resume = packet->exception.bits.cm_resume};
    import_context(out, &packet->context);
    if (is_data(out))
        import_data(out, &packet->data);
}

void dcd_import_ptm(struct sl_parsed *parsed, const void *any)
{
    const ocsd_ptm_pkt *packet = any;
    struct sl_aarch32_packet *out = (struct sl_aarch32_packet *)parsed->fields;
    size_t kinds = SL_COUNT_OF(ptm_types);

    *out = (struct sl_aarch32_packet){
        .kind = dcd_kind_of(packet->type, ptm_types, kinds, SL_AARCH32_RESERVED),
        .intended = dcd_kind_of(packet->err_type, ptm_types, kinds, SL_AARCH32_RESERVED),
        .timestamp = packet->timestamp,
        .timestamp_bits = packet->ts_update_bits,
        .address = import_address(&packet->addr, packet->curr_isa, packet->prev_isa),
        .has_address = true,
        .atoms = dcd_import_atoms(packet->atom, MOST_PTM_ATOMS),
        .cycles = packet->cycle_count,
        .has_cycles = packet->cc_valid,
        .reason = packet->i_sync_reason & 3,
        .exception = packet->exception.number,
        .has_exception = packet->exception.bits.present};
    import_context(out, &packet->context);
}
