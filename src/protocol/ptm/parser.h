/* PTM's packet layouts. The inline parts also serve the fast loop. */
#ifndef SL_PROTOCOL_PTM_PARSER_H
#define SL_PROTOCOL_PTM_PARSER_H

#include "protocol/aarch32/parser.h"

enum { SL_PTM_FIRST_ATOM_HEADER = 0x84 }; /* unless cycle-accurate */

SL_INLINE uint32_t sl_ptm_counted_atom(uint8_t header)
{
    return header & 2 ? SL_ATOM_N : SL_ATOM_E;
}

/* Reads a cycle count of one to five bytes, and returns its size. */
SL_INLINE unsigned sl_ptm_read_count(const uint8_t *bytes, uint32_t *count)
{
    uint64_t word = sl_load64(bytes);
    unsigned last = (unsigned)__builtin_ctzll((~word & 0x80808040) | UINT64_C(1) << 39) / 8;

    word &= UINT64_MAX >> (56 - 8 * last);
    *count = (uint32_t)((word >> 2 & 0xf) | (word >> 4 & 0x7f0) | (word >> 5 & 0x3f800) |
                        (word >> 6 & 0x1fc0000) | (word >> 7 & 0xfe000000));
    return last + 1;
}

sl_aarch32_atoms_of sl_ptm_atoms_of;
sl_aarch32_read_packet sl_ptm_read_packet;

#endif
