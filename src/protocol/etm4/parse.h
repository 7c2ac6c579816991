/* Bytes to packets. The parser's state never depends on how decoding goes. */
#ifndef SL_PROTOCOL_ETM4_PARSE_H
#define SL_PROTOCOL_ETM4_PARSE_H

#include "protocol/etm4/fields.h"

/* How much of a history entry was really sent. It changes only the text of listings. */
struct sl_etm4_provenance {
    uint8_t sent_bits, known_bits, width;
};

struct sl_etm4_parser {
    struct sl_etm4_history history;
    uint64_t timestamp;
    struct sl_etm4_context context; /* all that was sent since the last Trace Info */
    uint32_t threshold;
    struct sl_etm4_provenance provenance[3];
    uint8_t zeros_swallowed; /* while in doubt, the zeros that ended the last packets */
    bool synced;
    bool in_doubt; /* a bad packet came since the last A-Sync, so packet boundaries may be wrong */
    bool has_trace_info;
    bool is_64bit; /* by the last context */
};

void sl_etm4_parser_reset(struct sl_etm4_parser *parser, bool synced);

bool sl_etm4_parse(struct sl_etm4_parser *parser, const struct sl_etm4_config *config,
                   const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out);

#endif
