#include "pipeline/walk.h"

#include "pipeline/worker.h"
#include "util/error.h"

#include <stdlib.h>

/* Where the packets of a piece come from, in turn. */
enum packet_stage { NEEDS_PIECE, LEFT_FROM_BEFORE, IN_PIECE, LEFT_AT_END };

struct sl_walk {
    struct sl_job job;
    struct sl_reader *reader;
    struct sl_worker worker;
    struct sl_piece piece;
    struct sl_result so_far; /* the gaps of its sources, and the counts of full graphs */
    enum packet_stage stage;
};

enum sl_status sl_walk_new(const struct sl_job *job, struct sl_walk **walk)
{
    struct sl_walk *made = calloc(1, sizeof *made);
    if (!made)
        return SL_ERR_MEMORY;

    made->job = *job;
    made->job.threads = 1;
    made->reader = sl_reader_new(job->capture, job->selection, sl_job_piece_bytes(&made->job));

    enum sl_status status = sl_worker_init(&made->worker, &made->job);
    if (status == SL_OK &&
        (!made->reader || !sl_result_init(&made->so_far, sl_capture_source_room(job->capture))))
        status = SL_ERR_MEMORY;
    if (status != SL_OK) {
        sl_walk_free(made);
        return status;
    }
    *walk = made;
    return SL_OK;
}

void sl_walk_free(struct sl_walk *walk)
{
    if (!walk)
        return;
    sl_reader_free(walk->reader);
    sl_worker_release(&walk->worker);
    sl_bytes_release(&walk->piece.bytes);
    sl_result_release(&walk->so_far);
    free(walk);
}

struct sl_totals sl_walk_totals(const struct sl_walk *walk)
{
    struct sl_totals sum = {0};

    for (size_t i = 0; i < walk->job.capture->sources.count; i++)
        if (walk->worker.streams[i])
            sl_totals_add(&sum, &walk->worker.streams[i]->flow.totals);
    return sum;
}

static enum sl_status read_piece(struct sl_walk *walk)
{
    sl_job_progress(&walk->job, walk->reader);
    SL_TRY(sl_reader_next(walk->reader, &walk->piece));
    return sl_worker_add_streams(&walk->worker);
}

enum sl_status sl_walk_next(struct sl_walk *walk, struct sl_batch *batch)
{
    while (!sl_worker_next(&walk->worker, batch)) {
        if (walk->worker.graph->out_of_memory || !sl_worker_pool(&walk->worker, &walk->so_far))
            return SL_ERR_MEMORY;
        SL_TRY(read_piece(walk));
        sl_worker_begin(&walk->worker, &walk->piece, 0);
    }
    sl_result_note_gaps(&walk->so_far.sources[batch->source], batch->trail);
    return SL_OK;
}

static bool parse_in_piece(struct sl_walk *walk, struct sl_parsed *packet)
{
    struct sl_stream *stream = walk->worker.streams[walk->piece.source];

    if (walk->stage == LEFT_FROM_BEFORE) {
        if (sl_stream_parse(stream, NULL, packet))
            return true;
        sl_stream_reset(stream);
        walk->stage = IN_PIECE;
    }
    if (walk->stage == IN_PIECE) {
        if (sl_stream_parse(stream, &walk->worker.input, packet))
            return true;
        walk->stage = walk->piece.last ? LEFT_AT_END : NEEDS_PIECE;
    }
    return walk->stage == LEFT_AT_END && sl_stream_parse(stream, NULL, packet);
}

enum sl_status sl_walk_next_packet(struct sl_walk *walk, uint32_t *source, struct sl_parsed *packet)
{
    while (!parse_in_piece(walk, packet)) {
        walk->stage = NEEDS_PIECE;
        SL_TRY(read_piece(walk));
        walk->worker.input = sl_input_of(&walk->piece.bytes);
        walk->stage = walk->piece.start == SL_PIECE_CONTINUES ? IN_PIECE : LEFT_FROM_BEFORE;
    }
    *source = walk->piece.source;
    return SL_OK;
}

enum sl_status sl_walk_take_result(struct sl_walk *walk, struct sl_result *result)
{
    size_t source_count = walk->job.capture->sources.count;

    if (!sl_result_init(result, source_count) ||
        !sl_worker_hand_over(&walk->worker, &walk->so_far) ||
        !sl_result_absorb(result, &walk->so_far))
        return SL_ERR_MEMORY;
    walk->so_far.combined_size = 0;
    for (size_t i = 0; i < source_count; i++) {
        result->sources[i] = walk->so_far.sources[i];
        if (walk->worker.streams[i])
            result->sources[i].totals = walk->worker.streams[i]->flow.totals;
    }
    return SL_OK;
}
