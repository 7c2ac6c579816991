#include "flow/hops.h"

#include "flow/blocks.h"

_Static_assert((int)SL_HOP_WORDS <= (int)SL_STEP_COPY, "the pool keeps that many words spare");

bool sl_flow_add_hop(struct sl_flow *flow, struct sl_hop_key key, const uint32_t *packets,
                     unsigned count, uint64_t address, enum sl_isa isa)
{
    struct sl_memo *memo = &flow->graph->memo;
    uint32_t name = sl_hop_name(key);

    if (sl_memo_find(memo, flow->block, name))
        return false;

    uint32_t target = sl_graph_block_at(flow->graph, flow->view, address, isa, 0);
    if (!target || !sl_flow_join(flow, name, packets, count))
        return false;

    struct sl_step *step = sl_memo_find(memo, flow->block, name);
    uint32_t *words = memo->pool.items + memo->pool.count;
    bool indirect = step->next == SL_BLOCK_AWAITED;
    bool arrives = indirect || step->next == target;

    if (!arrives)
        key.low = 0; /* the step cannot be taken back, but now nothing matches it */
    memcpy(words, &key, sizeof key);
    words[SL_HOP_ENDING] = indirect ? SL_HOP_INDIRECT : SL_HOP_DIRECT;
    memo->pool.count += SL_HOP_WORDS;
    step->next = target;
    return arrives;
}
