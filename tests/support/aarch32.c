#include "support/aarch32.h"

static const struct {
    uint32_t a32[12];
    uint16_t t32[11];
} program = {
    {0xe2800001, 0xe5911000, 0x1afffffc, 0xeb000003, 0xfa000006, 0xe12fff33, 0xe92d4010, 0xe25ef004,
     0xe2800001, 0xe12fff1e, 0xee110f10, 0xe1810f92},
    {0x3001, 0xf8d2, 0xd100, 0xbf08, 0xf7ff, 0xeff2, 0xd1f8, 0xf3bf, 0x8f1f, 0xc205, 0x4770}};

int test_aarch32_begin(void **state)
{
    *state = sl_code_new();
    return !*state || sl_code_add_memory(*state, 0x1000, &program,
                                         sizeof program.a32 + sizeof program.t32, SL_SPACE_ANY);
}

int test_aarch32_end(void **state)
{
    sl_code_free(*state);
    return 0;
}

struct test_setup test_aarch32_setup(void **state, enum sl_protocol protocol, uint32_t etmcr)
{
    struct test_setup setup = test_setup_of(protocol, *state);

    setup.source.regs[SL_REG_ETMCR] = etmcr;
    setup.options.kinds &= ~(SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_TRACE_ON));
    return setup;
}
