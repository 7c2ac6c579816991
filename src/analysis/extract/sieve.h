/* Keeps the sync periods of one source in which a process ran, and packs them into frames. */
#ifndef SL_ANALYSIS_EXTRACT_SIEVE_H
#define SL_ANALYSIS_EXTRACT_SIEVE_H

#include "pipeline/job.h"

#include <stdio.h>

/* Consecutive periods, which all ran with one code map. */
struct sl_kept_run {
    const struct sl_code *code;
    uint64_t offset, size; /* in the scratch file */
    uint32_t source;
    bool after_loss;
};

struct sl_sieve {
    int32_t process;
    FILE *scratch;
    uint64_t written;
    SL_ARRAY(struct sl_kept_run) runs;
    bool lost_own; /* part of a period went: its code changed, or it built on another process's */
};

/* Returns SL_OK, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_sieve_source(struct sl_sieve *sieve, const struct sl_job *job, uint32_t source);

/* Frames need an ID that names a source, which an unformatted buffer's may not be. */
uint8_t sl_sieve_trace_id(const struct sl_source *source);

#endif
