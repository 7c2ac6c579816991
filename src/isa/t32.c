#include "isa/rows.h"

#define LEAVEX UINT32_C(0xf3bf8f0f)

static const struct sl_isa_row narrow_rows[] = {
    {0xff80, 0x4780, SL_WAYPOINT_INDIRECT, SL_ROLE_CALL},          /* BLX, BLXNS */
    {0xfff8, 0x4770, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* BX LR, BXNS LR */
    {0xff80, 0x4700, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* BX, BXNS */
    {0xff00, 0xbd00, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* POP */
    {0xffff, 0x46f7, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* MOV PC, LR */
    {0xfd87, 0x4487, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* ADD PC, MOV PC */
    {0xffef, 0xbf20, SL_WAYPOINT_WAIT, SL_ROLE_NONE},              /* WFE, WFI */
};

/* As in the manuals, the 32-bit rows have the first halfword on top. */
static const struct sl_isa_row system_rows[] = {
    {0xfff0d000, 0xf3c08000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE}, /* BXJ */
    {0xfff0d000, 0xf3d08000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE}, /* SUBS PC, LR; ERET */
    {0xfffffff0, 0xf3bf8f60, SL_WAYPOINT_ISB, SL_ROLE_NONE},
    {0xffffffe0, 0xf3bf8f40, SL_WAYPOINT_BARRIER, SL_ROLE_NONE}, /* DSB, DMB */
    {0xfffffffe, 0xf3af8002, SL_WAYPOINT_WAIT, SL_ROLE_NONE},    /* WFE, WFI */
};

static const struct sl_isa_row wide_rows[] = {
    {0xfff0ffe0, 0xe8d0f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* TBB, TBH */
    {0xffd00000, 0xe8100000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* RFEDB */
    {0xffd00000, 0xe9900000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* RFEIA */
    {0xffff8000, 0xe8bd8000, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* POP */
    {0xffff2000, 0xe89f0000, SL_WAYPOINT_NONE, SL_ROLE_NONE},     /* CLRM: bit 15 is APSR, not PC */
    {0xfe508000, 0xe8108000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE}, /* LDM */
    {0xfff0f000, 0xf8d0f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE}, /* LDR, 12-bit offset */
    {0xff7ff000, 0xf85ff000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE}, /* LDR, literal */
    {0xffffff00, 0xf85dfb00, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* LDR PC, [SP], # */
    {0xfff0f800, 0xf850f800, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* LDR, 8-bit offset */
    {0xfff0ffc0, 0xf850f000, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* LDR, register */
    {0xfff0fff0, 0xfb50ef10, SL_WAYPOINT_INDIRECT, SL_ROLE_LIKELY_RETURN}, /* BXAUT LR */
    {0xfff00ff0, 0xfb500f10, SL_WAYPOINT_INDIRECT, SL_ROLE_NONE},          /* BXAUT */
    {0xffff0fff, 0xee070f95, SL_WAYPOINT_ISB, SL_ROLE_NONE},               /* through CP15 */
    {0xffff0fdf, 0xee070f9a, SL_WAYPOINT_BARRIER, SL_ROLE_NONE},           /* through CP15 */
};

static void set_conditional_branch(struct sl_instruction *result, uint64_t pc, int64_t halfwords)
{
    sl_isa_set_direct(result, SL_ISA_T32, pc, 2 * halfwords);
    result->conditional = true;
}

static void classify_narrow(struct sl_instruction *result, uint32_t opcode, uint64_t pc,
                            unsigned gates)
{
    if (opcode >= 0xe000) { /* B */
        sl_isa_set_direct(result, SL_ISA_T32, pc, 2 * sl_sign_extend(opcode, 11));
    } else if (opcode >= 0xd000) { /* B<c>, then UDF and SVC */
        if (opcode < 0xde00)
            set_conditional_branch(result, pc, sl_sign_extend(opcode, 8));
    } else if ((opcode & 0xf500) == 0xb100) { /* CBZ, CBNZ */
        set_conditional_branch(result, pc, sl_bit(opcode, 9) << 5 | sl_bits(opcode, 7, 3));
    } else if (opcode >> 8 == 0xbf && (opcode & 0xf)) {
        result->it_length = (uint8_t)(4 - __builtin_ctz(opcode));
    } else if (opcode >> 10 == 0x11 || opcode >> 10 == 0x2f) {
        sl_isa_match(result, narrow_rows, SL_COUNT_OF(narrow_rows), opcode, gates);
    }
}

/* The offset of B<c>, in halfwords. */
static int64_t offset20(uint32_t opcode)
{
    return sl_sign_extend(sl_bit(opcode, 26) << 19 | sl_bit(opcode, 11) << 18 |
                              sl_bit(opcode, 13) << 17 | sl_bits(opcode, 21, 16) << 11 |
                              sl_bits(opcode, 10, 0),
                          20);
}

/* The offset of B, BL and BLX, in halfwords. */
static int64_t offset24(uint32_t opcode)
{
    bool sign = sl_bit(opcode, 26);

    return sl_sign_extend(sign << 23 | (sl_bit(opcode, 13) == sign) << 22 |
                              (sl_bit(opcode, 11) == sign) << 21 | sl_bits(opcode, 25, 16) << 11 |
                              sl_bits(opcode, 10, 0),
                          24);
}

/* Armv8.1-M's low-overhead loops live in the odd encodings of BLX. */
static void classify_loop(struct sl_instruction *result, uint32_t opcode, uint64_t pc)
{
    int64_t halfwords = sl_bits(opcode, 10, 1) << 1 | sl_bit(opcode, 11);

    if ((opcode & 0xffdff000) == 0xf00fc000 || (opcode & 0xfffff000) == 0xf01fc000)
        set_conditional_branch(result, pc, -halfwords); /* LE, LETP */
    else if ((opcode & 0xfff0f000) == 0xf040c000 || (opcode & 0xffc0f000) == 0xf000c000)
        set_conditional_branch(result, pc, halfwords); /* WLS, WLSTP */
}

static void classify_wide(struct sl_instruction *result, uint32_t opcode, uint64_t pc,
                          unsigned gates)
{
    if ((opcode & 0xf8008000) != 0xf0008000) {
        sl_isa_match(result, wide_rows, SL_COUNT_OF(wide_rows), opcode, gates);
    } else if (sl_bit(opcode, 12)) { /* B, BL */
        sl_isa_set_direct(result, SL_ISA_T32, pc, 2 * offset24(opcode));
        result->role = sl_bit(opcode, 14) ? SL_ROLE_CALL : SL_ROLE_NONE;
    } else if (sl_bit(opcode, 14) && sl_bit(opcode, 0)) {
        classify_loop(result, opcode, pc);
    } else if (sl_bit(opcode, 14)) { /* BLX */
        sl_isa_set_direct(result, SL_ISA_A32, pc & ~UINT64_C(3), 2 * offset24(opcode));
        result->role = SL_ROLE_CALL;
    } else if ((opcode & 0xffffffef) == LEAVEX) { /* or ENTERX */
        sl_isa_set_direct(result, opcode == LEAVEX ? SL_ISA_T32 : SL_ISA_THUMBEE, pc, 0);
    } else if (sl_bits(opcode, 25, 23) == 7) {
        sl_isa_match(result, system_rows, SL_COUNT_OF(system_rows), opcode, gates);
    } else {
        set_conditional_branch(result, pc, offset20(opcode));
    }
}

struct sl_instruction sl_t32_classify(uint32_t opcode, uint64_t address, unsigned gates)
{
    struct sl_instruction result = {.size = (uint8_t)sl_t32_size((uint16_t)opcode)};

    if (result.size == 2)
        classify_narrow(&result, opcode & 0xffff, address + 4, gates);
    else
        classify_wide(&result, opcode << 16 | opcode >> 16, address + 4, gates);
    return result;
}

/* ThumbEE is T32 with handler branches, whose targets depend on a register. */
struct sl_instruction sl_thumbee_classify(uint32_t opcode, uint64_t address, unsigned gates)
{
    struct sl_instruction result = sl_t32_classify(opcode, address, gates);
    unsigned top = sl_bits(opcode, 15, 8);

    if (top >= 0xc0 && top <= 0xc7 && top != 0xc1) { /* HBP, HB, then HBL and HBLP */
        result.waypoint = SL_WAYPOINT_INDIRECT;
        result.role = top >= 0xc3 ? SL_ROLE_CALL : SL_ROLE_NONE;
    } else if (result.target_isa == SL_ISA_T32 && (opcode << 16 | opcode >> 16) != LEAVEX) {
        result.target_isa = SL_ISA_THUMBEE;
    }
    return result;
}
