/* The fields that follow each kind of header. */
#ifndef SL_PROTOCOL_ETM4_PAYLOAD_H
#define SL_PROTOCOL_ETM4_PAYLOAD_H

#include "protocol/etm4/parse.h"

/* Reads past `size` land in the input's padding; the packet is then known to be incomplete. */
struct sl_etm4_reading {
    const struct sl_etm4_parser *parser;
    const struct sl_etm4_config *config;
    const uint8_t *bytes;
    size_t size, at;
    size_t seen; /* the decision rests on this many bytes, if that is more than `at` */
    struct sl_etm4_packet *packet;
    struct sl_etm4_provenance provenance;
    uint64_t entry; /* to push, if `pushes` */
    bool pushes;
    bool too_long;
};

/* Fills in a packet whose header, not zero, has given it its kind. The parser is not changed. */
void sl_etm4_read_payload(struct sl_etm4_reading *r);

#endif
