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

/* What a consumer needs on the one thread. */
struct workspace {
    void *cache, *digest;
    sl_text text;
};

/* `batch` is NULL while a live buffer is idle. */
static enum sl_status render_batch(const struct sl_renderer *renderer, struct workspace *space,
                                   const struct sl_batch *batch, bool is_live)
{
    if (batch && !renderer->format(space->cache, batch, &space->text))
        return SL_ERR_MEMORY;
    if (space->text.count >= SL_WRITE_BYTES || is_live)
        SL_TRY(sl_write_text(renderer, &space->text));
    return !is_live || renderer->write(renderer->user, "", 0) ? SL_OK : SL_ERR_IO;
}

static enum sl_status digest_batch(const struct sl_digester *digester, void *digest,
                                   const struct sl_batch *batch)
{
    return digester->add(digester->user, digest, batch) ? sl_deliver_digest(digester, digest)
                                                        : SL_ERR_MEMORY;
}

static enum sl_status consume_walk(const struct sl_job *job, struct sl_walk *walk,
                                   struct sl_consumer consumer, struct workspace *space)
{
    bool is_live = sl_job_is_live(job);
    struct sl_batch batch;
    enum sl_status status;

    if ((consumer.renderer && !(space->cache = consumer.renderer->open(consumer.renderer->user))) ||
        (consumer.digester && !(space->digest = calloc(1, consumer.digester->size))))
        return SL_ERR_MEMORY;
    while ((status = sl_walk_next(walk, &batch)) == SL_OK || status == SL_NEED_INPUT) {
        if (consumer.renderer)
            SL_TRY(
                render_batch(consumer.renderer, space, status == SL_OK ? &batch : NULL, is_live));
        if (consumer.digester && status == SL_OK)
            SL_TRY(digest_batch(consumer.digester, space->digest, &batch));
    }
    if (status != SL_END)
        return status;
    return consumer.renderer ? sl_write_text(consumer.renderer, &space->text) : SL_OK;
}

static enum sl_status run_alone(const struct sl_job *job, struct sl_consumer consumer,
                                struct sl_result *result)
{
    struct sl_walk *walk;
    struct workspace space = {0};

    SL_TRY(sl_walk_new(job, &walk));

    enum sl_status status = consume_walk(job, walk, consumer, &space);
    if (status == SL_OK)
        status = sl_walk_take_result(walk, result);
    if (space.cache)
        consumer.renderer->close(space.cache);
    sl_free_digest(consumer.digester, space.digest);
    free(space.text.items);
    sl_walk_free(walk);
    return status;
}

/* Sets the threads that are worth having, and their memory. */
static void share_out(struct sl_job *job)
{
    uint64_t pieces = sl_selected_bytes(job->capture, job->selection) / sl_job_piece_bytes(job);

    job->threads =
        (unsigned)SL_MIN(pieces / PIECES_PER_THREAD, SL_MIN(job->threads, SL_MAX_THREADS));
    if (!job->graph_bytes) {
        job->graph_bytes = bytes_for_graphs(job->threads);
        job->threads = (unsigned)SL_MIN(job->threads, job->graph_bytes / SMALL_GRAPH_BYTES);
    }
}

enum sl_status sl_spread(const struct sl_job *job, struct sl_consumer consumer,
                         struct sl_result *result)
{
    struct sl_job own = *job;

    *result = (struct sl_result){0};
    own.options.ordered = consumer.renderer || consumer.digester;
    if (own.threads <= 1 || sl_job_is_live(job))
        return run_alone(&own, consumer, result);
    share_out(&own);
    return own.threads > 1 ? sl_relay(&own, consumer, result) : run_alone(&own, consumer, result);
}
