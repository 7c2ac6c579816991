#include "input/infer/knobs.h"

enum {
    ETM3 = 1 << SL_PROTOCOL_ETM3,
    PTM = 1 << SL_PROTOCOL_PTM,
    ETM4 = 1 << SL_PROTOCOL_ETM4,
    ETE = 1 << SL_PROTOCOL_ETE
};

/* clang-format off */
#define BITS(reg, high, low) {SL_REG_##reg, low, (high) - (low) + 1}
#define SHAPES .shapes_packets = true
#define VALUES(...) .value_count = sizeof((uint8_t[]){__VA_ARGS__}), .values = {__VA_ARGS__}
#define NEEDS(reg, high, low, least) .needs = {BITS(reg, high, low), least}

const struct sl_knob sl_knobs[] = {
    {"cycle-accurate mode", ETM3 | PTM, BITS(ETMCR, 12, 12), VALUES(0, 1), SHAPES},
    {"context ID size", ETM3 | PTM, BITS(ETMCR, 15, 14), VALUES(0, 3, 1, 2), SHAPES},
    {"branch encoding", ETM3, BITS(ETMIDR, 20, 20), VALUES(0, 1), NEEDS(ETMIDR, 7, 4, 4)},
    {"return stack", PTM, BITS(ETMCR, 29, 29), VALUES(0, 1), NEEDS(ETMCCER, 23, 23, 1)},
    {"barriers as waypoints", PTM, BITS(ETMCCER, 24, 24), VALUES(0, 1)},
    {"one atom for 32-bit Thumb", ETM3, BITS(ETMIDR, 18, 18), VALUES(1, 0)},
    {"data trace", ETM3, BITS(ETMCR, 3, 2), VALUES(0, 3, 2, 1)},
    {"data-only mode", ETM3, BITS(ETMCR, 20, 20), VALUES(0, 1)},
    {"ETMv3 version", ETM3, BITS(ETMIDR, 7, 4), VALUES(5, 0)},
    {"timestamp width", ETM3 | PTM, BITS(ETMCCER, 29, 29), VALUES(1, 0)},
    {"timestamp encoding", ETM3 | PTM, BITS(ETMCCER, 28, 28), VALUES(1, 0)},

    {"context ID size", ETM4 | ETE, BITS(TRCIDR2, 9, 5), VALUES(4, 0), SHAPES},
    {"VMID size", ETM4 | ETE, BITS(TRCIDR2, 14, 10), VALUES(4, 1, 2, 0),
     NEEDS(TRCIDR1, 7, 4, 1), SHAPES},
    {"commit mode", ETM4 | ETE, BITS(TRCIDR0, 29, 29), VALUES(1, 0),
     NEEDS(TRCIDR0, 7, 7, 1), SHAPES},
    {"speculation depth", ETM4 | ETE, BITS(TRCIDR8, 31, 0), VALUES(0, 2, 8, 32, 128, 255)},
    {"return stack", ETM4 | ETE, BITS(TRCCONFIGR, 12, 12), VALUES(0, 1)},
    {"WFI and WFE as waypoints", ETM4 | ETE, BITS(TRCIDR2, 31, 31), VALUES(0, 1),
     NEEDS(TRCIDR1, 7, 4, 3)},
    {"Q elements", ETM4 | ETE, BITS(TRCIDR0, 16, 15), VALUES(3)},
    {"conditional tracing", ETM4, BITS(TRCCONFIGR, 10, 8), VALUES(7), NEEDS(TRCIDR0, 6, 6, 1)},
    {"ETMv4 version", ETM4, BITS(TRCIDR1, 7, 4), VALUES(3, 6)},
    {"ETE version", ETE, BITS(TRCDEVARCH, 19, 16), VALUES(3)},
    {"transaction starts as P0", ETE, BITS(TRCIDR0, 30, 30), VALUES(0, 1)},

    {"core profile", ETM3, {0}, VALUES(SL_PROFILE_A, SL_PROFILE_M)},
    {"core profile", ETM4, {0}, VALUES(SL_PROFILE_A, SL_PROFILE_M), NEEDS(TRCIDR1, 7, 4, 2)},
};
/* clang-format on */

const size_t sl_knob_count = SL_COUNT_OF(sl_knobs);
_Static_assert(SL_COUNT_OF(sl_knobs) <= 32, "masks of knobs are 32 bits wide");

static uint32_t get_field(struct sl_field field, const struct sl_source *config)
{
    if (!field.width)
        return config->profile;
    return sl_bits(config->regs[field.reg], field.low + field.width - 1, field.low);
}

static void set_field(struct sl_field field, struct sl_source *config, uint32_t value)
{
    if (field.width)
        config->regs[field.reg] ^= (get_field(field, config) ^ value) << field.low;
    else
        config->profile = (enum sl_profile)value;
}

uint32_t sl_knob_get(const struct sl_knob *knob, const struct sl_source *config)
{
    return get_field(knob->field, config);
}

struct sl_source sl_knob_turn(const struct sl_knob *knob, struct sl_source config, uint32_t value)
{
    set_field(knob->field, &config, value);
    if (value && get_field(knob->needs.field, &config) < knob->needs.least)
        set_field(knob->needs.field, &config, knob->needs.least);
    return config;
}
