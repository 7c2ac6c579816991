#include "protocol/etm3/access.h"

#include "isa/isa.h"

/* A row's `direction` is one of these, or the number of the bit that is set in a load. */
enum { NO_DATA = 32, LOADS, STORES, SWAPS, COPROCESSOR, VARIES };

/* The first row that matches decides. Each table ends with one that matches anything. */
struct row {
    uint32_t mask, value;
    uint8_t direction, size;
};

/* The same in A32 and in T32, whose first halfword is the upper one here. */
#define COPROCESSOR_ROWS                                                                           \
    {0x0fe00000, 0x0c400000, COPROCESSOR, 4},     /* MCRR, MRRC */                                 \
        {0x0f000010, 0x0e000010, COPROCESSOR, 4}, /* MCR, MRC */                                   \
        {0x0e000000, 0x0c000000, 20, 4},          /* LDC, STC, VLDR, VLDM and their stores */      \
    {                                                                                              \
        0, 0, NO_DATA, 0                                                                           \
    }

static const struct row a32_rows[] = {
    {0xffffffff, 0xf57ff01f, VARIES, 0},  /* CLREX */
    {0xff100000, 0xf4000000, 21, 4},      /* VLDn, VSTn */
    {0xf8000000, 0xf0000000, NO_DATA, 0}, /* PLD, and Advanced SIMD arithmetic */
    {0x0ff000f0, 0x01200020, VARIES, 0},  /* BXJ */
    {0x0ff000f0, 0x01000090, SWAPS, 4},
    {0x0ff000f0, 0x01400090, SWAPS, 1},
    {0x0fc000f0, 0x01800090, 20, 4}, /* exclusive word and doubleword */
    {0x0fe000f0, 0x01c00090, 20, 1},
    {0x0fe000f0, 0x01e00090, 20, 2},
    {0x0e0000f0, 0x000000b0, 20, 2},      /* LDRH, STRH */
    {0x0e1000f0, 0x001000d0, LOADS, 1},   /* LDRSB */
    {0x0e1000f0, 0x001000f0, LOADS, 2},   /* LDRSH */
    {0x0e1000f0, 0x000000d0, LOADS, 4},   /* LDRD */
    {0x0e1000f0, 0x000000f0, STORES, 4},  /* STRD */
    {0x0e000010, 0x06000010, NO_DATA, 0}, /* media */
    {0x0c400000, 0x04000000, 20, 4},      /* LDR, STR */
    {0x0c400000, 0x04400000, 20, 1},      /* LDRB, STRB */
    {0x0e000000, 0x08000000, 20, 4},      /* LDM, STM, RFE, SRS */
    COPROCESSOR_ROWS};

static const struct row narrow_rows[] = {{0xf800, 0x4800, LOADS, 4}, /* LDR, literal */
                                         {0xfe00, 0x5600, LOADS, 1}, /* LDRSB */
                                         {0xfe00, 0x5e00, LOADS, 2}, /* LDRSH */
                                         {0xf600, 0x5000, 11, 4},    /* LDR, STR, register */
                                         {0xf600, 0x5200, 11, 2},    /* LDRH, STRH, register */
                                         {0xf600, 0x5400, 11, 1},    /* LDRB, STRB, register */
                                         {0xf000, 0x6000, 11, 4},    /* LDR, STR, immediate */
                                         {0xf000, 0x7000, 11, 1},    /* LDRB, STRB, immediate */
                                         {0xf000, 0x8000, 11, 2},    /* LDRH, STRH, immediate */
                                         {0xf000, 0x9000, 11, 4},    /* LDR, STR, from SP */
                                         {0xf600, 0xb400, 11, 4},    /* PUSH, POP */
                                         {0xf000, 0xc000, 11, 4},    /* LDM, STM */
                                         {0, 0, NO_DATA, 0}};

/* ThumbEE has these in place of the narrow LDM and STM. */
static const struct row thumbee_rows[] = {{0xf800, 0xc000, NO_DATA, 0}, /* handler branches */
                                          {0xff00, 0xca00, NO_DATA, 0}, /* CHKA */
                                          {0xfe00, 0xce00, STORES, 4},
                                          {0, 0, LOADS, 4}};

static const struct row wide_rows[] = {
    {0xfffffff0, 0xf3bf8f20, VARIES, 0},  /* CLREX */
    {0xfff0d000, 0xf3c08000, VARIES, 0},  /* BXJ */
    {0xffe000b0, 0xe8c00000, 20, 1},      /* TBB, exclusive byte */
    {0xffe000b0, 0xe8c00010, 20, 2},      /* TBH, exclusive halfword */
    {0xfe000000, 0xe8000000, 20, 4},      /* multiple, dual, exclusive word, RFE, SRS */
    {0xff100000, 0xf9000000, 21, 4},      /* VLDn, VSTn */
    {0xfe50f000, 0xf810f000, NO_DATA, 0}, /* PLD, PLI */
    {0xfe600000, 0xf8000000, 20, 1},      /* LDRB, LDRSB, STRB */
    {0xfe600000, 0xf8200000, 20, 2},      /* LDRH, LDRSH, STRH */
    {0xfe600000, 0xf8400000, 20, 4},      /* LDR, STR */
    COPROCESSOR_ROWS};

static struct sl_access look_up(const struct row *row, uint32_t opcode)
{
    while ((opcode & row->mask) != row->value)
        row++;

    struct sl_access access = {.moves_data = row->direction != NO_DATA,
                               .swaps = row->direction == SWAPS,
                               .size = row->size};
    switch (row->direction) {
    case NO_DATA:
    case VARIES: break;
    case LOADS:
    case SWAPS: access.kind = SL_TRANSFER_LOAD; break;
    case STORES: access.kind = SL_TRANSFER_STORE; break;
    case COPROCESSOR:
        access.kind =
            sl_bit(opcode, 20) ? SL_TRANSFER_FROM_COPROCESSOR : SL_TRANSFER_TO_COPROCESSOR;
        break;
    default: access.kind = sl_bit(opcode, row->direction) ? SL_TRANSFER_LOAD : SL_TRANSFER_STORE;
    }
    return access;
}

struct sl_access sl_etm3_access_of(enum sl_isa isa, uint32_t opcode)
{
    uint16_t first = (uint16_t)opcode;

    if (isa == SL_ISA_A32)
        return look_up(a32_rows, opcode);
    if (sl_t32_size(first) == 4)
        return look_up(wide_rows, opcode << 16 | opcode >> 16);
    return look_up(isa == SL_ISA_THUMBEE && first >> 12 == 0xc ? thumbee_rows : narrow_rows, first);
}
