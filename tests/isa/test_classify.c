#include "isa/isa.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { ALL_GATES = SL_GATE_WAIT | SL_GATE_BARRIER, AT = 0x100000 };

struct example {
    uint32_t opcode; /* a 32-bit T32 instruction has its first halfword on top */
    const char *expected;
};

static const char *describe(enum sl_isa isa, uint32_t opcode, uint64_t address, unsigned gates)
{
    static const char *const waypoints[] = {"other",   "direct", "indirect", "isb",
                                            "barrier", "wait",   "tstart"};
    static const char *const roles[] = {"", " call", " return", " eret", " likely-return"};
    static char text[80];

    if (isa == SL_ISA_T32 && opcode > 0xffff)
        opcode = opcode << 16 | opcode >> 16;
    struct sl_instruction found = sl_isa_classify(isa, opcode, address, gates);
    int length = sprintf(text, "%s%s%s", waypoints[found.waypoint], roles[found.role],
                         found.conditional ? " if" : "");
    if (found.waypoint == SL_WAYPOINT_DIRECT)
        sprintf(text + length, " %" PRIx64 "%s", found.target, found.target_isa == isa ? "" : " x");
    return text;
}

static void check(enum sl_isa isa, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *actual = describe(isa, examples[i].opcode, AT, ALL_GATES);

        if (strcmp(actual, examples[i].expected) != 0)
            fail_msg("%08" PRIx32 " is \"%s\", not \"%s\"", examples[i].opcode, actual,
                     examples[i].expected);
    }
}

TEST(a64_waypoints)
{
    static const struct example examples[] = {
        {0x17ffffff, "direct ffffc"},       /* B */
        {0x94000010, "direct call 100040"}, /* BL */
        {0x54ffffc1, "direct if ffff8"},    /* B.NE */
        {0x54000051, "direct if 100008"},   /* BC.NE */
        {0xb5000060, "direct if 10000c"},   /* CBNZ */
        {0x36040000, "direct if f8000"},    /* TBZ */
        {0x74012000, "direct if ffc00"},    /* CBGT */
        {0x74018040, "direct if 100008"},   /* CBBGT */
        {0xf5018040, "direct if 100008"},   /* CBGT, immediate */
        {0xd61f0200, "indirect"},           /* BR */
        {0xd63f0100, "indirect call"},      /* BLR */
        {0xd65f03c0, "indirect return"},    /* RET */
        {0xd69f03e0, "indirect eret"},      /* ERET */
        {0xd71f0a11, "indirect"},           /* BRAA */
        {0xd61f0e1f, "indirect"},           /* BRABZ */
        {0xd73f0911, "indirect call"},      /* BLRAA */
        {0xd63f091f, "indirect call"},      /* BLRAAZ */
        {0xd65f0fff, "indirect return"},    /* RETAB */
        {0x5500003f, "indirect return"},    /* RETAASPPC */
        {0xd69f0bff, "indirect eret"},      /* ERETAA */
        {0xd6ff03e0, "indirect eret"},      /* TEXIT */
        {0xd5033fdf, "isb"},
        {0xd5033bbf, "barrier"}, /* DMB */
        {0xd503207f, "wait"},    /* WFI */
        {0xd5031020, "wait"},    /* WFIT */
        {0xd5233060, "tstart"},
        {0xd4000001, "other"}, /* SVC */
        {0xd503307f, "other"}, /* TCOMMIT */
        {0xd503201f, "other"}, /* NOP */
    };

    check(SL_ISA_A64, examples, SL_COUNT_OF(examples));
}

TEST(a32_waypoints)
{
    static const struct example examples[] = {
        {0xeafffffe, "direct 100000"},          /* B */
        {0x1b000001, "direct call if 10000c"},  /* BLNE */
        {0xfb000000, "direct call 10000a x"},   /* BLX */
        {0xe12fff1e, "indirect likely-return"}, /* BX LR */
        {0x012fff13, "indirect if"},            /* BXEQ R3 */
        {0xe12fff33, "indirect call"},          /* BLX R3 */
        {0xe8bd8010, "indirect likely-return"}, /* POP {R4, PC} */
        {0xe89da800, "indirect"},               /* LDM SP, {FP, SP, PC} */
        {0xe49df004, "indirect likely-return"}, /* LDR PC, [SP], #4 */
        {0x979ff103, "indirect if"},            /* LDRLS PC, [PC, R3, LSL #2] */
        {0xe1a0f00e, "indirect likely-return"}, /* MOV PC, LR */
        {0xe25ef004, "indirect"},               /* SUBS PC, LR, #4 */
        {0xe160006e, "indirect"},               /* ERET */
        {0xf8bd0a00, "indirect"},               /* RFE */
        {0xf57ff06f, "isb"},
        {0xee070f95, "isb"},      /* through CP15 */
        {0xf57ff05b, "barrier"},  /* DMB */
        {0xe320f003, "wait"},     /* WFI */
        {0xe320f000, "other"},    /* NOP */
        {0xe129f000, "other"},    /* MSR */
        {0xe180fc91, "other"},    /* STL */
        {0x02800001, "other if"}, /* ADDEQ */
    };

    check(SL_ISA_A32, examples, SL_COUNT_OF(examples));
}

