/* Text without printf, for listings of millions of lines. Each function writes at `out`, adds no
 * terminator, and returns the end. It may scribble on SL_TEXT_SLACK bytes past that end. */
#ifndef SL_UTIL_TEXT_H
#define SL_UTIL_TEXT_H

#include "util/array.h"

enum { SL_TEXT_SLACK = 32 };

/* Growing output. Reserve room, write with the functions below, then update `count`. */
typedef SL_ARRAY(char) sl_text;

SL_INLINE char *sl_put_bytes(char *out, const void *bytes, size_t size)
{
    memcpy(out, bytes, size);
    return out + size;
}

/* With a literal this compiles to a few stores. */
SL_INLINE char *sl_put(char *out, const char *string)
{
    return sl_put_bytes(out, string, strlen(string));
}

/* Text from a table, which is copied in a few moves whatever its length. */
struct sl_snippet {
    char text[79];
    uint8_t size;
};

#define SL_SNIPPET(literal)                                                                        \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

/* Scribbles on up to 48 bytes past the end. */
SL_INLINE char *sl_put_snippet(char *out, const struct sl_snippet *snippet)
{
    enum { USUAL = 48 };

    memcpy(out, snippet, USUAL);
    if (SL_UNLIKELY(snippet->size > USUAL))
        memcpy(out + USUAL, (const char *)snippet + USUAL, sizeof *snippet - USUAL);
    return out + snippet->size;
}

static inline char *sl_put_first_word(char *out, const struct sl_snippet *snippet)
{
    return sl_put_bytes(out, snippet->text, strcspn(snippet->text, " "));
}

/* Eight hex digits at once: spread the nibbles to bytes, then add '0', and more above nine. */
SL_INLINE uint64_t sl_hex_digits(uint32_t value, char letter_a)
{
    uint64_t digits = value;
    digits = (digits | digits << 16) & UINT64_C(0x0000ffff0000ffff);
    digits = (digits | digits << 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits | digits << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    uint64_t letters =
        ((digits + UINT64_C(0x0606060606060606)) >> 4) & UINT64_C(0x0101010101010101);
    return __builtin_bswap64(digits + UINT64_C(0x3030303030303030) +
                             letters * (uint64_t)(letter_a - '0' - 10));
}

SL_INLINE char *sl_put_hex_cased(char *out, uint64_t value, unsigned width, char letter_a)
{
    unsigned needed = (67 - (unsigned)__builtin_clzll(value | 1)) / 4;
    unsigned count = SL_MAX(needed, width);
    uint64_t aligned = value << (64 - 4 * count);
    uint64_t digits = sl_hex_digits((uint32_t)(aligned >> 32), letter_a);

    memcpy(out, &digits, 8);
    if (count > 8) {
        digits = sl_hex_digits((uint32_t)aligned, letter_a);
        memcpy(out + 8, &digits, 8);
    }
    return out + count;
}

/* At least `width` digits (0 to 16), without "0x". */
SL_INLINE char *sl_put_hex(char *out, uint64_t value, unsigned width)
{
    return sl_put_hex_cased(out, value, width, 'a');
}

SL_INLINE char *sl_put_upper_hex(char *out, uint64_t value, unsigned width)
{
    return sl_put_hex_cased(out, value, width, 'A');
}

char *sl_put_decimal(char *out, uint64_t value);

#endif
