#include "isa/rows.h"

static const struct sl_isa_row register_branches[] = {
    {0xfffffc1f, 0xd65f0000, SL_WAYPOINT_INDIRECT, SL_ROLE_RETURN},           /* RET */
    {0xfffffc1f, 0xd63f0000, SL_WAYPOINT_INDIRECT, SL_ROLE_CALL},             /* BLR */
    {0xfffffc1f, 0xd61f0000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},             /* BR */
    {0xffffffff, 0xd69f03e0, SL_WAYPOINT_INDIRECT, SL_ROLE_EXCEPTION_RETURN}, /* ERET */
    {0xfffff800, 0xd71f0800, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},             /* BRAA, BRAB */
    {0xfffff81f, 0xd61f081f, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},             /* BRAAZ, BRABZ */
    {0xfffff800, 0xd73f0800, SL_WAYPOINT_INDIRECT, SL_ROLE_CALL},             /* BLRAA, BLRAB */
    {0xfffff81f, 0xd63f081f, SL_WAYPOINT_INDIRECT, SL_ROLE_CALL},             /* BLRAAZ, BLRABZ */
    {0xfffffbe0, 0xd65f0be0, SL_WAYPOINT_INDIRECT, SL_ROLE_RETURN}, /* RETAA, RETAASPPCR, B keys */
    {0xffc0001f, 0x5500001f, SL_WAYPOINT_INDIRECT, SL_ROLE_RETURN}, /* RETAASPPC, RETABSPPC */
    {0xfffffbff, 0xd69f0bff, SL_WAYPOINT_INDIRECT, SL_ROLE_EXCEPTION_RETURN}, /* ERETAA, ERETAB */
    {0xfffffbff, 0xd6ff03e0, SL_WAYPOINT_INDIRECT, SL_ROLE_EXCEPTION_RETURN}, /* TEXIT */
};

static const struct sl_isa_row system_instructions[] = {
    {0xfffff0ff, 0xd50330df, SL_WAYPOINT_ISB, SL_ROLE_NONE},
    {0xfffff0df, 0xd503309f, SL_WAYPOINT_BARRIER, SL_ROLE_NONE}, /* DSB, DMB, SSBB, PSSBB */
    {0xffffffdf, 0xd503205f, SL_WAYPOINT_WAIT, SL_ROLE_NONE},    /* WFE, WFI */
    {0xffffffc0, 0xd5031000, SL_WAYPOINT_WAIT, SL_ROLE_NONE},    /* WFET, WFIT */
    {0xffffffe0, 0xd5233060, SL_WAYPOINT_TSTART, SL_ROLE_NONE},
};

/* The width of a conditional branch's offset, which starts at bit 5; 0 for other instructions. */
static unsigned conditional_offset_bits(uint32_t opcode)
{
    if ((opcode & 0xff000000) == 0x54000000 || (opcode & 0x7e000000) == 0x34000000)
        return 19; /* B.cond, BC.cond, CBZ, CBNZ */
    if ((opcode & 0x7e000000) == 0x36000000)
        return 14; /* TBZ, TBNZ */
    if ((opcode & 0x7f00c000) == 0x74000000 || (opcode & 0xff008000) == 0x74008000 ||
        (opcode & 0x7f004000) == 0x75000000)
        return 9; /* CB<cc>, CBB<cc>, CBH<cc> */
    return 0;
}

struct sl_instruction sl_a64_classify(uint32_t opcode, uint64_t address, unsigned gates)
{
    struct sl_instruction result = {.size = 4};

    if (!sl_a64_may_be_waypoint(opcode))
        return result;

    unsigned offset_bits = conditional_offset_bits(opcode);
    if (offset_bits) {
        sl_isa_set_direct(&result, SL_ISA_A64, address,
                          4 * sl_sign_extend(opcode >> 5, offset_bits));
        result.conditional = true;
    } else if ((opcode & 0x7c000000) == 0x14000000) { /* B, BL */
        sl_isa_set_direct(&result, SL_ISA_A64, address, 4 * sl_sign_extend(opcode, 26));
        result.role = sl_bit(opcode, 31) ? SL_ROLE_CALL : SL_ROLE_NONE;
    } else if (opcode >> 24 == 0xd5) {
        sl_isa_match(&result, system_instructions, SL_COUNT_OF(system_instructions), opcode, gates);
    } else {
        sl_isa_match(&result, register_branches, SL_COUNT_OF(register_branches), opcode, gates);
    }
    return result;
}
