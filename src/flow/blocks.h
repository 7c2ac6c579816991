/* How the flow finds, reads and links the graph's blocks. Calls that return a block return
 * SL_BLOCK_LOST if memory runs out. Any of them can move the graph's arrays. */
#ifndef SL_FLOW_BLOCKS_H
#define SL_FLOW_BLOCKS_H

#include "flow/flow.h"

enum { SL_DEFAULT_RANGE_LIMIT = 65535 };

/* A span is a block that ends where the trace says, not at the first waypoint. */
enum sl_goal_kind {
    SL_GOAL_WAYPOINT,
    SL_GOAL_END,     /* the first instruction boundary at or past an address */
    SL_GOAL_THROUGH, /* the instruction at an address */
    SL_GOAL_COUNT    /* so many instructions, or an earlier branch */
};

struct sl_goal {
    enum sl_goal_kind kind;
    uint64_t value;
};

/* The number of an equal view, added if need be; with `fresh`, of a new one that replaces it.
 * Returns 0 if memory runs out. */
uint32_t sl_graph_view(struct sl_graph *graph, const struct sl_view *view, bool fresh);

/* These make blocks without reading any code. */
uint32_t sl_graph_block_at(struct sl_graph *graph, uint32_t view, uint64_t address, enum sl_isa isa,
                           unsigned it_left);
uint32_t sl_graph_span(struct sl_graph *graph, uint32_t start, struct sl_goal goal);

/* A block that no lookup finds, to hold counts for a range that was read elsewhere. */
uint32_t sl_graph_loose_block(struct sl_graph *graph, uint32_t view, const struct sl_range *range,
                              uint64_t target);

/* Where a block that has been read leads; SL_BLOCK_AWAITED after a taken indirect branch. */
uint32_t sl_graph_link(struct sl_graph *graph, uint32_t block, bool executed);

SL_INLINE uint32_t sl_graph_next(struct sl_graph *graph, uint32_t block, bool executed)
{
    uint32_t next = graph->links[block * 2 + executed].next;
    return SL_LIKELY(next != SL_BLOCK_LOST) ? next : sl_graph_link(graph, block, executed);
}

SL_INLINE struct sl_range *sl_graph_range(const struct sl_graph *graph, uint32_t block)
{
    return &graph->ranges[(size_t)block * 2];
}

/* Reads the code of a block in the flow's view. */
void sl_read_block(struct sl_flow *flow, uint32_t block, struct sl_goal goal);

/* Compares the reader code under a block with what the reader gives now. Like sl_read_block, it
 * sets graph->windows.changed if they differ. */
void sl_recheck_block(struct sl_flow *flow, uint32_t block);

#endif
