#include "protocol/checkpoint.h"

#include "flow/place.h"

/* The protocol's state follows it. */
struct header {
    struct sl_flow_place place;
    struct sl_carry carry;
    uint64_t last_offset;
    bool started, was_reset;
};

bool sl_checkpoint_save(sl_checkpoint *checkpoint, struct sl_stream *stream)
{
    const struct sl_protocol_ops *ops = stream->ops;
    const struct sl_carry *carry = &stream->carry;
    size_t state_size = ops->settle ? ops->settle(stream->state) : ops->state_size;

    checkpoint->count = 0;
    if (!SL_RESERVE(*checkpoint, sizeof(struct header) + state_size))
        return false;

    struct header *header = memset(checkpoint->items, 0, sizeof *header);
    sl_flow_save(&stream->flow, &header->place);
    header->carry.size = carry->size;
    memcpy(header->carry.bytes, carry->bytes, carry->size);
    memcpy(header->carry.offsets, carry->offsets, carry->size * sizeof *carry->offsets);
    header->last_offset = stream->last_offset;
    header->started = stream->started;
    header->was_reset = stream->was_reset && !stream->started;
    memcpy(header + 1, stream->state, state_size);
    checkpoint->count = sizeof *header + state_size;
    return true;
}

bool sl_checkpoint_copy(sl_checkpoint *to, const sl_checkpoint *from)
{
    to->count = 0;
    if (!SL_RESERVE(*to, from->count))
        return false;
    memcpy(to->items, from->items, from->count);
    to->count = from->count;
    return true;
}

void sl_checkpoint_restore(const sl_checkpoint *checkpoint, struct sl_stream *stream)
{
    const struct header *header = (const void *)checkpoint->items;

    stream->flow.totals = (struct sl_totals){0};
    sl_flow_restore(&stream->flow, &header->place);
    stream->carry = header->carry;
    stream->last_offset = header->last_offset;
    stream->started = header->started;
    stream->was_reset = header->was_reset;
    memcpy(stream->state, header + 1, checkpoint->count - sizeof *header);
}

bool sl_checkpoint_equal(const sl_checkpoint *a, const sl_checkpoint *b)
{
    return a->count == b->count && memcmp(a->items, b->items, a->count) == 0;
}
