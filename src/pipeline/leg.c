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

enum sl_status sl_deliver_digest(const struct sl_digester *digester, void *digest)
{
    bool taken = digester->take(digester->user, digest);

    digester->release(digest);
    return taken ? SL_OK : SL_ERR_MEMORY;
}

void sl_free_digest(const struct sl_digester *digester, void *digest)
{
    if (digest)
        digester->release(digest);
    free(digest);
}

static struct sl_stream *stream_of(const struct sl_leg *leg, const struct sl_hand *hand)
{
    return hand->worker.streams[leg->piece.source];
}

static bool carries(const struct sl_hand *hand)
{
    return hand->consumer.renderer && hand->consumer.renderer->save;
}

bool sl_baton_save(struct sl_baton *baton, const struct sl_hand *hand, uint32_t source)
{
    baton->carried.count = 0;
    return sl_checkpoint_save(&baton->stream, hand->worker.streams[source]) &&
           (!carries(hand) || hand->consumer.renderer->save(hand->cache, source, &baton->carried));
}

static enum sl_status take_baton(const struct sl_baton *baton, struct sl_hand *hand,
                                 uint32_t source)
{
    sl_checkpoint_restore(&baton->stream, hand->worker.streams[source]);
    return !carries(hand) || hand->consumer.renderer->restore(hand->cache, source, &baton->carried)
               ? SL_OK
               : SL_ERR_MEMORY;
}

bool sl_baton_copy(struct sl_baton *to, const struct sl_baton *from)
{
    to->carried.count = 0;
    if (!SL_RESERVE(to->carried, from->carried.count))
        return false;
    if (from->carried.count)
        memcpy(to->carried.items, from->carried.items, from->carried.count);
    to->carried.count = from->carried.count;
    return sl_checkpoint_copy(&to->stream, &from->stream);
}

static bool same_baton(const struct sl_baton *a, const struct sl_baton *b)
{
    return sl_checkpoint_equal(&a->stream, &b->stream) && a->carried.count == b->carried.count &&
           (!a->carried.count || !memcmp(a->carried.items, b->carried.items, a->carried.count));
}

void sl_baton_release(struct sl_baton *baton)
{
    free(baton->stream.items);
    free(baton->carried.items);
}

/* With `scratch`, the renderer follows along. False if memory runs out for that. */
static bool decode_unseen(struct sl_hand *hand, const struct sl_piece *piece, size_t from,
                          int32_t weight, sl_text *scratch)
{
    struct sl_flow *flow = &hand->worker.streams[piece->source]->flow;
    struct sl_batch batch;
    bool skimmed = true;

    flow->weight = weight;
    sl_worker_begin(&hand->worker, piece, from);
    while (sl_worker_next(&hand->worker, &batch))
        skimmed =
            skimmed && (!scratch || hand->consumer.renderer->skim(hand->cache, &batch, scratch));
    flow->weight = 1;
    return skimmed;
}

/* Ahead of its turn, text that grows too large is given up, but the piece is still finished so that
 * its counts can be taken back whole. */
static enum sl_status decode(struct sl_leg *leg, struct sl_hand *hand, bool in_turn)
{
    const struct sl_renderer *renderer = hand->consumer.renderer;
    const struct sl_digester *digester = hand->consumer.digester;
    struct sl_stream *stream = stream_of(leg, hand);
    struct sl_batch batch;

    if (digester)
        digester->release(leg->digest);
    leg->text.count = leg->outcome.first_gap_count = 0;
    leg->text_is_whole = true;
    sl_worker_begin(&hand->worker, &leg->piece, 0);
    while (sl_worker_next(&hand->worker, &batch)) {
        sl_result_note_gaps(&leg->outcome, batch.trail);
        if (digester && !digester->add(digester->user, leg->digest, &batch))
            return SL_ERR_MEMORY;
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
    return !hand->worker.graph->out_of_memory && sl_baton_save(&leg->end, hand, leg->piece.source)
               ? SL_OK
               : SL_ERR_MEMORY;
}

enum sl_status sl_leg_attempt(struct sl_leg *leg, struct sl_hand *hand)
{
    struct sl_stream *stream = stream_of(leg, hand);

    leg->attempted = false;
    if (leg->start_is_guessed && !leg->previous.exists)
        return SL_OK;

    SL_TRY(take_baton(&leg->start, hand, leg->piece.source));
    if (leg->start_is_guessed) {
        sl_stream_reset(stream);
        if (!decode_unseen(hand, &leg->previous.piece, leg->previous.from, 0,
                           carries(hand) ? &leg->text : NULL) ||
            !sl_baton_save(&leg->start, hand, leg->piece.source))
            return SL_ERR_MEMORY;
        sl_checkpoint_restore(&leg->start.stream, stream);
    }
    return decode(leg, hand, false);
}

enum sl_status sl_leg_complete(struct sl_leg *leg, struct sl_hand *hand,
                               const struct sl_baton *truth)
{
    if (!leg->attempted || !leg->text_is_whole || !same_baton(&leg->start, truth)) {
        if (leg->attempted) {
            sl_checkpoint_restore(&leg->start.stream, stream_of(leg, hand));
            decode_unseen(hand, &leg->piece, 0, -1, NULL);
            hand->took_back = true;
        }
        SL_TRY(take_baton(truth, hand, leg->piece.source));
        SL_TRY(decode(leg, hand, true));
    }
    if (hand->consumer.digester)
        return sl_deliver_digest(hand->consumer.digester, leg->digest);
    return hand->consumer.renderer ? sl_write_text(hand->consumer.renderer, &leg->text) : SL_OK;
}

void sl_leg_release(struct sl_leg *leg, struct sl_consumer consumer)
{
    sl_bytes_release(&leg->piece.bytes);
    sl_bytes_release(&leg->previous.piece.bytes);
    sl_baton_release(&leg->start);
    sl_baton_release(&leg->end);
    free(leg->text.items);
    sl_free_digest(consumer.digester, leg->digest);
}
