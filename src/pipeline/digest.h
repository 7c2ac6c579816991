/* Reduces each piece of a capture to a digest, on all threads, and takes the digests in order. It
 * suits sums that need to know what came before them. */
#ifndef SL_PIPELINE_DIGEST_H
#define SL_PIPELINE_DIGEST_H

#include "pipeline/job.h"

/* Its functions return false if memory runs out. */
struct sl_digester {
    void *user;
    size_t size; /* of a digest; a zeroed one is empty */

    /* Gets consecutive batches of one source, on any thread. Some digests are thrown away. */
    bool (*add)(const void *user, void *digest, const struct sl_batch *batch);

    /* Takes the others in order, from one thread at a time. */
    bool (*take)(void *user, const void *digest);

    /* Leaves the digest empty. */
    void (*release)(void *digest);
};

/* The caller releases the result, even after an error.
 * Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_digest(const struct sl_job *job, const struct sl_digester *digester,
                         struct sl_result *result);

#endif
