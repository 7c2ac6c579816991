/* The layouts of the common packets, shared by the parser and the hot loop. Each function may read
 * the whole of the longest form, whatever the packet's real size. */
#ifndef SL_PROTOCOL_ETM4_FIELDS_H
#define SL_PROTOCOL_ETM4_FIELDS_H

#include "protocol/etm4/config.h"

enum { SL_ETM4_FIRST_ATOM_HEADER = 0xc0, SL_ETM4_ASYNC_ZEROS = 11 };

extern const uint32_t sl_etm4_atoms[64]; /* by header - SL_ETM4_FIRST_ATOM_HEADER */

/* The last three addresses, newest first. Bit 0, which no address uses, is set for IS1 (T32). */
struct sl_etm4_history {
    uint64_t entries[3];
};

SL_INLINE void sl_etm4_push(struct sl_etm4_history *history, uint64_t entry)
{
    history->entries[2] = history->entries[1];
    history->entries[1] = history->entries[0];
    history->entries[0] = entry;
}

SL_INLINE uint64_t sl_etm4_match(const struct sl_etm4_history *history, unsigned header)
{
    uint64_t older = header & 1 ? history->entries[1] : history->entries[0];
    return header & 2 ? history->entries[2] : older;
}

SL_INLINE unsigned sl_etm4_short_size(const uint8_t *payload)
{
    return 1 + (payload[0] >> 7);
}

SL_INLINE uint64_t sl_etm4_short_address(uint64_t newest, const uint8_t *payload, unsigned is1)
{
    unsigned shift = 2 - is1;
    uint64_t sent = (uint64_t)((payload[0] & 0x7f) | payload[1] << 7) << shift;
    uint64_t mask = ((uint64_t)0x80 << shift << (payload[0] >> 7) * 8) - 1;

    return (newest & ~mask) | (sent & mask) | is1;
}

/* `size` is 4 or 8. */
SL_INLINE uint64_t sl_etm4_long_address(uint64_t newest, const uint8_t *payload, unsigned size,
                                        unsigned is1)
{
    uint64_t bytes = size == 8 ? sl_load64(payload) : newest >> 32 << 32 | sl_load32(payload);
    uint64_t low = is1 ? (bytes & 0x7f) << 1 | (bytes & 0xff00) | 1
                       : (bytes & 0x7f) << 2 | (bytes & 0x7f00) << 1;

    return (bytes & ~UINT64_C(0xffff)) | low;
}

SL_INLINE enum sl_isa sl_etm4_isa(uint64_t entry, bool is_64bit)
{
    return is_64bit ? SL_ISA_A64 : entry & 1 ? SL_ISA_T32 : SL_ISA_A32;
}

/* The history keeps the upper half of an address even while the core runs 32-bit code. */
SL_INLINE uint64_t sl_etm4_fetch_address(uint64_t entry, bool is_64bit)
{
    return entry & (is_64bit ? ~UINT64_C(1) : UINT64_C(0xfffffffe));
}

enum { SL_ETM4_LONGEST_VARINT = 24 }; /* five bytes hold a value; more are tolerated, not read */

/* Returns the field's size, or more than SL_ETM4_LONGEST_VARINT if it does not end. */
SL_INLINE unsigned sl_etm4_varint(const uint8_t *bytes, unsigned value_bytes, uint32_t *value)
{
    unsigned size = 0;

    *value = 0;
    do {
        if (size < value_bytes)
            *value |= (uint32_t)(bytes[size] & 0x7f) << (7 * size);
    } while ((bytes[size++] & 0x80) && size <= SL_ETM4_LONGEST_VARINT);
    return size;
}

/* The count field of a cycle count packet, before the threshold is added. `rest` is what follows
 * the header and any commit field; returns how much of it was used. Header 0x0f has no count. */
SL_INLINE unsigned sl_etm4_cycle_field(unsigned header, const uint8_t *rest, uint32_t *field)
{
    if (SL_UNLIKELY((header == 0x0e) & (rest[0] & rest[1]) >> 7))
        return sl_etm4_varint(rest, 3, field);

    /* Masks instead of branches, since which format comes next cannot be predicted. */
    uint32_t is_1 = -(uint32_t)(header == 0x0e), is_3 = -(uint32_t)(header >= 0x10);
    uint32_t is_long = is_1 & -(uint32_t)(rest[0] >> 7);

    *field = (header & 3 & is_3) | (rest[0] & 0x0f & ~is_3) | (rest[0] & 0x70 & is_1) |
             ((uint32_t)rest[1] << 7 & is_long);
    return (1 & ~is_3) + (1 & is_long);
}

#endif
