#include "protocol/etm4/config.h"

#include "isa/isa.h"

enum feature {
    ALWAYS = 0,
    ETE = 1,
    NOT_ETE = 2,
    FUNCTION_RETURN = 4,
    INSTRUMENTATION = 8,
    DATA = 16,
    CONDITIONAL = 32,
    IGNORE = 64,
    MARKER = 128,
    Q = 256,
    /* Without these a header is reserved "for this configuration", not plainly reserved. */
    BY_CONFIGURATION = NOT_ETE | DATA | CONDITIONAL
};

static const struct row {
    uint8_t first, last, kind;
    uint16_t needs;
} rows[] = {
    {0x00, 0x00, SL_ETM4_EXTENSION, ALWAYS},
    {0x01, 0x01, SL_ETM4_TRACE_INFO, ALWAYS},
    {0x02, 0x03, SL_ETM4_TIMESTAMP, ALWAYS},
    {0x04, 0x04, SL_ETM4_TRACE_ON, ALWAYS},
    {0x05, 0x05, SL_ETM4_FUNCTION_RETURN, FUNCTION_RETURN},
    {0x06, 0x06, SL_ETM4_EXCEPTION, ALWAYS},
    {0x07, 0x07, SL_ETM4_EXCEPTION_RETURN, NOT_ETE},
    {0x09, 0x09, SL_ETM4_INSTRUMENTATION, INSTRUMENTATION},
    {0x0a, 0x0a, SL_ETM4_TRANSACTION_START, ETE},
    {0x0b, 0x0b, SL_ETM4_TRANSACTION_COMMIT, ETE},
    {0x0c, 0x0d, SL_ETM4_CYCLES_F2, ALWAYS},
    {0x0e, 0x0f, SL_ETM4_CYCLES_F1, ALWAYS},
    {0x10, 0x1f, SL_ETM4_CYCLES_F3, ALWAYS},
    {0x20, 0x27, SL_ETM4_NUMBERED_MARKER, DATA},
    {0x28, 0x2c, SL_ETM4_UNNUMBERED_MARKER, DATA},
    {0x2d, 0x2d, SL_ETM4_COMMIT, ALWAYS},
    {0x2e, 0x2e, SL_ETM4_CANCEL_F1, ALWAYS},
    {0x2f, 0x2f, SL_ETM4_CANCEL_F1_MISPREDICT, ALWAYS},
    {0x30, 0x33, SL_ETM4_MISPREDICT, ALWAYS},
    {0x34, 0x37, SL_ETM4_CANCEL_F2, ALWAYS},
    {0x38, 0x3f, SL_ETM4_CANCEL_F3, ALWAYS},
    {0x40, 0x42, SL_ETM4_CONDITIONAL_F2, CONDITIONAL},
    {0x43, 0x43, SL_ETM4_CONDITIONAL_FLUSH, CONDITIONAL},
    {0x44, 0x46, SL_ETM4_RESULT_F4, CONDITIONAL},
    {0x48, 0x4a, SL_ETM4_RESULT_F2, CONDITIONAL},
    {0x4c, 0x4e, SL_ETM4_RESULT_F2, CONDITIONAL},
    {0x50, 0x5f, SL_ETM4_RESULT_F3, CONDITIONAL},
    {0x68, 0x6b, SL_ETM4_RESULT_F1, CONDITIONAL},
    {0x6c, 0x6c, SL_ETM4_CONDITIONAL_F1, CONDITIONAL},
    {0x6d, 0x6d, SL_ETM4_CONDITIONAL_F3, CONDITIONAL},
    {0x6e, 0x6f, SL_ETM4_RESULT_F1, CONDITIONAL},
    {0x70, 0x70, SL_ETM4_IGNORE, IGNORE},
    {0x71, 0x7f, SL_ETM4_EVENT, ALWAYS},
    {0x80, 0x81, SL_ETM4_CONTEXT, ALWAYS},
    {0x82, 0x82, SL_ETM4_CONTEXT_32_IS0, ALWAYS},
    {0x83, 0x83, SL_ETM4_CONTEXT_32_IS1, ALWAYS},
    {0x85, 0x85, SL_ETM4_CONTEXT_64_IS0, ALWAYS},
    {0x86, 0x86, SL_ETM4_CONTEXT_64_IS1, ALWAYS},
    {0x88, 0x88, SL_ETM4_TIMESTAMP_MARKER, MARKER},
    {0x90, 0x92, SL_ETM4_ADDRESS_MATCH, ALWAYS},
    {0x95, 0x95, SL_ETM4_ADDRESS_SHORT_IS0, ALWAYS},
    {0x96, 0x96, SL_ETM4_ADDRESS_SHORT_IS1, ALWAYS},
    {0x9a, 0x9a, SL_ETM4_ADDRESS_32_IS0, ALWAYS},
    {0x9b, 0x9b, SL_ETM4_ADDRESS_32_IS1, ALWAYS},
    {0x9d, 0x9d, SL_ETM4_ADDRESS_64_IS0, ALWAYS},
    {0x9e, 0x9e, SL_ETM4_ADDRESS_64_IS1, ALWAYS},
    {0xa0, 0xa2, SL_ETM4_Q, Q},
    {0xa5, 0xa6, SL_ETM4_Q, Q},
    {0xaa, 0xac, SL_ETM4_Q, Q},
    {0xaf, 0xaf, SL_ETM4_Q, Q},
    {0xb0, 0xb2, SL_ETM4_SOURCE_MATCH, ETE},
    {0xb4, 0xb4, SL_ETM4_SOURCE_SHORT_IS0, ETE},
    {0xb5, 0xb5, SL_ETM4_SOURCE_SHORT_IS1, ETE},
    {0xb6, 0xb6, SL_ETM4_SOURCE_32_IS0, ETE},
    {0xb7, 0xb7, SL_ETM4_SOURCE_32_IS1, ETE},
    {0xb8, 0xb8, SL_ETM4_SOURCE_64_IS0, ETE},
    {0xb9, 0xb9, SL_ETM4_SOURCE_64_IS1, ETE},
    {0xc0, 0xd4, SL_ETM4_ATOM_F6, ALWAYS},
    {0xd5, 0xd7, SL_ETM4_ATOM_F5, ALWAYS},
    {0xd8, 0xdb, SL_ETM4_ATOM_F2, ALWAYS},
    {0xdc, 0xdf, SL_ETM4_ATOM_F4, ALWAYS},
    {0xe0, 0xf4, SL_ETM4_ATOM_F6, ALWAYS},
    {0xf5, 0xf5, SL_ETM4_ATOM_F5, ALWAYS},
    {0xf6, 0xf7, SL_ETM4_ATOM_F1, ALWAYS},
    {0xf8, 0xff, SL_ETM4_ATOM_F3, ALWAYS},
};

