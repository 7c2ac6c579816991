#include "encoder/synthetic/forms.h"

static uint32_t distance(uint64_t from, uint64_t to, unsigned high, unsigned low)
{
    return sl_bits((uint32_t)(to - from), high, low);
}

static uint32_t a64_26(uint64_t from, uint64_t to)
{
    return distance(from, to, 27, 2);
}

static uint32_t a64_19(uint64_t from, uint64_t to)
{
    return distance(from, to, 20, 2) << 5;
}

static uint32_t a64_14(uint64_t from, uint64_t to)
{
    return distance(from, to, 15, 2) << 5;
}

static uint32_t a32_24(uint64_t from, uint64_t to)
{
    return distance(from + 8, to, 25, 2) | distance(from, to, 1, 1) << 24;
}

static uint32_t t32_8(uint64_t from, uint64_t to)
{
    return distance(from + 4, to, 8, 1);
}

static uint32_t t32_11(uint64_t from, uint64_t to)
{
    return distance(from + 4, to, 11, 1);
}

static uint32_t t32_cbz(uint64_t from, uint64_t to)
{
    return distance(from + 4, to, 6, 6) << 9 | distance(from + 4, to, 5, 1) << 3;
}

static uint32_t t32_20(uint64_t from, uint64_t to)
{
    uint32_t offset = distance(from + 4, to, 31, 0);

    return sl_bit(offset, 20) << 26 | sl_bit(offset, 19) << 11 | sl_bit(offset, 18) << 13 |
           sl_bits(offset, 17, 12) << 16 | sl_bits(offset, 11, 1);
}

static uint32_t t32_24(uint64_t from, uint64_t to)
{
    uint32_t offset = distance(from + 4, to, 31, 0);
    bool sign = sl_bit(offset, 24);

    return sign << 26 | (sl_bit(offset, 23) == sign) << 13 | (sl_bit(offset, 22) == sign) << 11 |
           sl_bits(offset, 21, 12) << 16 | sl_bits(offset, 11, 1);
}

static uint32_t t32_blx(uint64_t from, uint64_t to)
{
    return t32_24(from & ~UINT64_C(3), to);
}

