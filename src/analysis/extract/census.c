#include "analysis/extract/extract.h"

#include "pipeline/tally.h"
#include "util/error.h"
#include "util/map.h"

#include <stdlib.h>

static bool credit(const struct sl_capture *capture, struct sl_census *census, struct sl_map *index,
                   int32_t thread, uint64_t instructions, uint64_t atoms_lost)
{
    int32_t id = sl_process_of_thread(capture, thread);
    if (id < 0)
        return true;

    uint64_t *slot = sl_map_at(index, (uint64_t)id);
    if (slot && !*slot) {
        const struct sl_thread *leader = sl_capture_thread(capture, id);
        struct sl_traced_process process = {
            .id = id, .name = (leader ? leader : sl_capture_thread(capture, thread))->name};
        *slot = SL_APPEND(census->processes, process) ? census->processes.count : 0;
    }
    if (!slot || !*slot)
        return false;
    census->processes.items[*slot - 1].instructions += instructions;
    census->processes.items[*slot - 1].atoms_lost += atoms_lost;
    return true;
}

static int compare_processes(const void *a, const void *b)
{
    const struct sl_traced_process *x = a, *y = b;
    int order = SL_COMPARE(y->instructions + y->atoms_lost, x->instructions + x->atoms_lost);
    return order ? order : SL_COMPARE(x->id, y->id);
}

enum sl_status sl_census_take(const struct sl_job *job, struct sl_census *census)
{
    struct sl_job by_thread = *job;
    by_thread.options.split_threads = true;
    *census = (struct sl_census){0};
    SL_TRY(sl_tally(&by_thread, &census->result));

    struct sl_map index = {0};
    bool complete = true;
    SL_EACH (count, census->result.ranges)
        complete =
            complete && credit(job->capture, census, &index, count->place.thread,
                               (count->hits[0] + count->hits[1]) * count->range.instructions, 0);
    SL_EACH (miss, census->result.misses)
        complete = complete &&
                   credit(job->capture, census, &index, miss->place.thread, 0, miss->atoms_lost);
    sl_map_release(&index);
    SL_SORT(census->processes, compare_processes);
    return complete ? SL_OK : SL_ERR_MEMORY;
}

void sl_census_release(struct sl_census *census)
{
    sl_result_release(&census->result);
    free(census->processes.items);
}