enum sl_etm4_kind sl_etm4_header_kind(uint8_t header)
{
    for (size_t i = 0; i < SL_COUNT_OF(rows); i++)
        if (header >= rows[i].first && header <= rows[i].last)
            return rows[i].kind;
    return SL_ETM4_RESERVED;
}

static unsigned features_of(const struct sl_etm4_config *config, const uint32_t *regs)
{
    uint32_t configr = regs[SL_REG_TRCCONFIGR], idr0 = regs[SL_REG_TRCIDR0];
    uint32_t conditions = sl_bits(configr, 10, 8);
    unsigned features = config->is_ete ? ETE : NOT_ETE;

    if (config->m_profile && config->version >= 0x42)
        features |= FUNCTION_RETURN;
    if (config->is_ete && (config->version & 0xf) >= 3)
        features |= INSTRUMENTATION;
    if (sl_bits(idr0, 4, 3) == 3 && sl_bits(configr, 2, 1) && sl_bits(configr, 17, 16))
        features |= DATA;
    if (sl_bit(idr0, 6) && conditions && (conditions <= 3 || conditions == 7))
        features |= CONDITIONAL;
    if (config->version >= 0x43)
        features |= IGNORE;
    if (config->version >= 0x46)
        features |= MARKER;
    if (sl_bits(idr0, 16, 15))
        features |= Q;
    return features;
}

static void fill_kinds(struct sl_etm4_config *config, unsigned features)
{
    memset(config->kinds, SL_ETM4_RESERVED, sizeof config->kinds);
    for (const struct row *row = rows; row < rows + SL_COUNT_OF(rows); row++) {
        unsigned lacking = row->needs & ~features;
        int kind = lacking & BY_CONFIGURATION ? SL_ETM4_RESERVED_CFG
                   : lacking                  ? SL_ETM4_RESERVED
                                              : row->kind;
        memset(config->kinds + row->first, kind, (size_t)(row->last - row->first) + 1);
    }
}

static uint8_t version_of(const struct sl_source *source)
{
    uint32_t devarch = source->regs[SL_REG_TRCDEVARCH];

    if (source->protocol == SL_PROTOCOL_ETE)
        return (uint8_t)(SL_MAX(sl_bits(devarch, 15, 12), 5) << 4 | sl_bits(devarch, 19, 16));
    return (uint8_t)sl_bits(source->regs[SL_REG_TRCIDR1], 11, 4);
}

void sl_etm4_configure(struct sl_etm4_config *config, const struct sl_source *source)
{
    const uint32_t *regs = source->regs;
    uint32_t configr = regs[SL_REG_TRCCONFIGR];
    uint32_t idr0 = regs[SL_REG_TRCIDR0], idr2 = regs[SL_REG_TRCIDR2];
    uint32_t vmid_bytes = sl_bits(idr2, 14, 10);

    config->is_ete = source->protocol == SL_PROTOCOL_ETE;
    config->m_profile = source->profile == SL_PROFILE_M;
    config->version = version_of(source);
    config->max_speculation = regs[SL_REG_TRCIDR8];
    config->context_id_bytes = sl_bits(idr2, 9, 5) == 4 ? 4 : 0;
    if (vmid_bytes == 1 || (config->version > 0x40 && (vmid_bytes == 2 || vmid_bytes == 4)))
        config->vmid_bytes = (uint8_t)vmid_bytes;
    config->cycle_bits = (uint8_t)(12 + sl_bits(idr2, 28, 25));
    config->commits_in_cycles = !(sl_bit(idr0, 29) && sl_bit(idr0, 7));
    config->transaction_start_is_p0 = !sl_bit(idr0, 30);
    config->needs_timestamp_marker = sl_bit(idr0, 23) && config->version >= 0x51;
    config->counts_cycles = sl_bit(configr, 4);
    config->traces_loads_or_stores = sl_bits(configr, 2, 1);

    config->dialect = SL_DIALECT_IT_CONDITIONS;
    if (config->max_speculation)
        config->dialect |= SL_DIALECT_REVISES_TARGETS;
    if (config->is_ete)
        config->dialect |= SL_DIALECT_ERET_ELEMENT;
    if (sl_bit(configr, 12))
        config->dialect |= SL_DIALECT_RETURN_STACK;
    if (sl_bit(idr2, 31) && config->version >= 0x43)
        config->dialect |= SL_GATE_WAIT;
    config->blank_packet.version = config->version;
    config->blank_packet.m_profile = config->m_profile;
    config->blank_packet.atoms = SL_NO_ATOMS;
    fill_kinds(config, features_of(config, regs));
}
