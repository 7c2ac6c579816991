#include "protocol/ptm/parser.h"

/* Below the highest set bit of 6:1 are the atoms, oldest highest, and 1 for N. */
struct sl_atom_header sl_ptm_atoms_of(const struct sl_aarch32_config *config, uint8_t header)
{
    uint32_t atoms = SL_NO_ATOMS;

    (void)config;
    for (unsigned field = sl_bits(header, 6, 1); field > 1; field >>= 1)
        atoms = atoms << 1 | !(field & 1);
    return (struct sl_atom_header){.atoms = header < SL_PTM_FIRST_ATOM_HEADER ? 0 : atoms};
}

static void read_cycles(struct sl_aarch32_reader *reader)
{
    if (!reader->config->cycle_accurate)
        return;
    reader->at += sl_ptm_read_count(reader->at, &reader->packet->cycles);
    reader->packet->has_cycles = true;
}

static void read_counted_atom(struct sl_aarch32_reader *reader)
{
    reader->packet->kind = SL_AARCH32_ATOMS;
    reader->packet->atoms = sl_ptm_counted_atom(*--reader->at);
    read_cycles(reader);
}

static void read_branch(struct sl_aarch32_reader *reader)
{
    struct sl_branch_bytes branch = sl_branch_bytes_at(--reader->at, true);

    reader->at += branch.size;
    sl_aarch32_finish_branch(reader, branch);
    read_cycles(reader);
}

/* Its address is no base for later ones. */
static void read_waypoint_update(struct sl_aarch32_reader *reader)
{
    struct sl_aarch32_packet *packet = reader->packet;
    struct sl_branch_bytes branch = sl_branch_bytes_at(reader->at, true);

    reader->at += branch.size;
    packet->kind = SL_AARCH32_WAYPOINT_UPDATE;
    packet->alt_isa = reader->history.alt_isa;
    if (branch.size == 5 && branch.has_exception)
        packet->alt_isa = sl_bit(*reader->at++, 6);
    packet->address = sl_aarch32_expand(&reader->history, branch, packet->alt_isa);
    packet->has_address = true;
}

static void read_isync(struct sl_aarch32_reader *reader)
{
    uint32_t address = sl_aarch32_read_bytes(reader, 4);

    reader->packet->kind = SL_AARCH32_ISYNC;
    sl_aarch32_take_isync(reader, *reader->at++, address);
    if (reader->packet->reason != SL_ISYNC_PERIODIC)
        read_cycles(reader);
    sl_aarch32_read_context_id(reader);
}

void sl_ptm_read_packet(struct sl_aarch32_reader *reader)
{
    uint8_t header = reader->packet->header;

    if (header & 1) {
        read_branch(reader);
    } else if (header & 0x80) {
        read_counted_atom(reader);
    } else if (header == 0x08) {
        read_isync(reader);
    } else if (header == 0x72) {
        read_waypoint_update(reader);
    } else {
        sl_aarch32_read_common(reader);
        if (reader->packet->kind == SL_AARCH32_TIMESTAMP)
            read_cycles(reader);
    }
}
