/* Is this instruction a waypoint, and where does it go? */
#ifndef SL_ISA_ISA_H
#define SL_ISA_ISA_H

#include "util/base.h"

#include <sightline/element.h>

/* Instructions that only some trace units treat as waypoints. */
enum sl_isa_gate { SL_GATE_WAIT = 1, SL_GATE_BARRIER = 2 };

struct sl_instruction {
    uint64_t target;    /* direct branches only */
    uint8_t target_isa; /* enum sl_isa; direct branches only */
    uint8_t size;
    uint8_t waypoint;  /* enum sl_waypoint */
    uint8_t role;      /* enum sl_branch_role */
    bool conditional;  /* by its own encoding; an enclosing IT block is the caller's to track */
    uint8_t it_length; /* for an IT instruction, how many instructions it covers */
};

struct sl_instruction sl_a64_classify(uint32_t opcode, uint64_t address, unsigned gates);
struct sl_instruction sl_a32_classify(uint32_t opcode, uint64_t address, unsigned gates);
struct sl_instruction sl_t32_classify(uint32_t opcode, uint64_t address, unsigned gates);
struct sl_instruction sl_thumbee_classify(uint32_t opcode, uint64_t address, unsigned gates);

SL_INLINE bool sl_isa_is_thumb(enum sl_isa isa)
{
    return isa == SL_ISA_T32 || isa == SL_ISA_THUMBEE;
}

/* `opcode` is the bytes at `address` as a little-endian word, so a T32 instruction's first
 * halfword is the low one; a 16-bit instruction ignores the rest. `isa` is not Jazelle. */
SL_INLINE struct sl_instruction sl_isa_classify(enum sl_isa isa, uint32_t opcode, uint64_t address,
                                                unsigned gates)
{
    if (isa == SL_ISA_A64)
        return sl_a64_classify(opcode, address, gates);
    if (isa == SL_ISA_THUMBEE)
        return sl_thumbee_classify(opcode, address, gates);
    return isa == SL_ISA_T32 ? sl_t32_classify(opcode, address, gates)
                             : sl_a32_classify(opcode, address, gates);
}

SL_INLINE unsigned sl_t32_size(uint16_t first_halfword)
{
    return first_halfword >= 0xe800 ? 4 : 2;
}

SL_INLINE bool sl_a64_is_undefined(uint32_t opcode)
{
    return opcode >> 16 == 0;
}

/* Every A64 waypoint is in the branch and system group, so a walk can skip the rest unread. */
SL_INLINE bool sl_a64_may_be_waypoint(uint32_t opcode)
{
    return (opcode & 0x1c000000) == 0x14000000;
}

#endif
