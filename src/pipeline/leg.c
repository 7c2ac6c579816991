#include "pipeline/leg.h"
#include "util/error.h"

#include <stdlib.h>

enum {
    SHORTEST_TAIL = 256, /* enough for the sync sequence and the first few branches after it */
    LARGEST_HELD_TEXT = 8 << 20
};

bool sl_tail_keep(struct sl_tail *tail, const struct sl_piece *piece,
                  const struct sl_protocol_ops *ops)
{
    struct sl_input input = sl_input_of(&piece->bytes);
    struct sl_bytes *bytes = &tail->piece.bytes;
    size_t searched = input.size > 2 * SHORTEST_TAIL ? input.size - SHORTEST_TAIL : input.size;

    tail->from =
        ops->find_last_sync && searched ? ops->find_last_sync(input.data, searched) : searched;
    tail->exists = tail->from < searched;
    if (!tail->exists)
        return true;

    input.mark_at = input.mark_count - 1;
    sl_input_offset(&input, tail->from); /* moves to the first mark that is needed */
    size_t mark_count = input.mark_count - input.mark_at;

    sl_bytes_clear(bytes);
    if (!SL_RESERVE(bytes->data, input.size + SL_PADDING) || !SL_RESERVE(bytes->marks, mark_count))
        return false;
    memcpy(bytes->data.items + tail->from, input.data + tail->from, input.size - tail->from);
    memcpy(bytes->marks.items, input.marks + input.mark_at, mark_count * sizeof *input.marks);
    bytes->data.count = input.size;
    bytes->marks.count = mark_count;
    tail->piece.source = piece->source;
    tail->piece.fragment = piece->fragment;
    return true;
}

enum sl_status sl_write_text(const struct sl_renderer *renderer, sl_text *text)
{
    size_t size = text->count;

    text->count = 0;
    return !size || renderer->write(renderer->user, text->items, size) ? SL_OK : SL_ERR_IO;
}

static struct sl_stream *stream_of(const struct sl_leg *leg, const struct sl_hand *hand)
{
    return hand->worker.streams[leg->piece.source];
}

static void decode_unseen(struct sl_hand *hand, const struct sl_piece *piece, size_t from,
                          int32_t weight)
{
    struct sl_flow *flow = &hand->worker.streams[piece->source]->flow;
    struct sl_batch batch;

    flow->weight = weight;
    sl_worker_begin(&hand->worker, piece, from);
    while (sl_worker_next(&hand->worker, &batch))
        continue;
    flow->weight = 1;
}

/* Ahead of its turn, text that grows too large is given up, but the piece is still finished so that
 * its counts can be taken back whole. */
static enum sl_status decode(struct sl_leg *leg, struct sl_hand *hand, bool in_turn)
{
    const struct sl_renderer *renderer = hand->renderer;
    struct sl_stream *stream = stream_of(leg, hand);
    struct sl_batch batch;

    leg->text.count = leg->outcome.first_gap_count = 0;
    leg->text_is_whole = true;
    sl_worker_begin(&hand->worker, &leg->piece, 0);
    while (sl_worker_next(&hand->worker, &batch)) {
        sl_result_note_gaps(&leg->outcome, batch.trail);
        if (!renderer || !leg->text_is_whole)
            continue;
        if (!renderer->format(hand->cache, &batch, &leg->text))
            return SL_ERR_MEMORY;
        if (in_turn && leg->text.count >= SL_WRITE_BYTES)
            SL_TRY(sl_write_text(renderer, &leg->text));
        leg->text_is_whole = leg->text.count <= LARGEST_HELD_TEXT;
    }
    leg->outcome.totals = stream->flow.totals;
    leg->attempted = true;
    return !hand->worker.graph->out_of_memory && sl_checkpoint_save(&leg->end, stream)
               ? SL_OK
               : SL_ERR_MEMORY;
}

enum sl_status sl_leg_attempt(struct sl_leg *leg, struct sl_hand *hand)
{
    struct sl_stream *stream = stream_of(leg, hand);

    leg->attempted = false;
    if (leg->start_is_guessed && !leg->previous.exists)
        return SL_OK;

    sl_checkpoint_restore(&leg->start, stream);
    if (leg->start_is_guessed) {
        sl_stream_reset(stream);
        decode_unseen(hand, &leg->previous.piece, leg->previous.from, 0);
        if (!sl_checkpoint_save(&leg->start, stream))
            return SL_ERR_MEMORY;
        sl_checkpoint_restore(&leg->start, stream);
    }
    return decode(leg, hand, false);
}

enum sl_status sl_leg_complete(struct sl_leg *leg, struct sl_hand *hand, const sl_checkpoint *truth)
{
    struct sl_stream *stream = stream_of(leg, hand);

    if (!leg->attempted || !leg->text_is_whole || !sl_checkpoint_equal(&leg->start, truth)) {
        if (leg->attempted) {
            sl_checkpoint_restore(&leg->start, stream);
            decode_unseen(hand, &leg->piece, 0, -1);
            hand->took_back = true;
        }
        sl_checkpoint_restore(truth, stream);
        SL_TRY(decode(leg, hand, true));
    }
    return hand->renderer ? sl_write_text(hand->renderer, &leg->text) : SL_OK;
}

void sl_leg_release(struct sl_leg *leg)
{
    sl_bytes_release(&leg->piece.bytes);
    sl_bytes_release(&leg->previous.piece.bytes);
    free(leg->start.items);
    free(leg->end.items);
    free(leg->text.items);
}
