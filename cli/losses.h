/* The summary of losses on standard error. */
#ifndef CLI_LOSSES_H
#define CLI_LOSSES_H

#include "command.h"
#include "pipeline/job.h"
#include "pipeline/result.h"

/* Says nothing about a clean decode. Fails, saying why, if nothing could be decoded. */
enum cli_status cli_report_losses(const struct sl_job *job, const struct sl_result *result);

/* Fails, saying which, if there was no trace or no sync packet in it. */
enum cli_status cli_require_sync(const struct sl_capture *capture, uint64_t bytes, bool has_sync);

#endif
