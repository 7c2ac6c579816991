/* What the three instruction sets' tables have in common. */
#ifndef SL_ISA_ROWS_H
#define SL_ISA_ROWS_H

#include "isa/isa.h"

/* An opcode matches when its bits under `mask` equal `value`. The first matching row decides. */
struct sl_isa_row {
    uint32_t mask;
    uint32_t value;
    uint8_t waypoint; /* enum sl_waypoint */
    uint8_t role;     /* enum sl_branch_role */
};

/* Sets the waypoint and role from the first matching row, if there is one. */
SL_INLINE void sl_isa_match(struct sl_instruction *instruction, const struct sl_isa_row *rows,
                            size_t count, uint32_t opcode, unsigned gates)
{
    /* Unrolled, the table becomes a chain of comparisons with constants. */
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++) {
        if ((opcode & rows[i].mask) != rows[i].value)
            continue;
        if ((rows[i].waypoint == SL_WAYPOINT_WAIT && !(gates & SL_GATE_WAIT)) ||
            (rows[i].waypoint == SL_WAYPOINT_BARRIER && !(gates & SL_GATE_BARRIER)))
            return;
        instruction->waypoint = rows[i].waypoint;
        instruction->role = rows[i].role;
        return;
    }
}

/* The low `count` bits as a two's complement number. */
SL_INLINE int64_t sl_sign_extend(uint32_t field, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return ((int64_t)(field & sl_low_mask(count)) ^ sign) - sign;
}

/* AArch32 targets wrap at 4 GiB. */
SL_INLINE void sl_isa_set_direct(struct sl_instruction *instruction, enum sl_isa target_isa,
                                 uint64_t base, int64_t offset)
{
    uint64_t target = base + (uint64_t)offset;

    instruction->waypoint = SL_WAYPOINT_DIRECT;
    instruction->target_isa = (uint8_t)target_isa;
    instruction->target = target_isa == SL_ISA_A64 ? target : (uint32_t)target;
}

#endif
