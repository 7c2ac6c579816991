#include "protocol/aarch32/text.h"

static const struct sl_snippet titles[SL_AARCH32_KIND_COUNT] = {
    [SL_AARCH32_RESERVED] = SL_SNIPPET("RESERVED : Reserved Packet Header; "),
    [SL_AARCH32_BAD_SEQUENCE] = SL_SNIPPET("BAD_SEQUENCE : Invalid sequence in packet; "),
    [SL_AARCH32_INCOMPLETE] =
        SL_SNIPPET("INCOMPLETE_EOT : Incomplete packet flushed at end of trace; "),
    [SL_AARCH32_NOT_SYNC] = SL_SNIPPET("NOTSYNC : PTM Not Synchronised; "),
    [SL_AARCH32_ASYNC] = SL_SNIPPET("ASYNC : Alignment Synchronisation Packet; "),
    [SL_AARCH32_ISYNC] = SL_SNIPPET("ISYNC : Instruction Synchronisation packet; "),
    [SL_AARCH32_ATOMS] = SL_SNIPPET("ATOM : Atom packet; "),
    [SL_AARCH32_BRANCH] = SL_SNIPPET("BRANCH_ADDRESS : Branch address packet; "),
    [SL_AARCH32_TIMESTAMP] = SL_SNIPPET("TIMESTAMP : Timestamp packet; "),
    [SL_AARCH32_CONTEXT_ID] = SL_SNIPPET("CTXTID : Context ID packet; "),
    [SL_AARCH32_VMID] = SL_SNIPPET("VMID : VM ID packet; "),
    [SL_AARCH32_TRIGGER] = SL_SNIPPET("TRIGGER : Trigger Event packet; "),
    [SL_AARCH32_IGNORE] = SL_SNIPPET("IGNORE : Ignore packet; "),
    [SL_AARCH32_EXCEPTION_RETURN] = SL_SNIPPET("ERET : Exception return packet; "),
    [SL_AARCH32_WAYPOINT_UPDATE] = SL_SNIPPET("WP_UPDATE : Waypoint update packet; "),
};

static char *put_atoms(char *out, uint32_t atoms)
{
    for (unsigned i = 0; i < 5; i++)
        out[i] = sl_bit(atoms, i) ? 'E' : 'N';
    return sl_put(out + sl_atom_count(atoms), "; ");
}

static char *put_branch(char *out, const struct sl_aarch32_packet *packet)
{
    out = sl_put_branch_address(out, &packet->address);
    if (!packet->has_exception)
        return out;
    out = sl_put_exception_name(sl_put(sl_put_branch_state(out, packet), "Excep="), packet);
    return sl_put(sl_put_hex(sl_put(out, " ["), packet->exception, 2), "]; ");
}

static char *put_timestamp(char *out, const struct sl_aarch32_packet *packet)
{
    out = sl_put_compressed(sl_put(out, "TS="), packet->timestamp, 64, 64, packet->timestamp_bits);
    return sl_put(sl_put_decimal(sl_put(out, "("), packet->timestamp), "); ");
}

char *sl_ptm_text(char *out, const struct sl_parsed *parsed)
{
    const struct sl_aarch32_packet *packet = sl_aarch32_packet_of(parsed);

    out = sl_put_snippet(out, &titles[packet->kind]);
    switch (packet->kind) {
    case SL_AARCH32_ATOMS: return sl_put_cycles_field(put_atoms(out, packet->atoms), packet);
    case SL_AARCH32_BRANCH: return sl_put_cycles_field(put_branch(out, packet), packet);
    case SL_AARCH32_TIMESTAMP: return sl_put_cycles_field(put_timestamp(out, packet), packet);
    case SL_AARCH32_ISYNC: return sl_put_isync(out, packet, 8);
    case SL_AARCH32_WAYPOINT_UPDATE: return sl_put_branch_address(out, &packet->address);
    case SL_AARCH32_CONTEXT_ID:
        return sl_put(sl_put_hex(sl_put(out, "CtxtID=0x"), packet->value, 8), "; ");
    case SL_AARCH32_VMID: return sl_put(sl_put_hex(sl_put(out, "VMID=0x"), packet->value, 2), "; ");
    case SL_AARCH32_BAD_SEQUENCE:
        return sl_put(sl_put_first_word(sl_put(out, "["), &titles[packet->intended]), "]; ");
    default: return out;
    }
}
