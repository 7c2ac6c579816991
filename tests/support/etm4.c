#include "support/etm4.h"

static const uint32_t a64[] = {
    0xd503201f, /* 1000  nop */
    0x54ffffe1, /* 1004  b.ne 1000 */
    0x94000006, /* 1008  bl 1020 */
    0xd5033fdf, /* 100c  isb */
    0x17fffffc, /* 1010  b 1000 */
    0xd503207f, /* 1014  wfi */
    0xd5233060, /* 1018  tstart */
    0x17fffff9, /* 101c  b 1000 */
    0xd503201f, /* 1020  nop */
    0xb4000040, /* 1024  cbz 102c */
    0xd503201f, /* 1028  nop */
    0xd65f03c0, /* 102c  ret */
    0xd503201f, /* 1030  nop */
    0xd69f03e0, /* 1034  eret */
    0x74018040, /* 1038  cbbgt 1040 */
    0x00000000, /* 103c  udf */
    0xd503201f, /* 1040  nop, and no more code */
};

static const uint16_t t32[] = {
    0xbf00,         /* 2000  nop */
    0xe890, 0x0006, /* 2002  ldm.w */
    0xbf04,         /* 2006  itt eq */
    0x3001,         /* 2008  addeq */
    0x4770,         /* 200a  bxeq lr */
    0xe89f, 0x8001, /* 200c  clrm {r0, apsr} */
    0xf00f, 0xc005, /* 2010  le 200c */
    0xfb51, 0x0f12, /* 2014  bxaut */
    0xbf00,         /* 2018  nop */
    0x4770,         /* 201a  bx lr, and no more code */
};

static const uint32_t a32[] = {
    0xe320f000, /* 3000  nop */
    0xe160006e, /* 3004  eret */
    0xfafffc02, /* 3008  blx 2018 */
    0xeafffffb, /* 300c  b 3000 */
};

static struct sl_code *program;

int etm4_map_program(void **state)
{
    (void)state;
    program = sl_code_new();
    return !program || sl_code_add_memory(program, 0x1000, a64, sizeof a64, SL_SPACE_ANY) ||
           sl_code_add_memory(program, 0x2000, t32, sizeof t32, SL_SPACE_ANY) ||
           sl_code_add_memory(program, 0x3000, a32, sizeof a32, SL_SPACE_NON_SECURE);
}

int etm4_unmap_program(void **state)
{
    (void)state;
    sl_code_free(program);
    return 0;
}

struct test_setup etm4_setup(enum sl_protocol protocol)
{
    struct test_setup setup = test_setup_of(protocol, program);

    setup.options.kinds &= ~SL_KIND_BIT(SL_ELEMENT_CONTEXT);
    return setup;
}
