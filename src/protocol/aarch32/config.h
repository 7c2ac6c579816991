/* What the registers of an ETMv3 or PTM mean for a decoder. */
#ifndef SL_PROTOCOL_AARCH32_CONFIG_H
#define SL_PROTOCOL_AARCH32_CONFIG_H

#include "util/base.h"

#include <sightline/source.h>

struct sl_aarch32_config {
    uint8_t context_id_size;
    uint8_t timestamp_bits;
    bool is_ptm;
    bool m_profile;
    bool cycle_accurate;
    bool broadcast; /* direct branches send addresses too */
    bool gray_timestamps;
    bool alternative_branches;
    bool return_stack, barrier_waypoints; /* PTM only; the rest are ETMv3 only */
    bool has_format_0, has_format_4;
    bool atom_per_halfword; /* a 32-bit Thumb instruction takes two atoms */
    bool data_addresses, data_values, data_only;
};

struct sl_aarch32_config sl_aarch32_config_of(const struct sl_source *source);

static inline bool sl_etm3_traces_data(const struct sl_aarch32_config *config)
{
    return config->data_addresses || config->data_values;
}

#endif
