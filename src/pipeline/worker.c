#include "pipeline/worker.h"
#include "util/error.h"

#include <stdlib.h>

enum sl_status sl_worker_add_streams(struct sl_worker *worker)
{
    const struct sl_job *job = worker->job;

    for (; worker->source_count < job->capture->sources.count; worker->source_count++) {
        uint32_t i = worker->source_count;
        const struct sl_capture_source *source = &job->capture->sources.items[i];
        struct sl_stream_setup setup = {.source = &source->config,
                                        .source_index = i,
                                        .options = job->options,
                                        .chooser = source->chooser,
                                        .graph = worker->graph};

        setup.options.kinds |= SL_KIND_BIT(SL_ELEMENT_GAP);
        /* ITM sync packets are optional, and often turned off. */
        setup.options.assume_sync |=
            source->assume_sync || source->config.protocol == SL_PROTOCOL_ITM;
        if (sl_job_selects(job, i))
            SL_TRY(sl_stream_new(&setup, &worker->streams[i]));
    }
    return SL_OK;
}

enum sl_status sl_worker_init(struct sl_worker *worker, const struct sl_job *job)
{
    *worker = (struct sl_worker){.job = job, .piece_is_done = true};
    worker->graph = job->graph ? job->graph : sl_graph_new();
    worker->streams = calloc(sl_capture_source_room(job->capture) + 1, sizeof(struct sl_stream *));
    return worker->graph && worker->streams ? sl_worker_add_streams(worker) : SL_ERR_MEMORY;
}

void sl_worker_release(struct sl_worker *worker)
{
    /* Newest first, which is the order of the graph's list of flows. */
    for (size_t i = worker->source_count; i > 0; i--)
        sl_stream_free(worker->streams[i - 1]);
    free(worker->streams);
    if (!worker->job || !worker->job->graph)
        sl_graph_free(worker->graph);
    sl_result_release(&worker->harvest);
}

static bool harvest(const struct sl_worker *worker, struct sl_result *result)
{
    const struct sl_job *job = worker->job;
    struct sl_graph *graph = worker->graph;

    if (job->give_hits) {
        job->give_hits(job->hits_user, graph);
        for (uint32_t block = 0; block < graph->block_count; block++)
            graph->counts[block].cycles = 0; /* an ordered flow leaves only some of them here */
    }
    return sl_result_harvest(
        result, graph, job->give_hits || (!job->options.ordered && !job->totals_only), job->taker);
}

/* Keeps memory bounded by the code in use, however long the trace. */
static void make_room(struct sl_worker *worker)
{
    struct sl_graph *graph = worker->graph;

    graph->out_of_memory |= !harvest(worker, &worker->harvest);
    worker->has_harvest = true;
    sl_graph_clear(graph);
}

static void start_piece(struct sl_stream *stream, const struct sl_piece *piece)
{
    if (piece->start != SL_PIECE_CONTINUES) {
        bool had_trace = sl_stream_interrupt(stream);
        struct sl_gap gap = {.reason = piece->start == SL_PIECE_AFTER_LOSS ? SL_GAP_BARRIER
                                                                           : SL_GAP_BAD_FRAME};
        if (had_trace && piece->start != SL_PIECE_RESTARTS)
            sl_flow_gap(&stream->flow, gap, piece->loss_offset);
    }
    sl_flow_enter_fragment(&stream->flow, piece->fragment);
}

void sl_worker_begin(struct sl_worker *worker, const struct sl_piece *piece, size_t from)
{
    struct sl_stream *stream = worker->streams[piece->source];

    sl_flow_clear_trail(&stream->flow);
    if (sl_graph_is_full(worker->graph))
        make_room(worker);
    worker->piece = piece;
    worker->input = sl_input_of(&piece->bytes);
    worker->input.at = from;
    worker->piece_is_done = false;
    worker->trail_is_out = false;
    start_piece(stream, piece);
}

bool sl_worker_next(struct sl_worker *worker, struct sl_batch *batch)
{
    if (worker->piece_is_done)
        return false;

    struct sl_stream *stream = worker->streams[worker->piece->source];
    struct sl_flow *flow = &stream->flow;

    if (worker->trail_is_out)
        sl_flow_clear_trail(flow);
    worker->trail_is_out = true;
    worker->piece_is_done = sl_stream_decode(stream, &worker->input);
    if (worker->piece_is_done && worker->piece->last)
        sl_stream_finish(stream);
    *batch = (struct sl_batch){.source = flow->source,
                               .trace_id = flow->trace_id,
                               .graph = worker->graph,
                               .trail = &flow->trail};
    return !worker->graph->out_of_memory && (flow->trail.edges.count || flow->trail.events.count);
}

bool sl_worker_pool(struct sl_worker *worker, struct sl_result *result)
{
    if (!worker->has_harvest)
        return true;
    worker->has_harvest = false;
    return sl_result_absorb(result, &worker->harvest) && sl_result_compact(result);
}

bool sl_worker_hand_over(struct sl_worker *worker, struct sl_result *result)
{
    bool pooled = sl_worker_pool(worker, result);

    sl_result_release(&worker->harvest);
    return pooled && harvest(worker, result) &&
           (!result->combined_size || sl_result_combine(result));
}
