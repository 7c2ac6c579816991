/* From a capture's path to a finished decode, the same way in every command. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "command.h"
#include "pipeline/job.h"
#include "pipeline/result.h"

/* Opens a capture with the shared options, and reports its warnings or the error. */
enum cli_status cli_open(const struct cli *cli, const char *path, struct sl_capture **capture);

/* Once the output is open: starts a listing with a line that says so, if it assumes sync. */
void cli_mark_best_effort(const struct cli *cli, bool json);

/* Reports that -o names an input. */
enum cli_status cli_refuse_output(const struct cli *cli);

/* The default job, with --threads and progress. */
struct sl_job cli_job(const struct cli *cli, const struct sl_capture *capture);

/* Reports a job's error, or else sums up its losses. Fails if nothing could be decoded. */
enum cli_status cli_finish_job(const struct sl_job *job, enum sl_status status,
                               const struct sl_result *result);

#endif
