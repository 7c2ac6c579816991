/* What to decode and how, for any of the ways through a capture:
 *   walk.h    pull batches or packets in order, on this thread
 *   tally.h   counts by block, on all threads
 *   render.h  text in order, formatted on all threads
 *   digest.h  sums in order, made on all threads */
#ifndef SL_PIPELINE_JOB_H
#define SL_PIPELINE_JOB_H

#include "flow/flow.h"
#include "pipeline/reader.h"
#include "pipeline/result.h"

struct sl_job {
    const struct sl_capture *capture;
    struct sl_selection selection;
    struct sl_flow_options options;
    unsigned threads;
    bool totals_only;   /* when counting, leave result->ranges empty */
    size_t graph_bytes; /* for all threads together; 0 to go by the threads and the data limit */
    size_t piece_bytes; /* 0 for the default; tests make it small to have many seams */

    /* Optional, for walks on one thread to share. A batch then stays valid while another walk goes
     * on, though its edges and the graph's generation can change. */
    struct sl_graph *graph;

    /* Optional. Gets counts a few at a time, never from two threads at once; the job's result
     * has any that are left. They can be negative, to take back others. */
    struct sl_count_taker taker;

    /* Optional, for an ordered job on one thread whose consumer counts the edges. Before each
     * harvest it adds their hits to graph->counts, and so they become ranges, without cycles. */
    void (*give_hits)(void *user, const struct sl_graph *graph);
    void *hits_user;

    /* Optional. Called now and then, never by two threads at once. */
    void (*progress)(void *user, uint64_t done, uint64_t total);
    void *progress_user;
};

static inline bool sl_job_selects(const struct sl_job *job, size_t source)
{
    return sl_selects(job->selection, source);
}

/* Reports progress, if the job asks for it. */
void sl_job_progress(const struct sl_job *job, const struct sl_reader *reader);

/* The size of piece that sources take turns in. Ordered output depends on it. */
size_t sl_job_piece_bytes(const struct sl_job *job);

/* Whether some buffer arrives as it is read. */
bool sl_job_is_live(const struct sl_job *job);

/* One thread, every source, every kind of element, and the default checks. */
struct sl_job sl_job_default(const struct sl_capture *capture);

/* A stretch of one source's execution: see struct sl_trail. Where batches are cut means nothing.
 * Edge numbers keep their meaning, and can key a cache, while graph->generation stays the same. */
struct sl_batch {
    uint32_t source;
    uint8_t trace_id;
    const struct sl_graph *graph;
    const struct sl_trail *trail;
};

#endif
