/* What the registers mean for parsing and decoding, worked out once. */
#ifndef SL_PROTOCOL_ETM4_CONFIG_H
#define SL_PROTOCOL_ETM4_CONFIG_H

#include "protocol/etm4/packet.h"

struct sl_etm4_config {
    uint8_t kinds[256];                 /* enum sl_etm4_kind, by header */
    struct sl_etm4_packet blank_packet; /* copying it is quicker than zeroing one */
    uint32_t max_speculation;
    uint8_t version; /* major << 4 | minor */
    uint8_t context_id_bytes, vmid_bytes;
    uint8_t cycle_bits; /* of the count in a timestamp */
    uint8_t dialect;
    bool is_ete, m_profile;
    bool commits_in_cycles; /* cycle count packets also commit */
    bool transaction_start_is_p0;
    bool needs_timestamp_marker;
    bool counts_cycles;
    bool traces_loads_or_stores;
};

void sl_etm4_configure(struct sl_etm4_config *config, const struct sl_source *source);

/* The kind that a header has where every feature is present. */
enum sl_etm4_kind sl_etm4_header_kind(uint8_t header);

#endif
