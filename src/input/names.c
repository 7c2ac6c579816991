#include "input/names.h"

#include "util/string.h"

#include <ctype.h>

enum { NAME_SIZE = 48 };

struct alias {
    const char *name;
    int value;
};

/* Lower case, without separators, up to the first of `ends`: "ETM-v4.2" becomes "etmv4". */
static void simplify(const char *name, const char *ends, char simple[NAME_SIZE])
{
    size_t length = 0;
    for (; *name && !strchr(ends, *name) && length < NAME_SIZE - 1; name++)
        if (!strchr("-_ \t", *name))
            simple[length++] = (char)tolower((unsigned char)*name);
    simple[length] = '\0';
}

static int look_up(const char *name, const char *ends, const struct alias *aliases)
{
    char simple[NAME_SIZE];
    simplify(name, ends, simple);
    while (aliases->name && strcmp(aliases->name, simple) != 0)
        aliases++;
    return aliases->name ? aliases->value : -1;
}

bool sl_parse_protocol(const char *name, enum sl_protocol *protocol)
{
    static const struct alias aliases[] = {{"etm3", SL_PROTOCOL_ETM3},
                                           {"etmv3", SL_PROTOCOL_ETM3},
                                           {"ptm", SL_PROTOCOL_PTM},
                                           {"ptm1", SL_PROTOCOL_PTM},
                                           {"ptmv1", SL_PROTOCOL_PTM},
                                           {"pft", SL_PROTOCOL_PTM},
                                           {"pft1", SL_PROTOCOL_PTM},
                                           {"pftv1", SL_PROTOCOL_PTM},
                                           {"etm4", SL_PROTOCOL_ETM4},
                                           {"etmv4", SL_PROTOCOL_ETM4},
                                           {"etmv4i", SL_PROTOCOL_ETM4},
                                           {"ete", SL_PROTOCOL_ETE},
                                           {"ete1", SL_PROTOCOL_ETE},
                                           {"etev1", SL_PROTOCOL_ETE},
                                           {"stm", SL_PROTOCOL_STM},
                                           {"stm500", SL_PROTOCOL_STM},
                                           {"itm", SL_PROTOCOL_ITM},
                                           {"mtb", SL_PROTOCOL_MTB},
                                           {NULL, 0}};
    int found = look_up(name, ".", aliases);
    if (found >= 0)
        *protocol = (enum sl_protocol)found;
    return found >= 0;
}

static const struct alias wires[] = {{"uart", SL_WIRE_UART},
                                     {"manchester", SL_WIRE_MANCHESTER},
                                     {"parallel", SL_WIRE_PARALLEL},
                                     {"oflow", SL_WIRE_OFLOW},
                                     {"nrz", SL_WIRE_UART},
                                     {"orbflow", SL_WIRE_OFLOW},
                                     {NULL, 0}};

const char *sl_wire_name(enum sl_wire wire)
{
    return wires[wire].name;
}

bool sl_parse_wire(const char *name, enum sl_wire *wire)
{
    int found = look_up(name, "", wires);
    if (found >= 0)
        *wire = (enum sl_wire)found;
    return found >= 0;
}

bool sl_parse_framing(const char *name, enum sl_framing *framing)
{
    static const struct alias aliases[] = {{"raw", SL_FRAMING_RAW},
                                           {"none", SL_FRAMING_RAW},
                                           {"sourcedata", SL_FRAMING_RAW},
                                           {"coresight", SL_FRAMING_FRAMES},
                                           {"frames", SL_FRAMING_FRAMES},
                                           {"tpiu", SL_FRAMING_TPIU},
                                           {"dstream", SL_FRAMING_DSTREAM},
                                           {"dstreamcoresight", SL_FRAMING_DSTREAM},
                                           {NULL, 0}};
    int found = look_up(name, "", aliases);
    if (found >= 0)
        *framing = (enum sl_framing)found;
    return found >= 0;
}

static bool parse_profile_letter(char letter, enum sl_profile *profile)
{
    if (letter != 'a' && letter != 'r' && letter != 'm')
        return false;
    *profile = letter == 'a' ? SL_PROFILE_A : letter == 'r' ? SL_PROFILE_R : SL_PROFILE_M;
    return true;
}

bool sl_parse_core(const char *name, enum sl_profile *profile)
{
    char simple[NAME_SIZE];
    simplify(name, "", simple);

    const char *rest = simple + (sl_starts_with(simple, "arm") ? 3 : 0);
    if (sl_starts_with(rest, "neoverse") || sl_starts_with(rest, "cortexx"))
        return parse_profile_letter('a', profile);
    if (sl_starts_with(rest, "aa64"))
        return parse_profile_letter(rest[4] ? rest[4] : 'a', profile);
    if (sl_starts_with(rest, "cortex"))
        return parse_profile_letter(rest[6], profile);
    if (*rest == 'v')
        return parse_profile_letter(rest[strspn(rest, "ve0123456789.")], profile);
    return *rest && (!rest[1] || isdigit((unsigned char)rest[1])) &&
           parse_profile_letter(*rest, profile);
}

bool sl_parse_register(const char *name, enum sl_register *reg)
{
    static const struct alias aliases[] = {{"trctraceidr", SL_REG_TRACE_ID},
                                           {"etmtraceidr", SL_REG_TRACE_ID},
                                           {"controlregister", SL_REG_ITMTCR},
                                           {NULL, 0}};
    char simple[NAME_SIZE], known[NAME_SIZE];
    simplify(name, "(=", simple);

    int found = look_up(simple, "", aliases);
    for (int i = 0; found < 0 && i < SL_REG_COUNT; i++) {
        simplify(sl_register_name((enum sl_register)i), "", known);
        if (strcmp(simple, known) == 0)
            found = i;
    }
    if (found >= 0)
        *reg = (enum sl_register)found;
    return found >= 0;
}

void sl_source_set_register(struct sl_source *source, enum sl_register reg, uint32_t value)
{
    if (reg == SL_REG_TRACE_ID) {
        source->trace_id = (uint8_t)sl_bits(value, 6, 0);
        return;
    }
    source->regs[reg] = value;
    if ((reg == SL_REG_STMTCSR && source->protocol == SL_PROTOCOL_STM) ||
        (reg == SL_REG_ITMTCR && source->protocol == SL_PROTOCOL_ITM))
        source->trace_id = (uint8_t)sl_bits(value, 22, 16);
}

enum sl_profile sl_infer_profile(const struct sl_source *source)
{
    /* Only M-profile units have 32-bit addresses and no context ID. */
    if (source->protocol == SL_PROTOCOL_ETM4 && sl_bits(source->regs[SL_REG_TRCIDR2], 14, 0) == 4)
        return SL_PROFILE_M;

    /* Cortex-M3 and M4 units have the alternative branch encoding and no Security Extensions. */
    uint32_t id = source->regs[SL_REG_ETMIDR];
    if (source->protocol == SL_PROTOCOL_ETM3 && sl_bit(id, 20) && !sl_bit(id, 19))
        return SL_PROFILE_M;
    return sl_source_default(source->protocol).profile;
}
