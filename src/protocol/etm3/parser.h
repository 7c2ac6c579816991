/* ETMv3's packet layouts. */
#ifndef SL_PROTOCOL_ETM3_PARSER_H
#define SL_PROTOCOL_ETM3_PARSER_H

#include "protocol/aarch32/parser.h"

enum { SL_ETM3_ISYNC_CYCLES_HEADER = 0x70 };

sl_aarch32_atoms_of sl_etm3_atoms_of;
sl_aarch32_read_packet sl_etm3_read_packet;

#endif