TEST(t32_waypoints)
{
    static const struct example examples[] = {
        {0xd1fe, "direct if 100000"},           /* BNE */
        {0xe400, "direct ff804"},               /* B */
        {0xbb08, "direct if 100046"},           /* CBNZ */
        {0x4798, "indirect call"},              /* BLX R3 */
        {0x4770, "indirect likely-return"},     /* BX LR */
        {0xbd10, "indirect likely-return"},     /* POP {R4, PC} */
        {0x449f, "indirect"},                   /* ADD PC, R3 */
        {0xbf30, "wait"},                       /* WFI */
        {0xdf00, "other"},                      /* SVC */
        {0xf47faffe, "direct if 100000"},       /* BNE.W */
        {0xf000a000, "direct if 140004"},       /* BEQ.W */
        {0xf000b000, "direct 500004"},          /* B.W */
        {0xf7fffffe, "direct call 100000"},     /* BL */
        {0xf000e802, "direct call 100008 x"},   /* BLX */
        {0xf00fc805, "direct if ffffa"},        /* LE */
        {0xf01fc005, "direct if ffffc"},        /* LETP */
        {0xf042c805, "direct if 10000e"},       /* WLS */
        {0xf022c005, "direct if 10000c"},       /* WLSTP */
        {0xf042e001, "other"},                  /* DLS */
        {0xe8dff003, "indirect"},               /* TBB */
        {0xe8bd8ff0, "indirect likely-return"}, /* POP.W */
        {0xf85dfb04, "indirect likely-return"}, /* LDR PC, [SP], #4 */
        {0xf8d3f004, "indirect"},               /* LDR PC, [R3, #4] */
        {0xf3de8f00, "indirect"},               /* ERET */
        {0xfb510f12, "indirect"},               /* BXAUT */
        {0xe89f8001, "other"},                  /* CLRM {R0, APSR} */
        {0xf3bf8f6f, "isb"},
        {0xf3bf8f5f, "barrier"}, /* DMB */
        {0xf3af8003, "wait"},    /* WFI.W */
        {0xf3808814, "other"},   /* MSR */
    };

    check(SL_ISA_T32, examples, SL_COUNT_OF(examples));
}

TEST(waits_and_barriers_need_their_gate)
{
    assert_string_equal(describe(SL_ISA_A64, 0xd503207f, AT, SL_GATE_BARRIER), "other");
    assert_string_equal(describe(SL_ISA_A32, 0xe320f003, AT, SL_GATE_BARRIER), "other");
    assert_string_equal(describe(SL_ISA_T32, 0xf3bf8f5f, AT, SL_GATE_WAIT), "other");
    assert_string_equal(describe(SL_ISA_T32, 0xf3bf8f6f, AT, 0), "isb");
}

TEST(only_aarch32_targets_wrap_at_4_gib)
{
    assert_string_equal(describe(SL_ISA_A32, 0xea000000, 0xfffffffc, 0), "direct 4");
    assert_string_equal(describe(SL_ISA_A64, 0x14000002, 0xfffffffc, 0), "direct 100000004");
}

TEST(blx_to_a32_starts_from_an_aligned_pc)
{
    assert_string_equal(describe(SL_ISA_T32, 0xf000e802, AT + 2, 0), "direct call 100008 x");
}

TEST(it_covers_one_to_four_instructions)
{
    static const uint16_t opcodes[] = {0xbf00 /* NOP */, 0xbf08, 0xbf0c, 0xbf06, 0xbf0f};

    for (unsigned length = 0; length < SL_COUNT_OF(opcodes); length++) {
        struct sl_instruction found = sl_t32_classify(0xf7ff0000 | opcodes[length], AT, 0);

        assert_int_equal(found.it_length, length);
        assert_int_equal(found.size, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a64_waypoints),
        cmocka_unit_test(a32_waypoints),
        cmocka_unit_test(t32_waypoints),
        cmocka_unit_test(waits_and_barriers_need_their_gate),
        cmocka_unit_test(only_aarch32_targets_wrap_at_4_gib),
        cmocka_unit_test(blx_to_a32_starts_from_an_aligned_pc),
        cmocka_unit_test(it_covers_one_to_four_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
