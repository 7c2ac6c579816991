#include "pipeline/job.h"

enum {
    ORDERED_PIECE = 16 << 10,  /* its text, some forty times larger, still fits a core's cache */
    COUNTING_PIECE = 32 << 10, /* leaves most of the cache to the memo */
    SHARED_PIECE = 256 << 10   /* long enough to pay for warming up and for the lock */
};

struct sl_job sl_job_default(const struct sl_capture *capture)
{
    return (struct sl_job){.capture = capture,
                           .options = {.kinds = SL_ALL_KINDS, .checks = SL_CHECK_DEFAULT},
                           .threads = 1};
}

void sl_job_progress(const struct sl_job *job, const struct sl_reader *reader)
{
    if (job->progress)
        job->progress(job->progress_user, sl_reader_done(reader), sl_reader_total(reader));
}

static bool has_one_source(const struct sl_job *job)
{
    size_t count = 0;

    for (size_t i = 0; i < job->capture->sources.count; i++)
        count += sl_job_selects(job, i);
    return count == 1;
}

/* A lone source takes no turns, so its order allows longer pieces, which need less warming up. */
size_t sl_job_piece_bytes(const struct sl_job *job)
{
    if (job->piece_bytes)
        return job->piece_bytes;
    if (job->options.ordered)
        return job->threads > 1 && has_one_source(job) ? 2 * ORDERED_PIECE : ORDERED_PIECE;
    return job->threads > 1 ? SHARED_PIECE : COUNTING_PIECE;
}

bool sl_job_is_live(const struct sl_job *job)
{
    for (size_t i = 0; i < job->capture->buffers.count; i++)
        if (job->capture->buffers.items[i].live.read)
            return true;
    return false;
}
