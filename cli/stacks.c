#include "stacks.h"

#include "binaries.h"
#include "filters.h"
#include "job.h"
#include "message.h"
#include "output/number.h"
#include "output/stacks.h"

enum cli_status cli_follow_stacks(const struct cli *cli, const struct sl_job *job,
                                  struct sl_routines *routines, struct sl_stack_observer observer,
                                  struct sl_result *result)
{
    struct sl_result unwanted = {0};
    struct sl_filter filter;
    enum cli_status outcome = cli_filter_for(cli, &filter);
    if (outcome != CLI_DONE)
        return outcome;

    enum sl_status status =
        sl_follow_stacks(job, &filter, routines, observer, false, result ? result : &unwanted);
    sl_result_release(&unwanted);
    cli_clear_progress();
    return result ? cli_finish_job(job, status, result) : cli_check(status, NULL);
}

enum cli_status cli_finish_call_profile(struct sl_call_profile *profile)
{
    if (!sl_call_tree_finish(&profile->tree))
        return cli_check(SL_ERR_MEMORY, NULL);
    if (profile->tree.is_abridged)
        cli_note("stacks past %s frames, or past the first %s, are cut short at [deeper calls] or "
                 "[other stacks]",
                 sl_grouped(SL_MAX_DEPTH).text, sl_grouped(SL_MAX_STACKS).text);
    return CLI_DONE;
}

void cli_note_nameless_code(const struct sl_routines *routines)
{
    size_t lacking = 0;

    SL_EACH (routine, routines->list)
        if (routine->kind == SL_ROUTINE_NAMELESS)
            cli_note_binary(routine->binary, &lacking);
    cli_end_notes_on_binaries(lacking);
}
