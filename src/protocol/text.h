/* How packet text shows an address or a timestamp that the trace sends in parts. */
#ifndef SL_PROTOCOL_TEXT_H
#define SL_PROTOCOL_TEXT_H

#include "util/text.h"

/* A value of `width` bits, with question marks for the digits that are not known yet. */
static inline char *sl_put_known_bits(char *out, uint64_t value, unsigned width, unsigned known)
{
    unsigned digits = (known + 3) / 4;

    sl_put(out, "0x????????????????");
    out = sl_put_upper_hex(out + 2 + SL_MAX(width / 4, digits) - digits, value, digits);
    if (known < width)
        out = sl_put(sl_put_decimal(sl_put(out, " ("), known - 1), ":0)");
    return out;
}

static inline char *sl_put_sent_bits(char *out, uint64_t value, unsigned sent)
{
    return sl_put(sl_put_upper_hex(sl_put(out, " ~[0x"), value & sl_low_mask(sent), 0), "]");
}

#endif
