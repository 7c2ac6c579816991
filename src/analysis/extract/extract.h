/* Cuts one process out of a recording of many, as a capture that a snapshot can hold. */
#ifndef SL_ANALYSIS_EXTRACT_EXTRACT_H
#define SL_ANALYSIS_EXTRACT_EXTRACT_H

#include "pipeline/job.h"
#include "pipeline/result.h"

struct sl_traced_process {
    int32_t id;
    const char *name; /* may be empty */
    uint64_t instructions, atoms_lost;
};

struct sl_census {
    struct sl_result result;
    SL_ARRAY(struct sl_traced_process) processes; /* the busiest first */
};

/* Finds which processes have trace. Release the census whatever the result. */
enum sl_status sl_census_take(const struct sl_job *job, struct sl_census *census);
void sl_census_release(struct sl_census *census);

/* The new capture has the process's trace and no other's, and the files that it ran in. It must be
 * closed before the job's capture is. */
enum sl_status sl_extract_process(const struct sl_job *job, const struct sl_census *census,
                                  int32_t process, struct sl_capture **extract,
                                  struct sl_error *error);

/* The process that a thread belongs to, or -1. */
static inline int32_t sl_process_of_thread(const struct sl_capture *capture, int32_t thread)
{
    const struct sl_thread *known = sl_capture_thread(capture, thread);
    return known ? known->process : -1;
}

#endif
