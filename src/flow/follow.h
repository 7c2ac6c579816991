/* What the files that implement flow.h share. */
#ifndef SL_FLOW_FOLLOW_H
#define SL_FLOW_FOLLOW_H

#include "flow/blocks.h"

/* Asks the chooser, and moves to the view of its answer. True if the thread changed. */
bool sl_flow_choose_code(struct sl_flow *flow);

/* From now on, reader code is compared again before it is used. */
void sl_flow_distrust_reader(struct sl_flow *flow);

/* The block from the current address, which must be known, to the goal: read, and not stale. */
uint32_t sl_flow_prepare(struct sl_flow *flow, struct sl_goal goal);

/* Makes room in the trail for a packet's atoms; false if memory runs out. */
bool sl_flow_reserve_edges(struct sl_flow *flow);

/* Lists or counts one range. */
void sl_flow_record(struct sl_flow *flow, uint32_t edge, uint64_t offset);

/* Records a block that ends at its goal, and moves on as its last instruction says. */
void sl_flow_take(struct sl_flow *flow, uint32_t block, bool executed, uint64_t offset);

/* Reports why a block does not reach its goal. Returns as sl_flow_atoms does. */
bool sl_flow_stop_at(struct sl_flow *flow, uint32_t block, uint64_t offset);

/* Reports that the trace contradicts the code at `address`. Returns as sl_flow_atoms does. */
bool sl_flow_mismatch(struct sl_flow *flow, enum sl_gap_reason reason, uint64_t address,
                      uint64_t offset);

static inline bool sl_flow_in_gap(const struct sl_flow *flow)
{
    return flow->facts.in_gap && flow->totals.ranges == flow->ranges_at_gap;
}

/* Adds to one of the graph's counts. */
SL_INLINE void sl_flow_count(const struct sl_flow *flow, uint64_t *count, uint64_t amount)
{
    *count += (uint64_t)(int64_t)flow->weight * amount;
}

#endif
