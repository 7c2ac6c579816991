/* ETMv3's packet layouts. */
#ifndef SL_PROTOCOL_ETM3_PARSER_H
#define SL_PROTOCOL_ETM3_PARSER_H

#include "protocol/aarch32/parser.h"

enum { SL_ETM3_NOT_P_HEADER = 0xff, SL_ETM3_ISYNC_CYCLES_HEADER = 0x70 };

struct sl_etm3_p_header {
    uint16_t executed; /* a bit for each atom, oldest lowest */
    uint8_t atom_count;
    uint8_t cycles;
    uint8_t format; /* SL_ETM3_NOT_P_HEADER for any other byte, reserved ones included */
};

struct sl_etm3_p_header sl_etm3_p_header_of(const struct sl_aarch32_config *config, uint8_t header);

/* Fills in a packet that has only its header. */
void sl_etm3_read_p_header(const struct sl_aarch32_config *config,
                           struct sl_aarch32_packet *packet);

void sl_etm3_read_packet(struct sl_aarch32_reader *reader);

#endif
