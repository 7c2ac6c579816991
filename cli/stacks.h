/* Follows call stacks, the same way in every command. */
#ifndef CLI_STACKS_H
#define CLI_STACKS_H

#include "analysis/stacks/call_profile.h"
#include "command.h"
#include "pipeline/job.h"

/* Applies the filters by thread and time. Without a `result` to fill, losses are not reported. */
enum cli_status cli_follow_stacks(const struct cli *cli, const struct sl_job *job,
                                  struct sl_routines *routines, struct sl_stack_observer observer,
                                  struct sl_result *result);

/* Finishes its tree, and says if a limit was reached. */
enum cli_status cli_finish_call_profile(struct sl_call_profile *profile);

/* Says which images had code without a symbol, for a result that has no counts to tell by. */
void cli_note_nameless_code(const struct sl_routines *routines);

#endif
