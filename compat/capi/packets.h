/* Sightline's packets as OpenCSD's structs, and back again for their text.
 *
 * An import reads a client's copy, so it keeps every field within what the text can show. */
#ifndef DCD_CAPI_PACKETS_H
#define DCD_CAPI_PACKETS_H

#include "tree/decoder.h"

typedef void dcd_import_fn(struct sl_parsed *out, const void *packet);

dcd_export_fn dcd_export_etm3, dcd_export_ptm, dcd_export_etm4, dcd_export_stm, dcd_export_itm;
dcd_import_fn dcd_import_etm3, dcd_import_ptm, dcd_import_etm4, dcd_import_stm, dcd_import_itm;

/* The first kind that has the type, in a table of types by kind; otherwise `reserved`. */
static inline uint8_t dcd_kind_of(unsigned type, const uint16_t *types, size_t count,
                                  uint8_t reserved)
{
    for (size_t kind = 0; kind < count; kind++)
        if (types[kind] == type)
            return (uint8_t)kind;
    return reserved;
}

static inline ocsd_pkt_atom dcd_export_atoms(uint32_t atoms)
{
    unsigned count = atoms ? sl_atom_count(atoms) : 0;
    return (ocsd_pkt_atom){atoms & (uint32_t)sl_low_mask(count), (uint8_t)count};
}

static inline uint32_t dcd_import_atoms(ocsd_pkt_atom atoms, unsigned most)
{
    uint32_t stop = UINT32_C(1) << SL_MIN(atoms.num, most);
    return stop | (atoms.En_bits & (stop - 1));
}

#endif
