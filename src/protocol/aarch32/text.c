#include "protocol/aarch32/text.h"

enum { FIRST_NUMBERED_IRQ = 24 };

const char *sl_aarch32_exception_name(unsigned number, bool m_profile)
{
    static const char *const names[] = {
        "No Exception",     "Debug Halt",      "SMC",      "Hyp",
        "Async Data Abort", "Jazelle",         "Reserved", "Reserved",
        "PE Reset",         "Undefined Instr", "SVC",      "Prefetch Abort",
        "Data Fault",       "Generic",         "IRQ",      "FIQ"};
    static const char *const m_names[FIRST_NUMBERED_IRQ] = {
        "No Exception", "IRQ1",       "IRQ2",     "IRQ3",        "IRQ4",     "IRQ5",
        "IRQ6",         "IRQ7",       "IRQ0",     "usage Fault", "NMI",      "SVC",
        "DebugMonitor", "Mem Manage", "PendSV",   "SysTick",     "Reserved", "PE Reset",
        "Reserved",     "HardFault",  "Reserved", "BusFault",    "Reserved", "Reserved"};

    if (m_profile)
        return number < SL_COUNT_OF(m_names) ? m_names[number] : "IRQ";
    return number < SL_COUNT_OF(names) ? names[number] : "Unknown";
}

char *sl_put_exception_name(char *out, const struct sl_aarch32_packet *packet)
{
    out = sl_put(out, sl_aarch32_exception_name(packet->exception, packet->m_profile));
    if (packet->m_profile && packet->exception >= FIRST_NUMBERED_IRQ)
        out = sl_put_decimal(out, packet->exception - 16U);
    return out;
}

char *sl_put_compressed(char *out, uint64_t value, unsigned width, unsigned known_bits,
                        unsigned sent_bits)
{
    out = sl_put_known_bits(out, value & sl_low_mask(known_bits), width, known_bits);
    return sl_put_sent_bits(out, value, sent_bits);
}

static char *put_isa(char *out, enum sl_isa isa)
{
    switch (isa) {
    case SL_ISA_T32: return sl_put(out, "ISA=Thumb2; ");
    case SL_ISA_THUMBEE: return sl_put(out, "ISA=ThumbEE; ");
    case SL_ISA_JAZELLE: return sl_put(out, "ISA=Jazelle; ");
    default: return sl_put(out, "ISA=ARM(32); ");
    }
}

char *sl_put_branch_address(char *out, const struct sl_aarch32_address *address)
{
    out = sl_put(out, "Addr=");
    out = sl_put_compressed(out, address->value, 32, address->known_bits, address->sent_bits);
    out = sl_put(out, "; ");
    return address->isa_changed ? put_isa(out, address->isa) : out;
}

static char *put_security(char *out, const struct sl_aarch32_packet *packet)
{
    out = packet->non_secure ? sl_put(out, "NS; ") : sl_put(out, "S; ");
    return packet->hyp ? sl_put(out, "Hyp; ") : out;
}

char *sl_put_branch_state(char *out, const struct sl_aarch32_packet *packet)
{
    return packet->has_state ? put_security(out, packet) : out;
}

char *sl_put_cycles_field(char *out, const struct sl_aarch32_packet *packet)
{
    if (!packet->has_cycles)
        return out;
    return sl_put(sl_put_decimal(sl_put(out, "Cycles="), packet->cycles), "; ");
}

char *sl_put_isync(char *out, const struct sl_aarch32_packet *packet, unsigned context_id_digits)
{
    static const char *const reasons[] = {"(Periodic); ", "(Trace Enable); ",
                                          "(Restart Overflow); ", "(Debug Exit); "};

    out = sl_put(out, reasons[packet->reason]);
    if (packet->has_address)
        out = sl_put(sl_put_hex(sl_put(out, "Addr=0x"), packet->address.value, 8), "; ");
    out = put_security(out, packet);
    if (!packet->hyp)
        *out++ = ' ';
    if (packet->has_value)
        out = sl_put(sl_put_hex(sl_put(out, "CtxtID="), packet->value, context_id_digits), "; ");
    if (!packet->has_address)
        return out;
    out = sl_put_cycles_field(put_isa(out, packet->address.isa), packet);
    if (packet->in_progress)
        out = sl_put(sl_put_hex(sl_put(out, "Curr Instr Addr=0x"), packet->next_address, 8), "; ");
    return out;
}
