/* Packet text, in the words that OpenCSD's listings have made familiar. */
#include "protocol/text.h"
#include "protocol/etm4/packet.h"

enum { FIRST_EXTERNAL_IRQ = 0x208, LAST_EXTERNAL_IRQ = 0x3ef, EXTERNAL_IRQ_BASE = 0x200 };

static const struct sl_snippet titles[] = {
#define X(id, name, description) SL_SNIPPET(name " : " description),
    SL_ETM4_KINDS(X)
#undef X
};

const char *sl_etm4_exception_name(unsigned type, bool m_profile)
{
    static const char *const a_names[16] = {"PE Reset",   "Debug Halt",       "Call",
                                            "Trap",       "System Error",     [6] = "Inst Debug",
                                            "Data Debug", [10] = "Alignment", "Inst Fault",
                                            "Data Fault", [14] = "IRQ",       "FIQ"};
    static const char *const m_names[27] =
        {
            [1] = "PE Reset", "NMI",        "HardFault",    "MemManage",     "BusFault",
            "UsageFault",     [11] = "SVC", "DebugMonitor", [14] = "PendSV", "SysTick",
            "IRQ0",           "IRQ1",       "IRQ2",         "IRQ3",          "IRQ4",
            "IRQ5",           "IRQ6",       "IRQ7",         "DebugHalt",     "LazyFP Push",
            "Lockup"};
    const char *name = NULL;

    if (m_profile && type >= FIRST_EXTERNAL_IRQ && type <= LAST_EXTERNAL_IRQ)
        name = "IRQ";
    else if (m_profile && type < SL_COUNT_OF(m_names))
        name = m_names[type];
    else if (!m_profile && type < SL_COUNT_OF(a_names))
        name = a_names[type];
    return name ? name : "Reserved";
}

static char *put_count(char *out, const char *label, uint32_t count)
{
    return sl_put(sl_put_decimal(sl_put(sl_put(out, label), "("), count), ")");
}

static char *put_atoms(char *out, uint32_t atoms)
{
    for (; atoms > SL_NO_ATOMS; atoms >>= 1)
        *out++ = atoms & 1 ? 'E' : 'N';
    return out;
}

static char *put_address(char *out, const struct sl_etm4_address *address)
{
    uint64_t value = address->known_bits <= 32 ? (uint32_t)address->value : address->value;

    return sl_put_known_bits(sl_put(out, "; Addr="), value, address->width, address->known_bits);
}

static char *put_sent_bits(char *out, const struct sl_etm4_address *address)
{
    bool is_partial = address->sent_bits && address->sent_bits < 64;

    return is_partial ? sl_put_sent_bits(out, address->value, address->sent_bits) : out;
}

static char *put_context(char *out, const struct sl_etm4_context *context)
{
    static const char *const security[] = {"S; ", "NS; ", "Root; ", "Realm; "};

    if (!context->has_payload)
        return sl_put(out, "; Ctxt: Same");
    out = sl_put(out, context->is_64bit ? "; Ctxt: AArch64,EL" : "; Ctxt: AArch32, EL");
    out = sl_put(sl_put_decimal(out, context->exception_level), ", ");
    out = sl_put(out, security[context->security & 3]);
    if (context->has_context_id)
        out = sl_put(sl_put_hex(sl_put(out, "CID=0x"), context->context_id, 8), "; ");
    if (context->has_vmid)
        out = sl_put(sl_put_hex(sl_put(out, "VMID=0x"), context->vmid, 4), "; ");
    return out;
}

static char *put_trace_info(char *out, const struct sl_etm4_packet *packet)
{
    const struct sl_etm4_trace_info *info = &packet->trace_info;

    out = sl_put_hex(sl_put(out, "; INFO=0x"), info->info & 0xff, 0);
    out = sl_put_decimal(sl_put(out, " { CC."), sl_bit(info->info, 0));
    if (packet->version >= 0x50)
        out = sl_put_decimal(sl_put(out, ", TSTATE."), sl_bit(info->info, 6));
    out = sl_put(out, " }");
    if (sl_bit(info->info, 0))
        out = sl_put_hex(sl_put(out, "; CC_THRESHOLD=0x"), info->threshold, 0);
    if (info->is_first && info->has_speculation)
        out = sl_put_decimal(sl_put(out, "; INIT SPEC DEPTH="), info->speculation);
    return info->is_first ? sl_put(out, "; Decoder Sync point TINFO") : out;
}

static char *put_exception(char *out, const struct sl_etm4_packet *packet)
{
    const struct sl_etm4_exception *exception = &packet->exception;

    out = sl_put(sl_put(out, ";  "), sl_etm4_exception_name(exception->type, packet->m_profile));
    if (packet->m_profile && exception->type >= FIRST_EXTERNAL_IRQ &&
        exception->type <= LAST_EXTERNAL_IRQ)
        out = sl_put_decimal(out, exception->type - EXTERNAL_IRQ_BASE);
    out = sl_put(out, ";");
    if (packet->m_profile && exception->fault_pending)
        out = sl_put(out, " Fault Pending;");
    if (exception->address_kind == 1)
        out = sl_put(out, " Ret Addr Follows;");
    if (exception->address_kind == 2)
        out = sl_put(out, " Ret Addr Follows, Match Prev;");
    return out;
}

