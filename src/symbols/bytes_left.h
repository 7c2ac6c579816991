/* Reads DWARF's numbers and strings from untrusted bytes. */
#ifndef SL_SYMBOLS_BYTES_LEFT_H
#define SL_SYMBOLS_BYTES_LEFT_H

#include "util/base.h"

/* Reads as zeros past the end. */
struct sl_bytes_left {
    const uint8_t *at, *end;
};

static inline void sl_skip(struct sl_bytes_left *bytes, uint64_t size)
{
    bytes->at += SL_MIN(size, (uint64_t)(bytes->end - bytes->at));
}

static inline uint64_t sl_read_fixed(struct sl_bytes_left *bytes, size_t size)
{
    uint64_t value = 0;

    if (size <= sizeof value && size <= (size_t)(bytes->end - bytes->at))
        memcpy(&value, bytes->at, size);
    sl_skip(bytes, size);
    return value;
}

static inline uint64_t sl_read_leb128(struct sl_bytes_left *bytes, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;

    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = sl_read_fixed(bytes, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 ? value | ~sl_low_mask(shift) : value;
}

/* NULL if it does not end. */
static inline const char *sl_read_string(struct sl_bytes_left *bytes)
{
    const uint8_t *start = bytes->at;
    const uint8_t *end = start < bytes->end ? memchr(start, 0, (size_t)(bytes->end - start)) : NULL;

    bytes->at = end ? end + 1 : bytes->end;
    return end ? (const char *)start : NULL;
}

#endif
