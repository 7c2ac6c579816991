/* A hop is a step that runs from one address in the trace through the next, and is found by its
 * packets' own bytes. One lookup then does for parsing them, for the atoms, and for the address.
 *
 * The bytes are too many for a step, which is named by their hash. They lie behind its edges in the
 * pool, where the next lookup does not have to wait for them. */
#ifndef SL_FLOW_HOPS_H
#define SL_FLOW_HOPS_H

#include "flow/run.h"

/* With the block where the hop starts, this must leave no doubt of its atoms or its address. `low`
 * is never 0. */
struct sl_hop_key {
    uint64_t low, high;
};

/* The words behind a hop's edges. */
enum { SL_HOP_LOW = 0, SL_HOP_HIGH = 2, SL_HOP_ENDING = 4, SL_HOP_WORDS };

enum sl_hop_ending { SL_HOP_DIRECT, SL_HOP_INDIRECT };

SL_INLINE uint32_t sl_hop_name(struct sl_hop_key key)
{
    uint64_t folded = key.low + (key.high << 13 | key.high >> 51);

    return (uint32_t)(folded * UINT64_C(0x9e3779b97f4a7c15) >> 32) | UINT32_C(3) << 30;
}

/* Whether hops may be used, and are worth it. Where branches depend on random data, new ones keep
 * coming, and each lookup misses the cache. */
SL_INLINE bool sl_flow_wants_hops(const struct sl_flow *flow)
{
    enum { FREE_STEPS = 1024, BYTES_FOR_A_STEP = 512, MOST_STEPS = 1 << 17 };
    const struct sl_graph *graph = flow->graph;
    size_t earned = FREE_STEPS + graph->block_count / 2 + graph->unsettled_bytes / BYTES_FOR_A_STEP;

    return graph->memo.count < SL_MIN(earned, MOST_STEPS) && !graph->memo.rest_bytes &&
           !sl_run_stamps(sl_run_variant(flow)) && !flow->facts.interrupted_at;
}

/* False, with nothing done, if the hop is not known. */
SL_INLINE bool sl_run_hop(struct sl_run *run, struct sl_hop_key key, unsigned variant)
{
    struct sl_step *step = sl_run_find_step(run, sl_hop_name(key));
    if (SL_UNLIKELY(!step))
        return false;

    const uint32_t *words = run->pool + step->edges + step->edge_count;
    if (SL_UNLIKELY(sl_load64(words + SL_HOP_LOW) != key.low ||
                    sl_load64(words + SL_HOP_HIGH) != key.high))
        return false;
    sl_run_step(run, step, 0, variant);
    if (words[SL_HOP_ENDING] == SL_HOP_INDIRECT)
        sl_run_arrive(run, run->block, variant);
    return true;
}

/* Between runs: builds the hop that the packets' atoms take from the current address to `address`.
 * False if one step cannot do that, or if another hop has the name. */
bool sl_flow_add_hop(struct sl_flow *flow, struct sl_hop_key key, const uint32_t *packets,
                     unsigned count, uint64_t address, enum sl_isa isa);

#endif
