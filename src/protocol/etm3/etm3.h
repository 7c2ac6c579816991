/* The state of an ETMv3 decoder, for the files that share it. */
#ifndef SL_PROTOCOL_ETM3_ETM3_H
#define SL_PROTOCOL_ETM3_ETM3_H

#include "protocol/aarch32/decoder.h"
#include "protocol/etm3/data.h"
#include "protocol/etm3/parser.h"
#include "protocol/etm3/scan.h"

enum { SL_ETM3_MAX_HELD = 512 };

struct sl_etm3 {
    struct sl_aarch32_decoder decoder;
    struct sl_etm3_tables tables;
    bool loss_reported; /* since the address was last known */
    bool after_branch;  /* no atom has come since the last address */
    bool after_return;  /* nor an address since the last exception return */
    bool half_done;     /* the first of a 32-bit Thumb instruction's two atoms has come */
    struct sl_etm3_data data;

    /* An exception can cancel the latest instruction long after its atom, so that P-header waits
     * here, with all that has followed it, until another atom or a break in the trace. */
    uint32_t held_count;
    struct sl_aarch32_event held[SL_ETM3_MAX_HELD];
};

/* Acts on a packet that can no longer be cancelled. */
void sl_etm3_act(struct sl_etm3 *etm3, struct sl_flow *flow, const struct sl_aarch32_packet *packet,
                 uint64_t offset);

/* The instruction at the flow's position passed its condition, but did not complete. */
void sl_etm3_cancel_data(struct sl_etm3 *etm3, struct sl_flow *flow, bool keeps_transfers);

/* Another atom comes next: acts on all that is held. */
void sl_etm3_confirm(struct sl_etm3 *etm3, struct sl_flow *flow);

/* Nothing is held, and the first `taken` atoms of a P-header have been followed: holds the rest,
 * and returns its cycles. */
uint16_t sl_etm3_hold_rest(struct sl_etm3 *etm3, uint8_t header, unsigned taken, uint64_t offset);

/* Nothing is held, the flow is where the last branch packet led, and a P-header with atoms is next.
 * Takes as many hops as it can. */
void sl_etm3_take_hops(struct sl_etm3 *etm3, struct sl_flow *flow, struct sl_input *input);

/* Of the hop that starts at `bytes`, or about `most` if that is less. */
size_t sl_etm3_hop_size(const uint8_t *bytes, size_t most);

void sl_etm3_run(void *state, struct sl_flow *flow, struct sl_input *input);

#endif
