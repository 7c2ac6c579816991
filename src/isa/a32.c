#include "isa/rows.h"

enum { CONDITION_ALWAYS = 14, CONDITION_NONE = 15 };

static const struct sl_isa_row unconditional_rows[] = {
    {0xfe500000, 0xf8100000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE}, /* RFE */
    {0xfff000f0, 0xf5700060, SL_WAYPOINT_ISB, SL_ROLE_NONE},
    {0xfff000e0, 0xf5700040, SL_WAYPOINT_BARRIER, SL_ROLE_NONE}, /* DSB, DMB */
    {0xffff0fff, 0xfe070f95, SL_WAYPOINT_ISB, SL_ROLE_NONE},     /* through CP15 */
    {0xffff0fdf, 0xfe070f9a, SL_WAYPOINT_BARRIER, SL_ROLE_NONE}, /* through CP15 */
};

static const struct sl_isa_row system_rows[] = {
    {0x0fff0fff, 0x0e070f95, SL_WAYPOINT_ISB, SL_ROLE_NONE},               /* through CP15 */
    {0x0fff0fdf, 0x0e070f9a, SL_WAYPOINT_BARRIER, SL_ROLE_NONE},           /* through CP15 */
    {0x0ffffffe, 0x0320f002, SL_WAYPOINT_WAIT, SL_ROLE_NONE},              /* WFE, WFI */
    {0x0fffffff, 0x0160006e, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* ERET */
    {0x0ff000ff, 0x0120001e, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* BX LR */
    {0x0ff000f0, 0x01200010, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* BX */
    {0x0ff000f0, 0x01200020, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* BXJ */
    {0x0ff000f0, 0x01200030, SL_WAYPOINT_INDIRECT, SL_ROLE_CALL},          /* BLX */
};

/* Loads and data processing with the PC as destination; all have bit 15 set. */
static const struct sl_isa_row pc_write_rows[] = {
    {0x0fffa000, 0x08bd8000, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* POP */
    {0x0e108000, 0x08108000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* LDM */
    {0x0ffff000, 0x049df000, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* LDR PC, [SP], # */
    {0x0e50f000, 0x0410f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* LDR, immediate */
    {0x0e50f010, 0x0610f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* LDR, register */
    {0x0ff0ffff, 0x01a0f00e, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* MOV PC, LR */
    {0x0fe0f000, 0x01a0f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* MOV, shifts */
    {0x0f900080, 0x01000000, SL_WAYPOINT_NONE, SL_ROLE_NONE},              /* MRS, MSR, CLZ, SMC */
    {0x0f9000f0, 0x01800090, SL_WAYPOINT_NONE, SL_ROLE_NONE},              /* exclusive stores */
    {0x0fb0f000, 0x0320f000, SL_WAYPOINT_NONE, SL_ROLE_NONE},              /* MSR, hints */
    {0x0f90f000, 0x0310f000, SL_WAYPOINT_NONE, SL_ROLE_NONE},              /* compare, test */
    {0x0c00f000, 0x0000f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* the rest */
};

struct sl_instruction sl_a32_classify(uint32_t opcode, uint64_t address, unsigned gates)
{
    unsigned condition = opcode >> 28;
    struct sl_instruction result = {.size = 4, .conditional = condition < CONDITION_ALWAYS};

    if (sl_bits(opcode, 27, 25) == 5) { /* B, BL, BLX */
        bool exchanges = condition == CONDITION_NONE;
        int64_t offset = 4 * sl_sign_extend(opcode, 24) + (exchanges && sl_bit(opcode, 24) ? 2 : 0);

        sl_isa_set_direct(&result, exchanges ? SL_ISA_T32 : SL_ISA_A32, address + 8, offset);
        result.role = exchanges || sl_bit(opcode, 24) ? SL_ROLE_CALL : SL_ROLE_NONE;
    } else if (condition == CONDITION_NONE) {
        sl_isa_match(&result, unconditional_rows, SL_COUNT_OF(unconditional_rows), opcode, gates);
    } else {
        sl_isa_match(&result, system_rows, SL_COUNT_OF(system_rows), opcode, gates);
        if (!result.waypoint && sl_bit(opcode, 15))
            sl_isa_match(&result, pc_write_rows, SL_COUNT_OF(pc_write_rows), opcode, gates);
    }
    return result;
}
