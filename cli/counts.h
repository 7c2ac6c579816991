/* From any number of captures and saved files to one set of counts. */
#ifndef CLI_COUNTS_H
#define CLI_COUNTS_H

#include "analysis/counts.h"
#include "command.h"
#include "pipeline/job.h"

enum cli_counting {
    CLI_DIRECT_JUMPS = 1,
    CLI_ALL_JUMPS = 3,
    CLI_SPLIT_THREADS = 4,
    CLI_SAVING = 8,       /* the output holds all of the saved counts, so it may replace them */
    CLI_THREAD_SUMS = 16, /* of split threads, only the totals are needed */
    CLI_VISITOR_DECODES = 32,
    CLI_NO_COUNTS = 64 | CLI_VISITOR_DECODES
};

/* Adds up the operands, and settles. Free the counts even after an error. */
enum cli_status cli_count(struct cli *cli, unsigned counting, struct sl_counts **counts);

/* Sees each capture, as cli->capture, before it is closed. Unless the visitor decodes it, it has
 * been counted. */
struct cli_visitor {
    enum cli_status (*visit)(void *user, const struct sl_job *job);
    void *user;
};

/* For a visitor that has run the job: adds the rest of its counts, and reports its losses.
 * CLI_FOUND_FAULT if nothing could be decoded. */
enum cli_status cli_add_result(const struct cli *cli, const struct sl_job *job,
                               enum sl_status status, struct sl_result *result);

/* Like cli_count, into counts that exist. With a visitor, saved counts are refused. */
enum cli_status cli_count_into(struct cli *cli, unsigned counting, struct sl_counts *counts,
                               const struct cli_visitor *visitor);

/* Writes the counts to the output as a saved file. */
enum cli_status cli_save_counts(const struct cli *cli, const struct sl_counts *counts);

/* Fails if the caller, or a lookup of symbols so far, ran out of memory. */
enum cli_status cli_check_memory(const struct sl_counts *counts, bool had_enough);

#endif
