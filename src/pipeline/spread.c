#include "pipeline/spread.h"

#include "pipeline/leg.h"
#include "pipeline/relay.h"
#include "pipeline/walk.h"
#include "util/error.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    PIECES_PER_THREAD = 8, /* with fewer, filling another thread's graph costs what it saves */
    SMALL_GRAPH_BYTES = 16 << 20,
    GRAPH_BYTES_PER_THREAD = 64 << 20
};

/* A table briefly takes three times its size as it doubles, hence a third of the limit. */
static size_t bytes_for_graphs(unsigned threads)
{
    uint64_t bytes = (uint64_t)threads * GRAPH_BYTES_PER_THREAD;
    struct rlimit limit;

    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        bytes = SL_MIN(bytes, limit.rlim_cur / 3);
    return (size_t)bytes;
}

static enum sl_status render_walk(const struct sl_job *job, struct sl_walk *walk,
                                  const struct sl_renderer *renderer, void *cache, sl_text *text)
{
    bool is_live = sl_job_is_live(job);
    struct sl_batch batch;
    enum sl_status status;

    while ((status = sl_walk_next(walk, &batch)) == SL_OK || status == SL_NEED_INPUT) {
        if (!renderer)
            continue;
        if (status == SL_OK && !renderer->format(cache, &batch, text))
            return SL_ERR_MEMORY;
        if (text->count >= SL_WRITE_BYTES || is_live)
            SL_TRY(sl_write_text(renderer, text));
        if (is_live && !renderer->write(renderer->user, "", 0))
            return SL_ERR_IO;
    }
    if (status != SL_END)
        return status;
    return renderer ? sl_write_text(renderer, text) : SL_OK;
}

static enum sl_status run_alone(const struct sl_job *job, const struct sl_renderer *renderer,
                                struct sl_result *result)
{
    struct sl_walk *walk;
    sl_text text = {0};

    SL_TRY(sl_walk_new(job, &walk));

    void *cache = renderer ? renderer->open(renderer->user) : NULL;
    enum sl_status status =
        renderer && !cache ? SL_ERR_MEMORY : render_walk(job, walk, renderer, cache, &text);
    if (status == SL_OK)
        status = sl_walk_take_result(walk, result);
    if (cache)
        renderer->close(cache);
    free(text.items);
    sl_walk_free(walk);
    return status;
}

enum sl_status sl_spread(const struct sl_job *job, const struct sl_renderer *renderer,
                         struct sl_result *result)
{
    *result = (struct sl_result){0};
    if (job->threads <= 1 || sl_job_is_live(job))
        return run_alone(job, renderer, result);

    struct sl_job shared = *job;
    uint64_t pieces = sl_selected_bytes(job->capture, job->selection) / sl_job_piece_bytes(job);

    shared.threads =
        (unsigned)SL_MIN(pieces / PIECES_PER_THREAD, SL_MIN(job->threads, SL_MAX_THREADS));
    if (!shared.graph_bytes) {
        shared.graph_bytes = bytes_for_graphs(shared.threads);
        shared.threads = (unsigned)SL_MIN(shared.threads, shared.graph_bytes / SMALL_GRAPH_BYTES);
    }
    return shared.threads > 1 ? sl_relay(&shared, renderer, result)
                              : run_alone(job, renderer, result);
}
