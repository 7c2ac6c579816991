/* Seeded randomness and allocation. The encoder serves only tests and benchmarks, so it ends the
 * process when memory runs out. */
#ifndef SL_ENCODER_BASE_H
#define SL_ENCODER_BASE_H

#include "util/array.h"

_Noreturn void enc_out_of_memory(void);

/* Zeroed memory, for free(). */
void *enc_allocate(size_t size);

#define ENC_APPEND(array, ...) (SL_APPEND(array, __VA_ARGS__) ? (void)0 : enc_out_of_memory())

/* The next number of the sequence that `*seed` started. C leaves the order of operands and of
 * arguments open, so never draw for two of them in one expression. */
SL_INLINE uint64_t enc_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*seed ^ (*seed >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed ^ (mixed >> 29);
}

/* From 0 to `bound` - 1. */
SL_INLINE uint32_t enc_below(uint64_t *seed, uint32_t bound)
{
    return (uint32_t)((enc_random(seed) >> 32) * bound >> 32);
}

/* A number of up to `bits` bits, as likely to be short as long. */
SL_INLINE uint64_t enc_of_any_width(uint64_t *seed, unsigned bits)
{
    unsigned width = 1 + enc_below(seed, bits);

    return enc_random(seed) >> (64 - width);
}

/* True once in `period` calls on average, and never if it is 0. */
SL_INLINE bool enc_one_in(uint64_t *seed, uint32_t period)
{
    return period && enc_below(seed, period) == 0;
}

#endif
