/* Compiler hints and little-endian loads. */
#ifndef SL_UTIL_BASE_H
#define SL_UTIL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Sightline needs a little-endian host"
#endif

/* A sanitizer would instrument every inlined copy, which makes the build several times slower. */
#ifdef SL_SANITIZED
#define SL_INLINE static inline
#else
#define SL_INLINE static inline __attribute__((always_inline))
#endif
#define SL_NOINLINE __attribute__((noinline))
#define SL_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define SL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SL_MAX(a, b) ((a) > (b) ? (a) : (b))

/* The three-way order that qsort wants. */
#define SL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

SL_INLINE uint16_t sl_load16(const void *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

SL_INLINE uint32_t sl_load32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

SL_INLINE uint64_t sl_load64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* A mask of the low `count` bits, for 0 to 64. */
SL_INLINE uint64_t sl_low_mask(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Bits [high:low], as the manuals write them. */
SL_INLINE uint32_t sl_bits(uint32_t value, unsigned high, unsigned low)
{
    return (uint32_t)((value >> low) & sl_low_mask(high - low + 1));
}

SL_INLINE bool sl_bit(uint32_t value, unsigned bit)
{
    return (value >> bit) & 1;
}

/* A word with the same value in each of its eight bytes. */
#define SL_LANES(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight bytes that are each 0 or 1, as eight bits. */
SL_INLINE uint32_t sl_lane_bits(uint64_t bytes)
{
    return (uint32_t)(bytes * UINT64_C(0x0102040810204080) >> 56);
}

/* Compressed addresses and timestamps replace only the low bits of the previous value. */
SL_INLINE uint64_t sl_replace_low(uint64_t previous, uint64_t value, unsigned count)
{
    return (previous & ~sl_low_mask(count)) | (value & sl_low_mask(count));
}

static inline uint64_t sl_from_gray(uint64_t gray)
{
#pragma GCC unroll 6
    for (unsigned shift = 32; shift; shift /= 2)
        gray ^= gray >> shift;
    return gray;
}

#endif
