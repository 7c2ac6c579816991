/* Which instructions ETMv3 traces data for, and what they move. */
#ifndef SL_PROTOCOL_ETM3_ACCESS_H
#define SL_PROTOCOL_ETM3_ACCESS_H

#include "util/base.h"

#include <sightline/element.h>

struct sl_access {
    bool moves_data;
    bool swaps;   /* a load, then a store to the same address */
    uint8_t kind; /* enum sl_transfer_kind */
    uint8_t size; /* of each transfer; longer accesses are traced a word at a time */
};

/* `opcode` is as sl_isa_classify takes it. */
struct sl_access sl_etm3_access_of(enum sl_isa isa, uint32_t opcode);

#endif
