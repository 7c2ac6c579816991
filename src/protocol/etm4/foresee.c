/* Looks past the commit point, by acting on the queue and then taking that back. */
#include "protocol/etm4/decoder.h"

/* Keeps the trail's arrays, which may have moved. */
static void restore(struct sl_flow *flow, const struct sl_flow *saved)
{
    struct sl_trail trail = flow->trail;

    trail.edges.count = saved->trail.edges.count;
    trail.stamps.count = saved->trail.stamps.count;
    trail.events.count = saved->trail.events.count;
    *flow = *saved;
    flow->trail = trail;
}

/* On a wrong path, a return may pop what another process pushed. */
static bool is_in_reach(const struct sl_flow *flow, uint32_t block)
{
    bool is_kernel = flow->graph->ranges[(size_t)block * 2].start >> 63;

    return is_kernel || flow->graph->blocks[block].view == flow->view;
}

uint32_t sl_etm4_foresee_return(void *state, struct sl_flow *flow)
{
    struct sl_etm4_decoder *decoder = state;
    const struct sl_etm4_queue *queue = &decoder->queue;
    struct sl_flow saved_flow = *flow;
    uint8_t saved_decoder[offsetof(struct sl_etm4_decoder, queue)];
    bool follows = true;

    memcpy(saved_decoder, decoder, sizeof saved_decoder);
    flow->weight = 0;
    for (uint32_t at = queue->first; follows && at < queue->end; at++)
        follows = sl_etm4_act(decoder, flow, &queue->entries[at]);

    uint32_t top = flow->stack[flow->stack_top % SL_RETURN_STACK_SLOTS];
    bool returns = follows && flow->block == SL_BLOCK_AWAITED && top >= SL_BLOCK_FIRST_REAL &&
                   (!decoder->config.max_speculation || is_in_reach(flow, top));
    memcpy(decoder, saved_decoder, sizeof saved_decoder);
    restore(flow, &saved_flow);
    return returns ? top : SL_BLOCK_LOST;
}