static const struct enc_form a64_forms[] = {
    {0x91000400, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* ADD */
    {0xf9400021, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* LDR */
    {0xf90007e2, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* STR */
    {0xeb01001f, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* CMP */
    {0xd503201f, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* NOP */
    {0x54000000, ENC_USE_SKIP, SL_ROLE_NONE, a64_19}, /* B.EQ */
    {0xb4000000, ENC_USE_SKIP, SL_ROLE_NONE, a64_19}, /* CBZ */
    {0x37080001, ENC_USE_SKIP, SL_ROLE_NONE, a64_14}, /* TBNZ */
    {0x54000001, ENC_USE_LOOP, SL_ROLE_NONE, a64_19}, /* B.NE */
    {0x36000002, ENC_USE_LOOP, SL_ROLE_NONE, a64_14}, /* TBZ */
    {0x14000000, ENC_USE_JUMP, SL_ROLE_NONE, a64_26},
    {0xd61f0060, ENC_USE_JUMP_TABLE, SL_ROLE_NONE, NULL}, /* BR */
    {0x94000000, ENC_USE_CALL, SL_ROLE_CALL, a64_26},
    {0xd63f0060, ENC_USE_CALL_POINTER, SL_ROLE_CALL, NULL},
    {0xd65f03c0, ENC_USE_RETURN, SL_ROLE_RETURN, NULL},
    {0xd65f0bff, ENC_USE_RETURN, SL_ROLE_RETURN, NULL}, /* RETAA */
    {0xd69f03e0, ENC_USE_EXCEPTION_RETURN, SL_ROLE_EXCEPTION_RETURN, NULL},
    {0xd4000001, ENC_USE_SYSTEM_CALL, SL_ROLE_NONE, NULL},
    {0xd5033fdf, ENC_USE_ISB, SL_ROLE_NONE, NULL},
    {0xd5033bbf, ENC_USE_BARRIER, SL_ROLE_NONE, NULL},
    {0xd503205f, ENC_USE_WAIT, SL_ROLE_NONE, NULL},
    {0xd5233060, ENC_USE_TSTART, SL_ROLE_NONE, NULL},
};

static const struct enc_form a32_forms[] = {
    {0xe2800001, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* ADD */
    {0xe5911000, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* LDR */
    {0xe92d4010, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* PUSH */
    {0xe1500001, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* CMP */
    {0x0a000000, ENC_USE_SKIP, SL_ROLE_NONE, a32_24},
    {0x1a000000, ENC_USE_LOOP, SL_ROLE_NONE, a32_24},
    {0xea000000, ENC_USE_JUMP, SL_ROLE_NONE, a32_24},
    {0xe79ff103, ENC_USE_JUMP_TABLE, SL_ROLE_NONE, NULL}, /* LDR PC */
    {0xe08ff103, ENC_USE_JUMP_TABLE, SL_ROLE_NONE, NULL}, /* ADD PC */
    {0xeb000000, ENC_USE_CALL, SL_ROLE_CALL, a32_24},
    {0xfa000000, ENC_USE_CALL_EXCHANGE, SL_ROLE_CALL, a32_24},
    {0xe12fff33, ENC_USE_CALL_POINTER, SL_ROLE_CALL, NULL},
    {0xe12fff1e, ENC_USE_RETURN, SL_ROLE_LIKELY_RETURN, NULL},  /* BX LR */
    {0xe8bd8010, ENC_USE_RETURN, SL_ROLE_LIKELY_RETURN, NULL},  /* POP */
    {0xe25ef004, ENC_USE_EXCEPTION_RETURN, SL_ROLE_NONE, NULL}, /* SUBS PC, LR */
    {0xef000000, ENC_USE_SYSTEM_CALL, SL_ROLE_NONE, NULL},
    {0xf57ff06f, ENC_USE_ISB, SL_ROLE_NONE, NULL},
    {0xf57ff05b, ENC_USE_BARRIER, SL_ROLE_NONE, NULL},
    {0xe320f002, ENC_USE_WAIT, SL_ROLE_NONE, NULL},
};

static const struct enc_form t32_forms[] = {
    {0x3001, ENC_USE_FILLER, SL_ROLE_NONE, NULL},     /* ADD */
    {0x6809, ENC_USE_FILLER, SL_ROLE_NONE, NULL},     /* LDR */
    {0x4288, ENC_USE_FILLER, SL_ROLE_NONE, NULL},     /* CMP */
    {0xf8d2d100, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* LDR.W, whose second half reads as BNE */
    {0xfb01f002, ENC_USE_FILLER, SL_ROLE_NONE, NULL}, /* MUL */
    {0xd000, ENC_USE_SKIP, SL_ROLE_NONE, t32_8},
    {0xb100, ENC_USE_SKIP, SL_ROLE_NONE, t32_cbz},
    {0xf0008000, ENC_USE_SKIP, SL_ROLE_NONE, t32_20},
    {0xd100, ENC_USE_LOOP, SL_ROLE_NONE, t32_8},
    {0xf0408000, ENC_USE_LOOP, SL_ROLE_NONE, t32_20},
    {0xe000, ENC_USE_JUMP, SL_ROLE_NONE, t32_11},
    {0xf0009000, ENC_USE_JUMP, SL_ROLE_NONE, t32_24},
    {0xe8dff003, ENC_USE_JUMP_TABLE, SL_ROLE_NONE, NULL}, /* TBB */
    {0x469f, ENC_USE_JUMP_TABLE, SL_ROLE_NONE, NULL},     /* MOV PC */
    {0xf000d000, ENC_USE_CALL, SL_ROLE_CALL, t32_24},
    {0xf000c000, ENC_USE_CALL_EXCHANGE, SL_ROLE_CALL, t32_blx},
    {0x4798, ENC_USE_CALL_POINTER, SL_ROLE_CALL, NULL},
    {0x4770, ENC_USE_RETURN, SL_ROLE_LIKELY_RETURN, NULL},     /* BX LR */
    {0xbd10, ENC_USE_RETURN, SL_ROLE_LIKELY_RETURN, NULL},     /* POP */
    {0xe8bd8ff0, ENC_USE_RETURN, SL_ROLE_LIKELY_RETURN, NULL}, /* POP.W */
    {0xf3de8f00, ENC_USE_EXCEPTION_RETURN, SL_ROLE_NONE, NULL},
    {0xdf00, ENC_USE_SYSTEM_CALL, SL_ROLE_NONE, NULL},
    {0xf3bf8f6f, ENC_USE_ISB, SL_ROLE_NONE, NULL},
    {0xf3bf8f5f, ENC_USE_BARRIER, SL_ROLE_NONE, NULL},
    {0xbf20, ENC_USE_WAIT, SL_ROLE_NONE, NULL},
};

const struct enc_form *enc_pick_form(enum sl_isa isa, enum enc_use use, uint64_t *seed)
{
    static const struct {
        const struct enc_form *forms;
        uint32_t count;
    } tables[] = {[SL_ISA_A32] = {a32_forms, SL_COUNT_OF(a32_forms)},
                  [SL_ISA_T32] = {t32_forms, SL_COUNT_OF(t32_forms)},
                  [SL_ISA_A64] = {a64_forms, SL_COUNT_OF(a64_forms)}};
    const struct enc_form *form;

    do
        form = &tables[isa].forms[enc_below(seed, tables[isa].count)];
    while (form->use != use);
    return form;
}

void enc_store_opcode(uint8_t *out, enum sl_isa isa, uint32_t opcode)
{
    unsigned size = enc_opcode_size(isa, opcode);

    if (isa == SL_ISA_T32 && size == 4)
        opcode = opcode << 16 | opcode >> 16;
    memcpy(out, &opcode, size);
}
