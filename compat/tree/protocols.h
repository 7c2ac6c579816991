/* What OpenCSD calls each protocol, and how it words a bad packet of it. */
#ifndef DCD_TREE_PROTOCOLS_H
#define DCD_TREE_PROTOCOLS_H

#include "protocol/protocol.h"

#include <opencsd/sightline/api.h>

struct dcd_protocol {
    ocsd_trace_protocol_t number;
    const char *name;
    const char *parser_name, *decoder_name; /* in the log */
    const char *reserved, *malformed;       /* a parser's messages; NULL for none */
    bool lists_all_skipped; /* a sink gets every piece of unsynchronised trace, not the first */

    /* Optional: where a monitor is shown other bytes than those consumed. */
    size_t (*listed_bytes)(const struct sl_parsed *packet, uint8_t *out);
};

const struct dcd_protocol *dcd_protocol(enum sl_protocol protocol);

#endif
