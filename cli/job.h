/* From a capture's path to a finished decode, the same way in every command. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "command.h"
#include "pipeline/job.h"
#include "pipeline/result.h"
#include "symbols/symbols.h"

/* Opens cli->capture with the shared options, and reports its warnings or the error. Close it even
 * after an error. */
enum cli_status cli_open(struct cli *cli, const char *path);
void cli_close(struct cli *cli);

/* Calls `run` while the first operand is open. */
enum cli_status cli_run_on_capture(struct cli *cli, enum cli_status (*run)(struct cli *cli));

/* Once the output is open: starts a listing with a line that says so, if it assumes sync. */
void cli_mark_best_effort(const struct cli *cli, bool json);

/* Reports that -o names an input. */
enum cli_status cli_refuse_output(const struct cli *cli);

/* Once the results are written: the same, if -o names a source file that they quote. */
enum cli_status cli_spare_sources(const struct cli *cli, const struct sl_symbols *symbols);

/* The default job on cli->capture, with --threads, the chosen sources and progress. */
struct sl_job cli_job(const struct cli *cli);

/* Reports a job's error, or else sums up its losses. Fails if nothing could be decoded. */
enum cli_status cli_finish_job(const struct sl_job *job, enum sl_status status,
                               const struct sl_result *result);

#endif
