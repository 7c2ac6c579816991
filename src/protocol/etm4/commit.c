/* When queue entries are acted on, and when they are dropped. */
#include "protocol/etm4/loop.h"

void sl_etm4_forget(struct sl_etm4_decoder *decoder)
{
    sl_etm4_queue_clear(&decoder->queue);
    decoder->phase = SL_ETM4_AWAITING_ASYNC;
    decoder->awaits_address = decoder->knows_context = false;
    decoder->returns_expire = decoder->overflow_unreported = decoder->has_timestamp_marker = false;
}

void sl_etm4_resync(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset)
{
    enum sl_gap_reason reason = flow->last_gap_reason;
    bool blames_code = reason == SL_GAP_DIRECT_NOT_TAKEN || reason == SL_GAP_INDIRECT_NOT_TAKEN ||
                       reason == SL_GAP_WRONG_ADDRESS || reason == SL_GAP_MISSING_TARGET;

    sl_etm4_forget(decoder);
    sl_flow_unsynced(flow, blames_code ? SL_UNSYNC_BAD_CODE : SL_UNSYNC_BAD_PACKET, offset);
}

/* False if the entry, or what is now left of it, needs sl_etm4_act. */
SL_INLINE bool run_entry(struct sl_run *run, struct sl_etm4_entry *entry, bool is_64bit,
                         unsigned variant)
{
    if (entry->kind == SL_ENTRY_ATOMS)
        return !sl_run_is_full(run, variant) &&
               sl_run_atoms(run, &entry->number, entry->offset, variant);
    return entry->kind == SL_ENTRY_ADDRESS && !entry->flags &&
           sl_etm4_run_address(run, entry->value, is_64bit, variant);
}

/* Takes committed entries until one needs sl_etm4_act; `*is_left` says if `entry` is that one. */
SL_INLINE void run_committed(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                             struct sl_etm4_entry *entry, bool *is_left, unsigned variant)
{
    struct sl_run run = sl_run_begin(flow);

    do {
        *entry = sl_etm4_queue_take(&decoder->queue);
        *is_left = !run_entry(&run, entry, decoder->context.is_64bit, variant);
    } while (!*is_left && decoder->queue.committed);
    sl_run_end(&run, variant);
}

static void act_on_committed(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset)
{
    while (decoder->queue.committed && !flow->paused) {
        struct sl_etm4_entry entry;
        bool is_left = true;

        if (sl_etm4_can_run(decoder, flow)) {
            SL_RUN_DISPATCH(flow, run_committed, decoder, flow, &entry, &is_left);
        } else {
            entry = sl_etm4_queue_take(&decoder->queue);
        }
        if (is_left && !sl_etm4_act(decoder, flow, &entry))
            sl_etm4_resync(decoder, flow, offset);
    }
    decoder->paused_offset = decoder->queue.committed ? offset : 0;
}

void sl_etm4_resume(void *state, struct sl_flow *flow)
{
    struct sl_etm4_decoder *decoder = state;

    if (decoder->queue.committed)
        act_on_committed(decoder, flow, decoder->paused_offset);
}

/* An idle core can send timestamps without end, and nothing to commit them. */
static void act_on_oldest(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    uint32_t forced = queue->committed ? 0 : queue->entries[queue->first].p0_count;

    queue->depth -= forced;
    queue->committed += forced;

    struct sl_etm4_entry oldest = sl_etm4_queue_take(queue);
    if (!sl_etm4_act(decoder, flow, &oldest))
        sl_etm4_resync(decoder, flow, offset);
}

void sl_etm4_add(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_etm4_entry entry)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    bool is_at_once = entry.kind == SL_ENTRY_ADDRESS || entry.kind == SL_ENTRY_CYCLES;

    /* With nothing before it, no cancel can reach it. The hot loop relies on this. */
    if (is_at_once && sl_etm4_queue_is_empty(queue)) {
        if (!sl_etm4_act(decoder, flow, &entry))
            sl_etm4_resync(decoder, flow, entry.offset);
        return;
    }
    if (sl_etm4_queue_is_full(queue))
        act_on_oldest(decoder, flow, entry.offset);
    if (decoder->phase != SL_ETM4_AWAITING_ASYNC) {
        *sl_etm4_queue_spare(queue) = entry;
        sl_etm4_queue_add_spare(queue);
    }
}

bool sl_etm4_commit(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint32_t count,
                    uint64_t offset)
{
    struct sl_etm4_queue *queue = &decoder->queue;
    uint32_t limit = decoder->config.max_speculation;
    uint32_t wanted = SL_MAX(count, queue->depth > limit ? queue->depth - limit : 0);
    uint32_t possible = SL_MIN(wanted, queue->depth);

    queue->depth -= possible;
    queue->committed += possible;
    act_on_committed(decoder, flow, offset);
    return possible == wanted;
}

static bool blocks_draining(const struct sl_etm4_entry *entry)
{
    if (entry->kind == SL_ENTRY_SOURCE_ADDRESS || entry->kind == SL_ENTRY_FUNCTION_RETURN)
        return false;
    return entry->p0_count || entry->kind == SL_ENTRY_EXCEPTION_RETURN ||
           entry->kind == SL_ENTRY_TRACE_ON;
}

static bool holds_without_commit(const struct sl_etm4_decoder *decoder, const struct sl_flow *flow,
                                 const struct sl_etm4_entry *entry)
{
    if (entry->kind == SL_ENTRY_TRANSACTION)
        return entry->number >= SL_TRANSACTION_COMMIT && !decoder->queue.depth;
    if (entry->kind == SL_ENTRY_ADDRESS)
        return flow->facts.expects_vector;
    return entry->kind >= SL_ENTRY_INSTRUMENTATION;
}

bool sl_etm4_drain(void *state, struct sl_flow *flow)
{
    struct sl_etm4_decoder *decoder = state;
    struct sl_etm4_queue *queue = &decoder->queue;

    for (uint32_t at = queue->first; at < queue->end && !blocks_draining(&queue->entries[at]); at++)
        if (holds_without_commit(decoder, flow, &queue->entries[at]))
            sl_etm4_act(decoder, flow, &queue->entries[at]);
    sl_etm4_queue_clear(queue);
    return decoder->overflow_unreported;
}
