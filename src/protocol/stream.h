/* Decodes one source's deformatted bytes, cut anywhere. Results gather in stream->flow.trail. */
#ifndef SL_PROTOCOL_STREAM_H
#define SL_PROTOCOL_STREAM_H

#include "protocol/protocol.h"

/* The start of a packet that the input cut short. */
struct sl_carry {
    uint64_t offsets[SL_MAX_PACKET];
    uint8_t bytes[SL_MAX_PACKET + SL_PADDING];
    uint32_t size;
};

struct sl_stream {
    struct sl_flow flow;
    const struct sl_protocol_ops *ops;
    void *state;
    struct sl_carry carry;
    uint8_t joined[SL_MAX_PACKET]; /* the bytes of a packet that came in pieces */
    uint64_t last_offset;          /* of the last byte of the last input used up */
    bool started;                  /* a packet has been applied since the start or a reset */
    bool was_reset;
};

struct sl_stream_setup {
    const struct sl_source *source;
    uint32_t source_index;
    struct sl_flow_options options;
    struct sl_chooser chooser;
    struct sl_graph *graph;
};

/* Returns SL_OK, SL_ERR_ARGUMENT, SL_ERR_LIMIT or SL_ERR_MEMORY. Later failures to allocate show
 * in graph->out_of_memory. */
enum sl_status sl_stream_new(const struct sl_stream_setup *setup, struct sl_stream **stream);
void sl_stream_free(struct sl_stream *stream);

/* The fast way. Returns true once the input is used up; false when the trail must be drained and
 * cleared before calling again. */
bool sl_stream_decode(struct sl_stream *stream, struct sl_input *input);

/* The way for listings: parse a packet (false once the input is used up), then apply it or not.
 * A NULL input means that the trace has ended, and yields the packets left in the carry. */
bool sl_stream_parse(struct sl_stream *stream, struct sl_input *input, struct sl_parsed *packet);
void sl_stream_apply(struct sl_stream *stream, const struct sl_parsed *packet);

/* With pause_at_context, after sl_stream_apply: while flow.paused, drain, clear and resume. */
void sl_stream_resume(struct sl_stream *stream);

/* The trace ends: applies the carry, releases what is held, and adds SL_ELEMENT_END. */
void sl_stream_finish(struct sl_stream *stream);

/* The next bytes do not follow from the last: releases what is held, then resets.
 * Returns false if there was no trace since the start or the last reset. */
bool sl_stream_interrupt(struct sl_stream *stream);

/* Drops what is held, and looks for a sync packet again. */
void sl_stream_reset(struct sl_stream *stream);

#endif
