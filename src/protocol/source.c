#include "util/base.h"

#include <sightline/source.h>

struct sl_source sl_source_default(enum sl_protocol protocol)
{
    struct sl_source source = {.protocol = protocol, .trace_id = 0x10};
    uint32_t *regs = source.regs;

    switch (protocol) {
    case SL_PROTOCOL_ETM3: /* Cortex-A7 */
        regs[SL_REG_ETMIDR] = 0x410cf250;
        regs[SL_REG_ETMCCER] = 0x344008f2;
        break;
    case SL_PROTOCOL_PTM: /* Cortex-A15 */
        regs[SL_REG_ETMIDR] = 0x411cf312;
        regs[SL_REG_ETMCCER] = 0x34c01ac2;
        break;
    case SL_PROTOCOL_ETM4: /* Cortex-A53 */
        regs[SL_REG_TRCCONFIGR] = 1;
        regs[SL_REG_TRCIDR0] = 0x28000ea1;
        regs[SL_REG_TRCIDR1] = 0x4100f403;
        regs[SL_REG_TRCIDR2] = 0x00000488;
        break;
    case SL_PROTOCOL_ETE:
        regs[SL_REG_TRCCONFIGR] = 1;
        regs[SL_REG_TRCIDR0] = 0x28000aa1;
        regs[SL_REG_TRCIDR1] = 0x4100fff0;
        regs[SL_REG_TRCIDR2] = 0xc0001088;
        regs[SL_REG_TRCDEVARCH] = 0x47705a13;
        break;
    case SL_PROTOCOL_ITM:
    case SL_PROTOCOL_MTB: source.profile = SL_PROFILE_M; break;
    default: break;
    }
    return source;
}

const char *sl_protocol_name(enum sl_protocol protocol)
{
#define X(id, name) name,
    static const char *const names[] = { SL_PROTOCOLS(X) };
#undef X
    return (size_t)protocol < SL_COUNT_OF(names) ? names[protocol] : "unknown";
}

const char *sl_framing_name(enum sl_framing framing)
{
#define X(id, name) name,
    static const char *const names[] = { SL_FRAMINGS(X) };
#undef X
    return (size_t)framing < SL_COUNT_OF(names) ? names[framing] : "unknown";
}

const char *sl_register_name(enum sl_register reg)
{
#define X(name) #name,
    static const char *const names[] = { SL_REGISTERS(X) };
#undef X
    return (size_t)reg < SL_COUNT_OF(names) ? names[reg] : "unknown";
}
