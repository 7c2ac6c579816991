/* One thread's means of decoding pieces: a graph, and a stream for each source. */
#ifndef SL_PIPELINE_WORKER_H
#define SL_PIPELINE_WORKER_H

#include "pipeline/job.h"
#include "pipeline/result.h"
#include "protocol/stream.h"

struct sl_worker {
    const struct sl_job *job;
    struct sl_graph *graph;
    struct sl_stream **streams; /* by source; NULL for those not selected */
    uint32_t source_count;
    struct sl_result harvest; /* counts that have left the graph; no sources */
    bool has_harvest;

    const struct sl_piece *piece;
    struct sl_input input;
    bool piece_is_done;
    bool trail_is_out; /* the caller has had it, so it is cleared before decoding goes on */
};

/* The worker must be released even if this fails. Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_worker_init(struct sl_worker *worker, const struct sl_job *job);
void sl_worker_release(struct sl_worker *worker);

/* For the sources that a live capture has gained. Returns as sl_worker_init does. */
enum sl_status sl_worker_add_streams(struct sl_worker *worker);

/* The piece must last until sl_worker_next returns false. Decoding starts at byte `from`. */
void sl_worker_begin(struct sl_worker *worker, const struct sl_piece *piece, size_t from);

/* The piece's next batch, or false at its end. Afterwards, check graph->out_of_memory. */
bool sl_worker_next(struct sl_worker *worker, struct sl_batch *batch);

/* Moves the counts that have left a full graph to the result; false if memory runs out. */
bool sl_worker_pool(struct sl_worker *worker, struct sl_result *result);

/* The same for all counts so far. */
bool sl_worker_hand_over(struct sl_worker *worker, struct sl_result *result);

#endif
