#include "protocol/etm3/access.h"
#include "support/test.h"

enum {
    NONE = SL_TRANSFER_UNKNOWN,
    LOAD = SL_TRANSFER_LOAD,
    STORE = SL_TRANSFER_STORE,
    FROM_COPROCESSOR = SL_TRANSFER_FROM_COPROCESSOR,
    TO_COPROCESSOR = SL_TRANSFER_TO_COPROCESSOR
};

/* The opcodes are GNU as's. */
static const struct {
    enum sl_isa isa;
    uint32_t opcode;
    uint8_t kind, size;
} cases[] = {
    {SL_ISA_A32, 0xe5910004, LOAD, 4},             /* ldr r0, [r1, #4] */
    {SL_ISA_A32, 0xe7c10002, STORE, 1},            /* strb r0, [r1, r2] */
    {SL_ISA_A32, 0xe1d100b0, LOAD, 2},             /* ldrh r0, [r1] */
    {SL_ISA_A32, 0xe19100d2, LOAD, 1},             /* ldrsb r0, [r1, r2] */
    {SL_ISA_A32, 0xe19100f2, LOAD, 2},             /* ldrsh r0, [r1, r2] */
    {SL_ISA_A32, 0xe1c200d0, LOAD, 4},             /* ldrd r0, r1, [r2] */
    {SL_ISA_A32, 0xe1e200f8, STORE, 4},            /* strd r0, r1, [r2, #8]! */
    {SL_ISA_A32, 0xe8bd8010, LOAD, 4},             /* pop {r4, pc} */
    {SL_ISA_A32, 0xe8a00006, STORE, 4},            /* stm r0!, {r1, r2} */
    {SL_ISA_A32, 0xe1d10f9f, LOAD, 1},             /* ldrexb r0, [r1] */
    {SL_ISA_A32, 0xe1e20f91, STORE, 2},            /* strexh r0, r1, [r2] */
    {SL_ISA_A32, 0xe1b20f9f, LOAD, 4},             /* ldrexd r0, r1, [r2] */
    {SL_ISA_A32, 0xe1820f91, STORE, 4},            /* strex r0, r1, [r2] */
    {SL_ISA_A32, 0xed900b00, LOAD, 4},             /* vldr d0, [r0] */
    {SL_ISA_A32, 0xed2d8b02, STORE, 4},            /* vpush {d8} */
    {SL_ISA_A32, 0xf420070f, LOAD, 4},             /* vld1.8 {d0}, [r0] */
    {SL_ISA_A32, 0xf400070f, STORE, 4},            /* vst1.8 {d0}, [r0] */
    {SL_ISA_A32, 0xec510b10, FROM_COPROCESSOR, 4}, /* vmov r0, r1, d0 */
    {SL_ISA_A32, 0xee0d0f30, TO_COPROCESSOR, 4},   /* mcr p15, 0, r0, c13, c0, 1 */
    {SL_ISA_A32, 0xf5d0f000, NONE, 0},             /* pld [r0] */
    {SL_ISA_A32, 0xee300a81, NONE, 0},             /* vadd.f32 s0, s1, s2 */
    {SL_ISA_A32, 0xf2010802, NONE, 0},             /* vadd.i8 d0, d1, d2 */
    {SL_ISA_A32, 0xe6ef8071, NONE, 0},             /* uxtb r8, r1 */
    {SL_ISA_A32, 0xe0080291, NONE, 0},             /* mul r8, r1, r2 */
    {SL_ISA_A32, 0xe1420091, LOAD, 1},             /* swpb r0, r1, [r2] */
    {SL_ISA_A32, 0xef000000, NONE, 0},             /* svc 0 */
    {SL_ISA_T32, 0x6848, LOAD, 4},                 /* ldr r0, [r1, #4] */
    {SL_ISA_T32, 0x5488, STORE, 1},                /* strb r0, [r1, r2] */
    {SL_ISA_T32, 0x8808, LOAD, 2},                 /* ldrh r0, [r1] */
    {SL_ISA_T32, 0x5688, LOAD, 1},                 /* ldrsb r0, [r1, r2] */
    {SL_ISA_T32, 0x5e88, LOAD, 2},                 /* ldrsh r0, [r1, r2] */
    {SL_ISA_T32, 0x100e9d2, LOAD, 4},              /* ldrd r0, r1, [r2] */
    {SL_ISA_T32, 0x102e9e2, STORE, 4},             /* strd r0, r1, [r2, #8]! */
    {SL_ISA_T32, 0xbd10, LOAD, 4},                 /* pop {r4, pc} */
    {SL_ISA_T32, 0xc006, STORE, 4},                /* stm r0!, {r1, r2} */
    {SL_ISA_T32, 0xf4fe8d1, LOAD, 1},              /* ldrexb r0, [r1] */
    {SL_ISA_T32, 0x1f50e8c2, STORE, 2},            /* strexh r0, r1, [r2] */
    {SL_ISA_T32, 0x17fe8d2, LOAD, 4},              /* ldrexd r0, r1, [r2] */
    {SL_ISA_T32, 0x1000e842, STORE, 4},            /* strex r0, r1, [r2] */
    {SL_ISA_T32, 0xb00ed90, LOAD, 4},              /* vldr d0, [r0] */
    {SL_ISA_T32, 0x8b02ed2d, STORE, 4},            /* vpush {d8} */
    {SL_ISA_T32, 0x70ff920, LOAD, 4},              /* vld1.8 {d0}, [r0] */
    {SL_ISA_T32, 0x70ff900, STORE, 4},             /* vst1.8 {d0}, [r0] */
    {SL_ISA_T32, 0xb10ec51, FROM_COPROCESSOR, 4},  /* vmov r0, r1, d0 */
    {SL_ISA_T32, 0xf30ee0d, TO_COPROCESSOR, 4},    /* mcr p15, 0, r0, c13, c0, 1 */
    {SL_ISA_T32, 0xf000f890, NONE, 0},             /* pld [r0] */
    {SL_ISA_T32, 0xa81ee30, NONE, 0},              /* vadd.f32 s0, s1, s2 */
    {SL_ISA_T32, 0x802ef01, NONE, 0},              /* vadd.i8 d0, d1, d2 */
    {SL_ISA_T32, 0xf881fa5f, NONE, 0},             /* uxtb r8, r1 */
    {SL_ISA_T32, 0xf802fb01, NONE, 0},             /* mul r8, r1, r2 */
    {SL_ISA_T32, 0xf001e8d0, LOAD, 1},             /* tbb [r0, r1] */
    {SL_ISA_T32, 0xf011e8d0, LOAD, 2},             /* tbh [r0, r1, lsl #1] */
    {SL_ISA_T32, 0x4801, LOAD, 4},                 /* ldr r0, [pc, #4] */
    {SL_ISA_T32, 0x8000f8a1, STORE, 2},            /* strh.w r8, [r1] */
    {SL_ISA_T32, 0x8000f991, LOAD, 1},             /* ldrsb.w r8, [r1] */
    {SL_ISA_T32, 0x102e8f2, LOAD, 4},              /* ldrd r0, r1, [r2], #8 */
};

TEST(data_instructions_give_their_direction_and_size)
{
    for (size_t i = 0; i < SL_COUNT_OF(cases); i++) {
        struct sl_access access = sl_etm3_access_of(cases[i].isa, cases[i].opcode);

        if (access.moves_data != (cases[i].kind != NONE) || access.kind != cases[i].kind ||
            access.size != cases[i].size)
            fail_msg("%#x: kind %d, size %d", (unsigned)cases[i].opcode, access.kind, access.size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_instructions_give_their_direction_and_size)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
