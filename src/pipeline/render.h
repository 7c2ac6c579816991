/* Turns a capture into text on all threads, and writes it in one order whatever their number. */
#ifndef SL_PIPELINE_RENDER_H
#define SL_PIPELINE_RENDER_H

#include "pipeline/job.h"
#include "pipeline/result.h"
#include "util/text.h"

struct sl_renderer {
    void *user;

    /* A thread's own caches; NULL if memory runs out. Several threads may close theirs at once. */
    void *(*open)(void *user);
    void (*close)(void *cache);

    /* Appends the batch's text; false if memory runs out. The text must follow from the batch
     * and from what `save` keeps: batches reach a thread in any order, and some are thrown away. */
    bool (*format)(void *cache, const struct sl_batch *batch, sl_text *out);

    /* Optional, for a renderer that carries something from one batch of a source to the next.
     * `save` appends it, and `skim` updates it as `format` would, though it may be wrong at the
     * cost of time. Each returns false if memory runs out. */
    bool (*save)(void *cache, uint32_t source, sl_text *carried);
    bool (*restore)(void *cache, uint32_t source, const sl_text *carried);
    bool (*skim)(void *cache, const struct sl_batch *batch, sl_text *scratch);

    /* Takes the text in order, from one thread at a time; false stops the job with SL_ERR_IO.
     * A size of 0 says that a live buffer has no more for now. */
    bool (*write)(void *user, const char *text, size_t size);
};

/* The caller releases the result, even after an error.
 * Returns SL_OK, SL_ERR_IO, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_render(const struct sl_job *job, const struct sl_renderer *renderer,
                         struct sl_result *result);

#endif
