/* The one to five address bytes of a branch packet, read without a loop or a branch. */
#ifndef SL_PROTOCOL_AARCH32_BRANCH_H
#define SL_PROTOCOL_AARCH32_BRANCH_H

#include "util/base.h"

#include <sightline/element.h>

struct sl_branch_bytes {
    uint32_t payload; /* the address bits, not yet shifted for the instruction set */
    uint8_t payload_bits;
    uint8_t size;
    uint8_t fifth; /* names the instruction set, if there are five bytes */
    bool has_exception;
};

SL_INLINE struct sl_branch_bytes sl_branch_bytes_at(const uint8_t *bytes, bool alternative)
{
    static const struct {
        uint64_t exception_flag;
        uint8_t payload_bits;
    } shapes[2][5] = {
        {{0, 6}, {0, 13}, {0, 20}, {0, 27}, {UINT64_C(1) << 38, 32}},
        {{0, 6}, {1 << 14, 12}, {1 << 22, 19}, {1 << 30, 26}, {UINT64_C(1) << 38, 32}},
    };
    uint64_t word = sl_load64(bytes);
    unsigned last = (unsigned)__builtin_ctzll((~word & 0x80808080) | UINT64_C(1) << 39) / 8;

    return (struct sl_branch_bytes){
        .payload = (uint32_t)((word >> 1 & 0x3f) | (word >> 2 & 0x1fc0) | (word >> 3 & 0xfe000) |
                              (word >> 4 & 0x7f00000) | (word >> 5 & 0xf8000000)),
        .payload_bits = shapes[alternative][last].payload_bits,
        .size = (uint8_t)(last + 1),
        .fifth = (uint8_t)(word >> 32),
        .has_exception = word & shapes[alternative][last].exception_flag};
}

/* How many low bits of an address are always zero. */
SL_INLINE unsigned sl_alignment_bits(enum sl_isa isa)
{
    return isa == SL_ISA_A32 ? 2 : isa != SL_ISA_JAZELLE;
}

SL_INLINE uint32_t sl_branch_target(struct sl_branch_bytes branch, uint32_t previous,
                                    unsigned alignment_bits)
{
    uint32_t kept = (uint32_t)(UINT64_MAX << (branch.payload_bits + alignment_bits));
    return (previous & kept) | (branch.payload << alignment_bits & ~kept);
}

/* Where the last branch packet or I-sync led, as the fast loops keep it: A32 or T32 only. */
struct sl_plain_target {
    uint32_t address;
    unsigned isa;
};

/* Reads a branch to A32 or T32 that has no exception bytes, and returns its size; 0 otherwise. */
SL_INLINE unsigned sl_read_plain_branch(const uint8_t *bytes, bool alternative,
                                        struct sl_plain_target *target)
{
    _Static_assert(SL_ISA_A32 == 0 && SL_ISA_T32 == 1, "bit 4 of the fifth byte is the set");
    struct sl_branch_bytes branch = sl_branch_bytes_at(bytes, alternative);
    unsigned is_full = branch.size == 5;
    unsigned names_neither = (unsigned)(branch.fifth - 0x08) >= 0x18;

    if (SL_UNLIKELY(branch.has_exception | (is_full & names_neither)))
        return 0;
    target->isa ^= (target->isa ^ branch.fifth >> 4) & is_full;
    target->address = sl_branch_target(branch, target->address, 2 - target->isa);
    return branch.size;
}

#endif