static char *put_mispredict(char *out, const struct sl_etm4_packet *packet)
{
    out = sl_put(out, "; ");
    if (packet->atoms > SL_NO_ATOMS)
        out = sl_put(put_atoms(sl_put(out, "Atom: "), packet->atoms), ", ");
    if (packet->cancel)
        out = sl_put(put_count(out, "Cancel", packet->cancel), ", ");
    return sl_put(out, "Mispredict");
}

static char *put_history_index(char *out, const char *separator, uint8_t header)
{
    return sl_put(sl_put_decimal(sl_put(sl_put(out, separator), "["), header & 3), "]");
}

static char *put_q(char *out, const struct sl_etm4_packet *packet)
{
    out = packet->has_count ? put_count(out, "; Count", packet->count)
                            : sl_put(out, "; Count(Unknown)");
    if ((packet->header & 0xf) <= 2)
        out = put_history_index(out, "; ", packet->header);
    if (packet->has_address)
        out = put_sent_bits(put_address(out, &packet->address), &packet->address);
    return out;
}

static char *put_address_detail(char *out, const struct sl_etm4_packet *packet)
{
    const struct sl_etm4_address *address = &packet->address;

    switch (packet->kind) {
    case SL_ETM4_ADDRESS_SHORT_IS0:
    case SL_ETM4_ADDRESS_SHORT_IS1:
    case SL_ETM4_SOURCE_SHORT_IS0:
    case SL_ETM4_SOURCE_SHORT_IS1: return put_sent_bits(put_address(out, address), address);
    case SL_ETM4_ADDRESS_MATCH:
    case SL_ETM4_SOURCE_MATCH: out = put_history_index(out, ", ", packet->header); break;
    default: break;
    }
    out = put_address(out, address);
    return packet->kind <= SL_ETM4_CONTEXT_64_IS1 ? put_context(out, &packet->context)
                                                  : sl_put(out, "; ");
}

static char *put_detail(char *out, const struct sl_etm4_packet *packet)
{
    switch (packet->kind) {
    case SL_ETM4_RESERVED_CFG:
    case SL_ETM4_BAD_SEQUENCE:
    case SL_ETM4_INCOMPLETE:
        return sl_put(sl_put_first_word(sl_put(out, "["), &titles[packet->intended]), "]");
    case SL_ETM4_TRACE_INFO: return put_trace_info(out, packet);
    case SL_ETM4_TIMESTAMP:
        out = sl_put_hex(sl_put(out, "; Updated val = 0x"), packet->value, 0);
        return packet->has_count ? sl_put_hex(sl_put(out, "; CC=0x"), packet->count, 0) : out;
    case SL_ETM4_EXCEPTION: return put_exception(out, packet);
    case SL_ETM4_INSTRUMENTATION:
        out = sl_put_decimal(sl_put(out, "; EL"), packet->level);
        return sl_put_hex(sl_put(out, "; Payload=0x"), packet->value, 0);
    case SL_ETM4_CYCLES_F1:
    case SL_ETM4_CYCLES_F2:
    case SL_ETM4_CYCLES_F3:
        out = sl_put_hex(sl_put(out, "; Count=0x"), packet->count, 0);
        return packet->has_commit ? put_count(out, "; Commit", packet->commit) : out;
    case SL_ETM4_COMMIT: return put_count(out, "; Commit", packet->commit);
    case SL_ETM4_CANCEL_F1: return put_count(out, "; Cancel", packet->cancel);
    case SL_ETM4_CANCEL_F1_MISPREDICT:
        return sl_put(put_count(out, "; Cancel", packet->cancel), ", Mispredict");
    case SL_ETM4_MISPREDICT:
    case SL_ETM4_CANCEL_F2:
    case SL_ETM4_CANCEL_F3: return put_mispredict(out, packet);
    case SL_ETM4_CONTEXT: return put_context(out, &packet->context);
    case SL_ETM4_Q: return put_q(out, packet);
    default: return out;
    }
}

char *sl_etm4_text(char *out, const struct sl_parsed *parsed)
{
    const struct sl_etm4_packet *packet = sl_etm4_packet_of(parsed);

    out = sl_put_snippet(out, &titles[packet->kind]);
    if (packet->kind >= SL_ETM4_ATOM_F1)
        return put_atoms(sl_put(out, "; "), packet->atoms);
    if (packet->kind >= SL_ETM4_CONTEXT_32_IS0 && packet->kind != SL_ETM4_Q)
        return put_address_detail(out, packet);
    return put_detail(out, packet);
}
