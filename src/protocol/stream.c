#include "protocol/stream.h"

#include <stdlib.h>

enum sl_status sl_stream_new(const struct sl_stream_setup *setup, struct sl_stream **stream)
{
    const struct sl_protocol_ops *ops = sl_protocol_ops(setup->source->protocol);
    if (!ops)
        return SL_ERR_ARGUMENT;

    struct sl_stream *made = calloc(1, sizeof *made);
    if (!made)
        return SL_ERR_MEMORY;
    made->ops = ops;
    made->state = malloc(ops->state_size);
    if (made->state)
        memset(made->state, 0, ops->state_size - ops->unzeroed_size);
    made->flow.trace_id = setup->source->trace_id;
    made->flow.source = setup->source_index;
    made->flow.options = setup->options;
    made->flow.chooser = setup->chooser;

    enum sl_status status =
        made->state ? ops->init(made->state, setup->source, &made->flow) : SL_ERR_MEMORY;
    if (status == SL_OK && !sl_flow_attach(&made->flow, setup->graph))
        status = SL_ERR_MEMORY;
    if (status != SL_OK) {
        sl_stream_free(made);
        return status;
    }
    ops->reset(made->state, &made->flow);
    *stream = made;
    return SL_OK;
}

void sl_stream_free(struct sl_stream *stream)
{
    if (!stream)
        return;
    sl_flow_detach(&stream->flow);
    free(stream->state);
    free(stream);
}

static void count_bytes(struct sl_stream *stream, size_t size)
{
    stream->flow.totals.bytes += size;
    sl_graph_count_bytes(stream->flow.graph, size);
}

/* Moves the next `size` bytes of the input to the carry. */
static void hold(struct sl_stream *stream, struct sl_input *input, size_t size)
{
    struct sl_carry *carry = &stream->carry;

    for (size_t i = 0; i < size; i++) {
        carry->offsets[carry->size] = sl_input_offset(input, input->at);
        carry->bytes[carry->size++] = input->data[input->at++];
    }
    count_bytes(stream, size);
}

/* Parses a packet that starts in the carry, borrowing as much of the input as it turns out to need.
 */
static bool parse_carry(struct sl_stream *stream, struct sl_input *input, struct sl_parsed *packet)
{
    struct sl_carry *carry = &stream->carry;
    size_t borrowed = input ? SL_MIN(input->size - input->at, SL_MAX_PACKET - carry->size) : 0;
    size_t size = carry->size + borrowed;

    if (borrowed)
        memcpy(carry->bytes + carry->size, input->data + input->at, borrowed);
    if (!stream->ops->parse(stream->state, carry->bytes, size, !input || size == SL_MAX_PACKET,
                            packet)) {
        hold(stream, input, borrowed);
        return false;
    }

    /* STM shows the whole of a byte that it has only begun. */
    memcpy(stream->joined, carry->bytes, sizeof stream->joined);
    packet->bytes = stream->joined;
    packet->offset = carry->offsets[0];
    if (input && packet->size >= carry->size) {
        input->at += packet->size - carry->size;
        count_bytes(stream, packet->size - carry->size);
        carry->size = 0;
    } else {
        carry->size -= packet->size;
        memmove(carry->bytes, carry->bytes + packet->size, carry->size);
        memmove(carry->offsets, carry->offsets + packet->size, carry->size * sizeof(uint64_t));
    }
    return true;
}

static bool parse_input(struct sl_stream *stream, struct sl_input *input, struct sl_parsed *packet)
{
    const uint8_t *bytes = input->data + input->at;
    size_t size = SL_MIN(input->size - input->at, SL_MAX_PACKET);

    if (!stream->ops->parse(stream->state, bytes, size, size == SL_MAX_PACKET, packet)) {
        hold(stream, input, size);
        return false;
    }
    packet->bytes = bytes;
    packet->offset = sl_input_offset(input, input->at);
    input->at += packet->size;
    count_bytes(stream, packet->size);
    return true;
}

static bool parse_next(struct sl_stream *stream, struct sl_input *input, struct sl_parsed *packet)
{
    if (stream->carry.size)
        return parse_carry(stream, input, packet);
    return input && input->at < input->size && parse_input(stream, input, packet);
}

bool sl_stream_parse(struct sl_stream *stream, struct sl_input *input, struct sl_parsed *packet)
{
    if (!parse_next(stream, input, packet)) {
        if (input && input->size)
            stream->last_offset = sl_input_offset(input, input->size - 1);
        return false;
    }
    if (packet->class == SL_PACKET_UNSYNCED)
        stream->flow.totals.unsynced_bytes += packet->size;
    stream->flow.totals.syncs += packet->class == SL_PACKET_SYNC;
    stream->flow.totals.reserved_packets += packet->class == SL_PACKET_RESERVED;
    return true;
}

void sl_stream_apply(struct sl_stream *stream, const struct sl_parsed *packet)
{
    if (!stream->started) {
        stream->started = true;
        sl_flow_unsynced(&stream->flow, stream->was_reset ? SL_UNSYNC_RESET : SL_UNSYNC_START,
                         packet->offset);
    }
    stream->ops->apply(stream->state, &stream->flow, packet);
}

void sl_stream_resume(struct sl_stream *stream)
{
    if (stream->ops->resume)
        stream->ops->resume(stream->state, &stream->flow);
}

bool sl_stream_decode(struct sl_stream *stream, struct sl_input *input)
{
    struct sl_flow *flow = &stream->flow;
    struct sl_parsed packet;

    if (flow->options.pause_at_context && !flow->paused)
        sl_stream_resume(stream);
    while (!sl_flow_wants_drain(flow)) {
        if (stream->ops->run && stream->started && !stream->carry.size && input->at < input->size) {
            size_t before = input->at;
            stream->ops->run(stream->state, flow, input);
            count_bytes(stream, input->at - before);
            if (sl_flow_wants_drain(flow))
                return false;
        }
        if (!sl_stream_parse(stream, input, &packet))
            return true;
        sl_stream_apply(stream, &packet);
    }
    return false;
}

static bool release_held(struct sl_stream *stream)
{
    struct sl_parsed packet;

    while (sl_stream_parse(stream, NULL, &packet))
        sl_stream_apply(stream, &packet);
    return stream->ops->drain && stream->ops->drain(stream->state, &stream->flow);
}

void sl_stream_finish(struct sl_stream *stream)
{
    struct sl_element end = {.kind = SL_ELEMENT_END};

    end.overflow_pending = release_held(stream);
    end.offset = stream->last_offset;
    sl_flow_emit(&stream->flow, &end);
}

bool sl_stream_interrupt(struct sl_stream *stream)
{
    release_held(stream);
    if (!stream->started)
        return false;
    sl_stream_reset(stream);
    return true;
}

void sl_stream_reset(struct sl_stream *stream)
{
    stream->carry.size = 0;
    stream->started = false;
    stream->was_reset = true;
    sl_flow_lose_address(&stream->flow);
    sl_flow_clear_returns(&stream->flow);
    stream->ops->reset(stream->state, &stream->flow);
}
