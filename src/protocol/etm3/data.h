/* Pairs ETMv3 data packets with the instructions that caused them. */
#ifndef SL_PROTOCOL_ETM3_DATA_H
#define SL_PROTOCOL_ETM3_DATA_H

#include "protocol/aarch32/packet.h"
#include "protocol/etm3/access.h"

enum {
    SL_ETM3_MAX_TRANSFERS = 34, /* of one instruction: 16 doublewords, and a format word */
    SL_ETM3_TAGS = 3
};

struct sl_etm3_traced {
    struct sl_transfer transfer;
    uint32_t tag; /* of a placeholder, else 0 */
    uint64_t offset;
};

/* Plain data in which every unused slot is zero. */
struct sl_etm3_data {
    struct sl_transfer next; /* what is known of the next transfer before its packet comes */
    bool swaps;
    bool cancelled; /* the instruction did not complete, so its transfers are dropped */
    uint8_t recent_count;
    uint8_t last_tag; /* of the previous packet, if it was a placeholder */

    /* A later packet can still amend or withdraw these. */
    struct sl_etm3_traced recent[SL_ETM3_MAX_TRANSFERS];

    /* By tag, oldest first: a doubleword has two placeholders. */
    struct sl_etm3_traced awaited[SL_ETM3_TAGS][2];
};

/* The data packets that follow belong to this instruction, if it moves data at all. */
void sl_etm3_data_instruction(struct sl_etm3_data *data, struct sl_access access, uint32_t address);

/* They belong to M-profile exception entry or return. */
void sl_etm3_data_stacking(struct sl_etm3_data *data, enum sl_transfer_kind kind);

/* They belong to no known instruction. */
void sl_etm3_data_disown(struct sl_etm3_data *data);

void sl_etm3_data_packet(struct sl_etm3_data *data, struct sl_flow *flow,
                         const struct sl_aarch32_packet *packet, uint64_t offset);

/* Reports the recent transfers. Call it before acting on any packet that is not data. */
void sl_etm3_data_flush(struct sl_etm3_data *data, struct sl_flow *flow);

/* No more values will come: reports the placeholders that are still open too. */
void sl_etm3_data_finish(struct sl_etm3_data *data, struct sl_flow *flow);

#endif
