/* The [regs] section of a trace source. */
#include "input/snapshot/snapshot.h"

#include "util/error.h"
#include "util/string.h"

#define REG(name) (UINT32_C(1) << SL_REG_##name)

#define ETM3_REQUIRED (REG(ETMCR) | REG(ETMIDR) | REG(ETMCCER) | REG(TRACE_ID))
#define ETM4_REQUIRED (REG(TRCCONFIGR) | REG(TRCIDR0) | REG(TRCIDR2) | REG(TRACE_ID))
#define ETM4_OPTIONAL (REG(TRCIDR1) | REG(TRCIDR8) | REG(TRCAUTHSTATUS))
#define ETM4_KEYS (REG(TRCIDR9) | REG(TRCIDR10) | REG(TRCIDR11) | REG(TRCIDR12) | REG(TRCIDR13))

static const struct {
    uint32_t required, optional;
} LISTED[SL_PROTOCOL_COUNT] = {
    [SL_PROTOCOL_ETM3] = {ETM3_REQUIRED, 0},
    [SL_PROTOCOL_PTM] = {ETM3_REQUIRED, 0},
    [SL_PROTOCOL_ETM4] = {ETM4_REQUIRED, ETM4_OPTIONAL | ETM4_KEYS},
    [SL_PROTOCOL_ETE] = {ETM4_REQUIRED, ETM4_OPTIONAL | REG(TRCDEVARCH)},
    [SL_PROTOCOL_STM] = {REG(STMTCSR), 0},
    [SL_PROTOCOL_ITM] = {REG(ITMTCR), 0},
    [SL_PROTOCOL_MTB] = {0, REG(MTB_POSITION) | REG(MTB_MASTER)},
};

uint32_t sl_snapshot_listed_registers(enum sl_protocol protocol)
{
    return LISTED[protocol].required | LISTED[protocol].optional;
}

const char *sl_snapshot_register_name(enum sl_protocol protocol, enum sl_register reg)
{
    if (reg != SL_REG_TRACE_ID)
        return sl_register_name(reg);
    return LISTED[protocol].required & REG(ETMCR) ? "ETMTRACEIDR" : "TRCTRACEIDR";
}

struct values {
    uint32_t found;
    uint32_t of[SL_REG_TRACE_ID + 1];
};

static enum sl_status read_section(const struct sl_ini_section *section, struct values *values,
                                   struct sl_error *error)
{
    SL_TRY(sl_ini_check(section, error));
    SL_EACH (entry, section->entries) {
        enum sl_register reg;
        uint64_t value;
        if (!sl_parse_register(entry->key, &reg))
            continue;
        SL_TRY(sl_ini_number(section, entry, &value, error));
        if (sl_bit(values->found, reg) && values->of[reg] != (uint32_t)value)
            return sl_ini_fail(section, entry, "contradicts an earlier line", error);
        values->found |= UINT32_C(1) << reg;
        values->of[reg] = (uint32_t)value;
    }
    return SL_OK;
}

enum sl_status sl_snapshot_registers(const struct sl_snapshot_device *device,
                                     enum sl_protocol protocol, uint32_t excused,
                                     struct sl_source *source, struct sl_error *error)
{
    struct values values = {0};
    SL_EACH (section, device->ini.sections)
        if (sl_same_word(section->name, "regs"))
            SL_TRY(read_section(section, &values, error));

    uint32_t missing = LISTED[protocol].required & ~values.found & ~excused;
    if (missing)
        return sl_fail(
            error, SL_ERR_FORMAT, "%s: [regs] needs a value for '%s'", device->ini.path,
            sl_snapshot_register_name(protocol, (enum sl_register)__builtin_ctz(missing)));

    *source = sl_source_default(protocol);
    for (unsigned reg = 0; reg < SL_COUNT_OF(values.of); reg++)
        if (sl_bit(values.found, reg))
            sl_source_set_register(source, (enum sl_register)reg, values.of[reg]);
    return SL_OK;
}
