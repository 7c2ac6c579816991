#include "input/perf/history.h"

#include <stdlib.h>

/* How many events happened at or before `time`, among ranks [low, high). */
static uint32_t rank_at(const struct sl_perf_history *history, uint32_t low, uint32_t high,
                        uint64_t time)
{
    size_t at = low;

    SL_BISECT(at, high, history->times.items[at] <= time);
    return (uint32_t)at;
}

/* A timestamp counts only if it falls within the burst, which also proves an uncertain clock.
 * Without one, a burst with a good clock has just begun; any other has no date. */
static bool date(const struct sl_perf_view *view, const struct sl_perf_window *window,
                 uint64_t timestamp, uint32_t *rank)
{
    const struct sl_perf_history *history = view->history;
    if (!view->has_timestamps || window->first >= history->times.count)
        return false;

    uint64_t time = sl_clock_nanoseconds(&history->clock, timestamp);
    uint64_t begin = SL_MAX(history->times.items[window->first], history->first_time);
    uint64_t end = history->times.items[SL_MIN(window->last, history->times.count - 1)];
    if (timestamp && time >= begin && time <= end)
        *rank =
            rank_at(history, window->first, window->last, time) - (window->first < window->last);
    else if (history->clock_is_certain && end && (!timestamp || time < begin))
        *rank = window->first;
    else
        return false;
    return true;
}

/* The index of the last epoch that began at or before `rank`. */
static size_t epoch_at(const struct sl_perf_process *process, uint32_t rank)
{
    size_t at = 1;

    SL_BISECT(at, process->epochs.count, process->epochs.items[at].rank <= rank);
    return at - 1;
}

struct sl_perf_versions sl_perf_versions_in(const struct sl_perf_process *process,
                                            const struct sl_perf_window *window)
{
    size_t end = epoch_at(process, window->last) + 1;
    size_t count = end - epoch_at(process, window->first);
    uint32_t kept = (uint32_t)SL_MIN(count, SL_PERF_MAX_VERSIONS);

    return (struct sl_perf_versions){process->epochs.items + end - kept, kept, kept < count};
}

bool sl_perf_code_changes_in(const struct sl_perf_history *history,
                             const struct sl_perf_window *window)
{
    size_t at = 0;

    SL_BISECT(at, history->changes.count, history->changes.items[at] <= window->first);
    return at < history->changes.count && history->changes.items[at] <= window->last;
}

static const struct sl_code *undated_code(const struct sl_perf_view *view,
                                          const struct sl_perf_window *window,
                                          const struct sl_perf_process *process, uint64_t turn)
{
    struct sl_perf_versions versions = sl_perf_versions_in(process, window);
    const uint64_t *verdict = sl_map_find(&view->verdicts, turn);
    uint32_t version = versions.count - 1;

    if (view->is_trial)
        version = view->tried_version;
    else if (verdict && *verdict >> 32 == window->last)
        version = (uint32_t)*verdict;
    if (version == SL_PERF_UNDECIDED)
        return view->history->undecided;
    return versions.epochs[SL_MIN(version, versions.count - 1)].code;
}

struct sl_perf_life *sl_perf_latest_life(const struct sl_perf_history *history, int32_t thread)
{
    const uint64_t *index = sl_map_find(&history->latest_life, sl_perf_key(thread));
    return index ? &history->lives.items[*index] : NULL;
}

const struct sl_perf_process *sl_perf_process_of(const struct sl_perf_history *history,
                                                 int32_t thread, uint32_t rank)
{
    const struct sl_perf_life *life = sl_perf_latest_life(history, thread);
    while (life && life->rank > rank && life->earlier)
        life = &history->lives.items[life->earlier - 1];
    return life ? &history->processes.items[life->process] : NULL;
}

static int32_t thread_of(const struct sl_perf_view *view, const struct sl_context *context,
                         const struct sl_perf_window *window)
{
    bool in_vmid = view->thread_field == SL_THREAD_IN_VMID;
    if (!context || view->thread_field == SL_THREAD_UNTRACED)
        return window->thread;

    /* A burst's record names whoever ran when it ended, which says nothing of how it begins. */
    if (!(in_vmid ? context->has_vmid : context->has_context_id))
        return context->has_security || window->only_thread ? window->thread : -1;

    uint32_t id = in_vmid ? context->vmid : context->context_id;
    if (view->has_asid && !sl_perf_latest_life(view->history, (int32_t)id) &&
        sl_perf_latest_life(view->history, (int32_t)(id >> 8)))
        id >>= 8;

    /* The idle thread never runs user code: such a kernel does not write the register at all. */
    bool is_unset = !id && context->has_exception_level && !context->exception_level;
    bool is_stranger =
        window->only_thread && (!id || !sl_perf_latest_life(view->history, (int32_t)id));
    return is_unset || is_stranger ? window->thread : (int32_t)id;
}

struct sl_task sl_perf_choose(const void *user, const struct sl_moment *moment)
{
    const struct sl_perf_view *view = user;
    const struct sl_perf_history *history = view->history;
    const struct sl_context *context = moment->context;
    if (moment->fragment >= view->window_count)
        return (struct sl_task){history->kernel, -1, -1};

    const struct sl_perf_window *window = &view->windows[moment->fragment];
    int32_t thread = thread_of(view, context, window);
    const struct sl_perf_life *life = sl_perf_latest_life(history, thread);
    if (!life)
        return (struct sl_task){history->kernel, thread ? -1 : 0, thread};

    const struct sl_perf_process *process = &history->processes.items[life->process];
    const struct sl_code *code = process->epochs.items->code;
    if (life->earlier || process->epochs.count > 1) {
        uint32_t rank = window->last;
        bool is_dated = date(view, window, moment->timestamp, &rank);
        process = sl_perf_process_of(history, thread, rank);
        code = is_dated ? process->epochs.items[epoch_at(process, rank)].code
                        : undated_code(view, window, process, moment->turn);
    }

    /* With the host's kernel at EL2, EL1 is a guest's. */
    if (view->thread_field == SL_THREAD_IN_VMID && context && context->has_exception_level &&
        context->exception_level == 1)
        code = history->nothing;
    return (struct sl_task){code, process->id, thread};
}

void sl_perf_history_free(void *resource)
{
    struct sl_perf_history *history = resource;
    SL_EACH (process, history->processes)
        free(process->epochs.items);
    SL_EACH (windows, history->windows)
        free(windows->of_fragments.items);
    SL_EACH (view, history->views)
        sl_map_release(&view->verdicts);
    free(history->changes.items);
    free(history->processes.items);
    free(history->lives.items);
    free(history->times.items);
    free(history->windows.items);
    free(history->views.items);
    sl_map_release(&history->latest_life);
    free(history);
}
