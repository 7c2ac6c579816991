#include "protocol/aarch32/text.h"

static const struct sl_snippet titles[SL_AARCH32_KIND_COUNT] = {
    [SL_AARCH32_RESERVED] = SL_SNIPPET("I_RESERVED : Reserved Packet Header"),
    [SL_AARCH32_BAD_SEQUENCE] = SL_SNIPPET("BAD_SEQUENCE : Invalid sequence for packet type."),
    [SL_AARCH32_BAD_MODE] = SL_SNIPPET("BAD_TRACEMODE : Invalid packet type for this trace mode."),
    [SL_AARCH32_INCOMPLETE] =
        SL_SNIPPET("INCOMPLETE_EOT : Incomplete packet at end of trace data."),
    [SL_AARCH32_NOT_SYNC] = SL_SNIPPET("NOTSYNC : Trace Stream not synchronised"),
    [SL_AARCH32_ASYNC] = SL_SNIPPET("A_SYNC : Alignment Synchronisation."),
    [SL_AARCH32_ISYNC] = SL_SNIPPET("I_SYNC : Instruction Packet synchronisation.; "),
    [SL_AARCH32_ISYNC_CYCLES] =
        SL_SNIPPET("I_SYNC_CYCLE : Instruction Packet synchronisation with cycle count.; "),
    [SL_AARCH32_ATOMS] = SL_SNIPPET("P_HDR : Atom P-header.; "),
    [SL_AARCH32_BRANCH] = SL_SNIPPET("BRANCH_ADDRESS : Branch address.; "),
    [SL_AARCH32_CYCLES] = SL_SNIPPET("CYCLE_COUNT : Cycle Count.; Cycles="),
    [SL_AARCH32_TIMESTAMP] = SL_SNIPPET("TIMESTAMP : Timestamp Value.; TS=0x"),
    [SL_AARCH32_CONTEXT_ID] = SL_SNIPPET("CONTEXT_ID : Context ID change.; CtxtID=0x"),
    [SL_AARCH32_VMID] = SL_SNIPPET("VMID : VMID change.; VMID=0x"),
    [SL_AARCH32_TRIGGER] = SL_SNIPPET("TRIGGER : Trace Trigger Event."),
    [SL_AARCH32_IGNORE] = SL_SNIPPET("IGNORE : Packet ignored."),
    [SL_AARCH32_EXCEPTION_RETURN] = SL_SNIPPET("EXCEPTION_EXIT : Exception return."),
    [SL_AARCH32_EXCEPTION_ENTRY] = SL_SNIPPET("EXCEPTION_ENTRY : Exception entry data marker."),
    [SL_AARCH32_DATA] = SL_SNIPPET("NORM_DATA : Data trace packet."),
    [SL_AARCH32_PLACEHOLDER] = SL_SNIPPET("OOO_ADDR_PLC : Out of Order data address placeholder."),
    [SL_AARCH32_LATE_DATA] = SL_SNIPPET("OOO_DATA : Out of Order data value packet."),
    [SL_AARCH32_VALUE_NOT_TRACED] = SL_SNIPPET("VAL_NOT_TRACED : Data trace value not traced."),
    [SL_AARCH32_STORE_FAILED] = SL_SNIPPET("STORE_FAIL : Data Store Failed."),
    [SL_AARCH32_DATA_SUPPRESSED] = SL_SNIPPET("DATA_SUPPRESSED : Data trace suppressed."),
};

/* Without a loop, whose length could not be predicted. Only the last two atoms can be N. */
static char *put_atoms(char *out, const struct sl_aarch32_packet *packet)
{
    static const char runs[2][16] = {"EEEEEEEEEEEEEEEE", "WEWEWEWEWEWEWEWE"};
    unsigned count = sl_atom_count(packet->atoms);
    bool alternates = packet->format == 1 && packet->cycles;
    bool first_failed = (packet->format == 2) & !sl_bit(packet->atoms, 0);
    bool last_failed = !sl_bit(packet->atoms << 1 | 1, count);
    char *first = out + (alternates ? 0 : packet->cycles);
    char *end = out + packet->cycles + count;

    sl_put(out, "WWWWWWWW");
    memcpy(first, runs[alternates], sizeof *runs);
    *(first_failed ? first : end) = 'N'; /* what lands on `end` is overwritten */
    *(end - last_failed) = 'N';
    *sl_put(end, "; Cycles=") = (char)('0' + packet->cycles);
    return end + (packet->cycles ? sizeof "; Cycles=" : 0);
}

static char *put_branch(char *out, const struct sl_aarch32_packet *packet)
{
    out = sl_put_branch_address(out, &packet->address);
    if (!packet->has_exception)
        return out;
    out = sl_put_exception_name(sl_put(sl_put_branch_state(out, packet), "Exception="), packet);
    if (!packet->m_profile)
        out = sl_put(out, "; ");
    else if (packet->resume)
        out = sl_put_decimal(sl_put(out, "; Resume="), packet->resume);
    return packet->cancel ? sl_put(out, "; Cancel prev instr") : out;
}

static char *put_data(char *out, const struct sl_aarch32_packet *packet)
{
    const struct sl_aarch32_address *address = &packet->address;

    if (packet->has_address) {
        out = sl_put(out, "; Addr=");
        out = sl_put_compressed(out, address->value, 32, address->known_bits, address->sent_bits);
        if (packet->big_endian)
            out = sl_put(out, "; BE");
    }
    if (packet->has_value)
        out = sl_put_hex(sl_put(out, "; Val=0x"), packet->value, 0);
    return packet->tag ? sl_put_hex(sl_put(out, "; OO_Tag=0x"), packet->tag, 0) : out;
}

char *sl_etm3_text(char *out, const struct sl_parsed *parsed)
{
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);

    out = sl_put_snippet(out, &titles[packet->kind]);
    switch (packet->kind) {
    case SL_AARCH32_ATOMS: return put_atoms(out, packet);
    case SL_AARCH32_BRANCH: return put_branch(out, packet);
    case SL_AARCH32_ISYNC:
    case SL_AARCH32_ISYNC_CYCLES: return sl_put_isync(out, packet, 0);
    case SL_AARCH32_CYCLES: return sl_put_decimal(out, packet->cycles);
    case SL_AARCH32_CONTEXT_ID:
    case SL_AARCH32_VMID: return sl_put_hex(out, packet->value, 0);
    case SL_AARCH32_TIMESTAMP:
        out = sl_put(sl_put_hex(out, packet->timestamp, 0), " (");
        return sl_put(sl_put_decimal(out, packet->timestamp), ") ");
    case SL_AARCH32_DATA:
    case SL_AARCH32_PLACEHOLDER:
    case SL_AARCH32_LATE_DATA:
    case SL_AARCH32_VALUE_NOT_TRACED: return put_data(out, packet);
    case SL_AARCH32_BAD_SEQUENCE:
    case SL_AARCH32_BAD_MODE:
        return sl_put(sl_put_first_word(sl_put(out, "["), &titles[packet->intended]), "]");
    default: return out;
    }
}
