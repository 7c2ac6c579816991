/* The steps of opening a perf.data, and what the capture keeps of them. */
#include "input/perf/perf.h"

#include "input/perf/history.h"

#include <inttypes.h>
#include <stdlib.h>

bool sl_is_perf_data(struct sl_file head)
{
    return sl_file_starts_with(head, "PERFILE2") || sl_file_starts_with(head, "2ELIFREP");
}

static int compare_events(const void *a, const void *b)
{
    const struct sl_perf_event *x = a, *y = b;
    return x->time != y->time ? SL_COMPARE(x->time, y->time)
                              : SL_COMPARE(x->file_order, y->file_order);
}

static int compare_threads(const void *a, const void *b)
{
    const struct sl_thread *x = a, *y = b;
    return SL_COMPARE(x->thread, y->thread);
}

static enum sl_status list_threads(struct sl_perf_recording *recording)
{
    struct sl_capture *capture = recording->capture;
    const struct sl_perf_history *history = recording->history;

    SL_EACH (life, history->lives) {
        if (life != sl_perf_latest_life(history, life->thread))
            continue;
        const struct sl_perf_process *process = &history->processes.items[life->process];
        const struct sl_perf_life *leader = sl_perf_latest_life(history, process->id);
        const char *name = *life->name || !leader ? life->name : leader->name;
        struct sl_thread thread = {process->id, life->thread,
                                   strdup(*name || life->thread ? name : "swapper")};
        if (!thread.name || !SL_APPEND(capture->threads, thread)) {
            free(thread.name);
            return sl_fail_memory(recording->error);
        }
    }
    SL_SORT(capture->threads, compare_threads);
    return SL_OK;
}

static struct sl_perf_view view_of(const struct sl_perf_history *history,
                                   const struct sl_capture_source *source)
{
    const struct sl_perf_windows *windows = &history->windows.items[source->buffer];
    struct sl_perf_view view = {history, windows->of_fragments.items, windows->of_fragments.count,
                                .thread_field = SL_THREAD_UNTRACED};
    uint32_t options = source->config.regs[SL_REG_TRCCONFIGR];

    if (source->config.protocol == SL_PROTOCOL_ETM3 || source->config.protocol == SL_PROTOCOL_PTM) {
        options = source->config.regs[SL_REG_ETMCR];
        view.has_asid = true;
        view.has_timestamps = sl_bit(options, 28);
        view.thread_field = sl_bits(options, 15, 14) ? SL_THREAD_IN_CONTEXT_ID : SL_THREAD_UNTRACED;
        return view;
    }
    view.has_timestamps = sl_bit(options, 11);
    if (sl_bit(options, 7) || sl_bit(options, 15))
        view.thread_field = SL_THREAD_IN_VMID;
    else if (sl_bit(options, 6))
        view.thread_field = SL_THREAD_IN_CONTEXT_ID;
    return view;
}

static enum sl_status attach_choosers(struct sl_perf_recording *recording)
{
    struct sl_perf_history *history = recording->history;
    history->clock = recording->clock;
    history->clock_is_certain = recording->clock.known;
    SL_EACH (unit, recording->units)
        history->clock_is_certain &= unit->has_kernel_time;
    if (history->clock_is_certain)
        recording->capture->clock = recording->clock;

    if (!SL_RESERVE(history->views, recording->capture->sources.count))
        return sl_fail_memory(recording->error);
    SL_EACH (source, recording->capture->sources) {
        history->views.items[history->views.count++] = view_of(history, source);
        source->chooser =
            (struct sl_chooser){.choose = sl_perf_choose, .user = &SL_LAST(history->views)};
    }
    return SL_OK;
}

static enum sl_status report_doubts(struct sl_perf_recording *recording)
{
    if (recording->lost_records)
        SL_TRY(SL_PERF_WARN(recording,
                            "the kernel dropped %" PRIu64 " records, so mappings and threads "
                            "may be missing; perf record -m gives it more room",
                            recording->lost_records));
    return sl_perf_report_unused_images(recording);
}

static enum sl_status load(struct sl_perf_recording *recording)
{
    SL_TRY(sl_perf_read_container(recording));
    SL_TRY(sl_perf_finish_expanding(recording));
    if (!recording->units.count)
        return sl_fail(recording->error, SL_ERR_FORMAT, "%s: holds no trace: %s", recording->path,
                       recording->capture->incompleteness
                           ? "the file is truncated or damaged before its CoreSight metadata"
                           : "it has no CoreSight event; record with -e cs_etm//");
    SL_SORT(recording->events, compare_events);

    SL_TRY(sl_perf_read_trace_ids(recording));
    SL_TRY(sl_perf_build_buffers(recording));
    SL_TRY(sl_perf_find_binaries(recording));
    SL_TRY(sl_perf_build_kernel(recording));
    SL_TRY(sl_perf_replay(recording));
    SL_TRY(list_threads(recording));
    SL_TRY(attach_choosers(recording));
    SL_TRY(sl_perf_place_changes(recording));
    return report_doubts(recording);
}

static void release(struct sl_perf_recording *recording)
{
    SL_EACH (file, recording->listed_files)
        free(file->name);
    SL_EACH (file, recording->files)
        free(file->name);
    free(recording->sample_types.items);
    free(recording->kernel_release);
    free(recording->listed_files.items);
    free(recording->events.items);
    free(recording->chunks.items);
    free(recording->files.items);
    free(recording->units.items);
    free(recording->routes.items);
    sl_map_release(&recording->attribute_of_id);
    sl_map_release(&recording->listed_file_of_name);
    sl_map_release(&recording->file_of_name);
    sl_map_release(&recording->process_of_thread);
    sl_map_release(&recording->buffer_of_sink);
    sl_perf_expander_free(recording->expander);
}

enum sl_status sl_perf_open(struct sl_capture *capture, const char *path, struct sl_file file,
                            const struct sl_settings *settings, struct sl_error *error)
{
    struct sl_perf_recording recording = {.capture = capture,
                                          .settings = settings,
                                          .error = error,
                                          .path = path,
                                          .file = file,
                                          .history = calloc(1, sizeof(struct sl_perf_history))};
    if (!recording.history || !sl_capture_own(capture, sl_perf_history_free, recording.history))
        return sl_fail_memory(error);

    capture->kind = "perf.data";
    enum sl_status status = load(&recording);
    release(&recording);
    return status;
}
