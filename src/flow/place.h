/* A flow's state by address instead of by block, so that it can move to another graph, or be
 * compared with memcmp. */
#ifndef SL_FLOW_PLACE_H
#define SL_FLOW_PLACE_H

#include "flow/flow.h"

struct sl_spot {
    uint64_t address;
    uint8_t block; /* SL_BLOCK_LOST, SL_BLOCK_AWAITED, or SL_BLOCK_FIRST_REAL for any real one */
    uint8_t isa;
    uint8_t it_left;
};

/* A block that has been left, but that later counts may still go to. */
struct sl_past_block {
    struct sl_range range;
    uint64_t target;
    const struct sl_code *code;
    int32_t thread;
    uint8_t spaces; /* 0 if there is no such block */
};

struct sl_flow_place {
    struct sl_flow_facts facts;
    struct sl_spot position;
    struct sl_spot stack[SL_RETURN_STACK_SLOTS]; /* newest first */
    struct sl_past_block last, missed;
};

void sl_flow_save(const struct sl_flow *flow, struct sl_flow_place *place);

/* Leaves the totals and the trail's entries as they are. */
void sl_flow_restore(struct sl_flow *flow, const struct sl_flow_place *place);

/* The ranges that the trails of a graph's flows refer to, while the graph is cleared. */
struct sl_kept_range {
    struct sl_past_block past;
    uint32_t edge; /* its new one, or 0 */
};

typedef SL_ARRAY(struct sl_kept_range) sl_kept_ranges;

/* Until they are restored, the trails hold indices into `kept`. False if memory runs out. */
bool sl_trails_save(struct sl_graph *graph, sl_kept_ranges *kept);
void sl_trails_restore(struct sl_graph *graph, sl_kept_ranges *kept);

#endif
