#include "util/text.h"

enum { EIGHT_DIGITS = 100000000 };

/* The digits of a value below 10^8, one to a byte and most significant first, by splitting all
 * lanes of a word at once. */
SL_INLINE uint64_t spread_digits(uint32_t value)
{
    uint64_t fours = (uint64_t)(value % 10000) << 32 | value / 10000;
    uint64_t hundreds = ((fours * 10486) >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = (fours - hundreds * 100) << 16 | hundreds;
    uint64_t tens = ((twos * 103) >> 10) & UINT64_C(0x000f000f000f000f);
    return (twos - tens * 10) << 8 | tens;
}

static char *put_digits(char *out, uint64_t digits, unsigned skipped)
{
    digits = (digits + UINT64_C(0x3030303030303030)) >> (8 * skipped);
    memcpy(out, &digits, 8);
    return out + 8 - skipped;
}

/* The count does not come from the digits, so that what is written next need not wait for them. */
SL_INLINE char *put_leading(char *out, uint32_t value)
{
    static const uint32_t powers[] = {0,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    unsigned guess = (32 - (unsigned)__builtin_clz(value | 1)) * 1233 >> 12; /* times log10(2) */

    return put_digits(out, spread_digits(value), 8 - guess - (value >= powers[guess]));
}

char *sl_put_decimal(char *out, uint64_t value)
{
    if (value < 10) {
        *out = (char)('0' + value);
        return out + 1;
    }
    if (value < EIGHT_DIGITS)
        return put_leading(out, (uint32_t)value);

    uint64_t upper = value / EIGHT_DIGITS;
    if (upper < EIGHT_DIGITS) {
        out = put_leading(out, (uint32_t)upper);
    } else {
        out = put_leading(out, (uint32_t)(upper / EIGHT_DIGITS));
        out = put_digits(out, spread_digits((uint32_t)(upper % EIGHT_DIGITS)), 0);
    }
    return put_digits(out, spread_digits((uint32_t)(value % EIGHT_DIGITS)), 0);
}
