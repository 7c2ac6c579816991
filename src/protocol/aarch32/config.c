#include "protocol/aarch32/config.h"

struct sl_aarch32_config sl_aarch32_config_of(const struct sl_source *source)
{
    static const uint8_t context_id_sizes[] = {0, 1, 2, 4};
    uint32_t control = source->regs[SL_REG_ETMCR];
    uint32_t id = source->regs[SL_REG_ETMIDR];
    uint32_t features = source->regs[SL_REG_ETMCCER];
    unsigned minor = sl_bits(id, 7, 4);
    bool identified = id != 0; /* perf leaves ETMIDR and ETMCCER zero */
    struct sl_aarch32_config config = {
        .context_id_size = context_id_sizes[sl_bits(control, 15, 14)],
        .timestamp_bits = sl_bit(features, 29) ? 64 : 48,
        .is_ptm = source->protocol == SL_PROTOCOL_PTM,
        .m_profile = source->profile == SL_PROFILE_M,
        .cycle_accurate = sl_bit(control, 12),
        .broadcast = sl_bit(control, 8),
        .gray_timestamps = identified && !sl_bit(features, 28),
    };

    if (config.is_ptm) {
        config.alternative_branches = true;
        config.return_stack = sl_bit(control, 29) && (!identified || sl_bit(features, 23));
        config.barrier_waypoints = sl_bit(features, 24);
        if (identified && minor == 0) {
            config.gray_timestamps = true;
            config.timestamp_bits = 48;
        }
        return config;
    }
    config.alternative_branches = minor >= 4 && sl_bit(id, 20);
    config.has_format_0 = identified && minor == 0;
    config.has_format_4 = !identified || minor >= 3;
    config.atom_per_halfword = identified && !sl_bit(id, 18);
    config.data_values = sl_bit(control, 2);
    config.data_addresses = sl_bit(control, 3);
    config.data_only = sl_bit(control, 20);
    return config;
}
