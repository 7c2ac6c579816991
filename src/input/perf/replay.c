/* Plays the recording's events in order, to build the history of history.h. */
#include "input/perf/history.h"

#include <stdlib.h>

enum { MAX_REGIONS_IN_ALL = 1 << 20 };

/* What replaying needs to know of a process beyond its history. */
struct progress {
    struct sl_code *code;
    bool is_shared;         /* another process or epoch owns `code`, so it must not change */
    size_t old_count;       /* the first so many regions are from before the latest exec */
    size_t forgotten_count; /* and these, from before the one before, are not copied on */
};

struct replay {
    struct sl_perf_recording *recording;
    struct sl_perf_history *history;
    SL_ARRAY(struct progress) progress; /* by process */
    struct sl_map process_of_id;
    size_t stated_count; /* the regions that every map starts with */
    size_t region_count;
    uint32_t rank;
};

static enum sl_status add_process(struct replay *replay, int32_t id, struct progress progress,
                                  uint32_t *index)
{
    struct sl_perf_history *history = replay->history;
    *index = (uint32_t)history->processes.count;
    progress.is_shared = true;
    if (!SL_APPEND(history->processes, (struct sl_perf_process){.id = id}) ||
        !SL_APPEND(SL_LAST(history->processes).epochs,
                   (struct sl_perf_epoch){0, progress.code ? progress.code : history->kernel}) ||
        !SL_APPEND(replay->progress, progress) ||
        !sl_map_put(&replay->process_of_id, sl_perf_key(id), *index))
        return sl_fail_memory(replay->recording->error);
    return SL_OK;
}

static enum sl_status find_process(struct replay *replay, int32_t id, uint32_t *index)
{
    const uint64_t *known = sl_map_find(&replay->process_of_id, sl_perf_key(id));
    if (!known)
        return add_process(replay, id, (struct progress){0}, index);
    *index = (uint32_t)*known;
    return SL_OK;
}

/* Makes the thread's latest life one in that process. */
static enum sl_status join(struct replay *replay, int32_t thread, uint32_t process)
{
    struct sl_perf_history *history = replay->history;
    const struct sl_perf_life *last = sl_perf_latest_life(replay->history, thread);
    if (last && last->process == process)
        return SL_OK;

    struct sl_perf_life life = {.rank = replay->rank, .process = process, .thread = thread};
    life.earlier = last ? (uint32_t)(last - history->lives.items) + 1 : 0;
    if (!SL_APPEND(history->lives, life) ||
        !sl_map_put(&history->latest_life, sl_perf_key(thread), history->lives.count - 1))
        return sl_fail_memory(replay->recording->error);
    return SL_OK;
}

static enum sl_status meet(struct replay *replay, int32_t process, int32_t thread, uint32_t *index)
{
    SL_TRY(find_process(replay, process, index));
    return join(replay, thread, *index);
}

static enum sl_status play_fork(struct replay *replay, const struct sl_perf_event *event)
{
    uint32_t process;
    if (event->kind == SL_PERF_FORK && event->process != event->parent.process) {
        SL_TRY(find_process(replay, event->parent.process, &process));
        SL_TRY(add_process(replay, event->process, replay->progress.items[process], &process));
    }
    SL_TRY(meet(replay, event->process, event->thread, &process));

    const struct sl_perf_life *parent = sl_perf_latest_life(replay->history, event->parent.thread);
    struct sl_perf_life *child = sl_perf_latest_life(replay->history, event->thread);
    if (parent && child && parent != child && (event->kind == SL_PERF_FORK || !*child->name))
        memcpy(child->name, parent->name, sizeof child->name);
    return SL_OK;
}

static bool overlaps(const struct sl_region *region, const struct sl_region *other)
{
    return region->first <= other->last && other->first <= region->last;
}

static bool same_contents(const struct sl_region *region, const struct sl_region *other)
{
    return region->image == other->image &&
           region->first - region->file_offset == other->first - other->file_offset;
}

static enum sl_status count_regions(struct replay *replay, size_t count)
{
    replay->region_count += count;
    if (replay->region_count > MAX_REGIONS_IN_ALL)
        return sl_fail(replay->recording->error, SL_ERR_LIMIT,
                       "%s: more than %d mappings, counted over all processes and changes",
                       replay->recording->path, MAX_REGIONS_IN_ALL);
    return SL_OK;
}

/* Gives the process a map of its own, with room for `added`. */
static enum sl_status copy_code(struct replay *replay, struct progress *progress,
                                const struct sl_region *added)
{
    const struct sl_code *from = progress->code;
    const struct sl_hole hole = {added->first, added->last + 1};
    size_t old_count = 0;
    SL_TRY(sl_perf_new_code(replay->recording, &progress->code));

    size_t first = SL_MAX(replay->stated_count, progress->forgotten_count);
    for (size_t i = first; from && i < from->regions.count; i++) {
        const struct sl_region *region = &from->regions.items[i];
        bool is_old = i < progress->old_count;

        if (!is_old || !overlaps(region, added)) /* a file from before an exec goes whole */
            SL_TRY(
                sl_image_place_around(region, &hole, 1, progress->code, replay->recording->error));
        if (is_old)
            old_count = progress->code->regions.count;
    }
    *progress = (struct progress){.code = progress->code, .old_count = old_count};
    return count_regions(replay, progress->code->regions.count - replay->stated_count);
}

enum fit { FIT_FREE, FIT_PRESENT, FIT_COLLIDES };

static enum fit fit_of(const struct replay *replay, const struct progress *progress,
                       const struct sl_region *added)
{
    const struct sl_code *code = progress->code;
    enum fit fit = FIT_FREE;

    for (size_t i = replay->stated_count; code && i < code->regions.count; i++) {
        const struct sl_region *region = &code->regions.items[i];
        if (!overlaps(region, added))
            continue;
        if (!same_contents(region, added))
            return FIT_COLLIDES;
        if (region->first <= added->first && region->last >= added->last &&
            i >= SL_MAX(progress->old_count, progress->forgotten_count))
            fit = FIT_PRESENT;
    }
    return fit;
}

static enum sl_status play_mapping(struct replay *replay, const struct sl_perf_event *event,
                                   uint32_t index)
{
    struct sl_perf_process *process = &replay->history->processes.items[index];
    struct progress *progress = &replay->progress.items[index];
    const struct sl_image *image = replay->recording->files.items[event->map.file].image;
    bool is_file = sl_names_file(image->name);

    /* Anonymous memory has no offsets, so any two pieces of it agree. */
    struct sl_region added = {.first = event->map.start,
                              .last = event->map.start + event->map.size - 1,
                              .image = image,
                              .file_offset = is_file ? event->map.offset : event->map.start};
    enum fit fit = event->map.size ? fit_of(replay, progress, &added) : FIT_PRESENT;
    if (fit == FIT_PRESENT)
        return SL_OK;

    if (fit == FIT_COLLIDES || progress->is_shared)
        SL_TRY(copy_code(replay, progress, &added));
    if (fit == FIT_COLLIDES && replay->rank >= replay->recording->first_traced_rank) {
        if (!SL_APPEND(process->epochs, (struct sl_perf_epoch){replay->rank, progress->code}) ||
            !SL_APPEND(replay->history->changes, replay->rank))
            return sl_fail_memory(replay->recording->error);
    }
    SL_LAST(process->epochs).code = progress->code;
    SL_TRY(count_regions(replay, 1));
    return sl_image_place_part(image, added.file_offset, event->map.size, added.first, SL_SPACE_ANY,
                               progress->code, replay->recording->error);
}

static enum sl_status play(struct replay *replay, const struct sl_perf_event *event)
{
    if (event->process < 0 || event->thread < 0 || event->kind == SL_PERF_KERNEL_MAP ||
        event->kind == SL_PERF_KERNEL_PATCH || event->kind == SL_PERF_TRACE_ID)
        return SL_OK;
    if (event->kind == SL_PERF_FORK || event->kind == SL_PERF_THREAD_FOUND)
        return play_fork(replay, event);

    uint32_t process;
    SL_TRY(meet(replay, event->process, event->thread, &process));
    if (event->kind == SL_PERF_MAP)
        return play_mapping(replay, event, process);

    struct progress *progress = &replay->progress.items[process];
    if (event->kind == SL_PERF_EXEC && progress->code) {
        progress->forgotten_count = progress->old_count;
        progress->old_count = progress->code->regions.count;
    }
    if (event->kind == SL_PERF_EXEC || event->kind == SL_PERF_NAME)
        memcpy(sl_perf_latest_life(replay->history, event->thread)->name, event->name,
               sizeof event->name);
    return SL_OK;
}

static enum sl_status meet_remaining_threads(struct replay *replay)
{
    const struct sl_map *seen = &replay->recording->process_of_thread;
    for (size_t i = 0; i < seen->capacity; i++) {
        uint32_t process;
        int32_t thread = (int32_t)seen->slots[i].key;
        if (seen->slots[i].key != SL_MAP_NO_KEY && !sl_perf_latest_life(replay->history, thread))
            SL_TRY(meet(replay, (int32_t)seen->slots[i].value, thread, &process));
    }
    return SL_OK;
}

static enum sl_status play_all(struct replay *replay)
{
    struct sl_perf_recording *recording = replay->recording;
    if (!SL_RESERVE(replay->history->times, recording->events.count))
        return sl_fail_memory(recording->error);

    SL_EACH (event, recording->events) {
        replay->rank = (uint32_t)replay->history->times.count;
        replay->history->times.items[replay->history->times.count++] = event->time;
        if (!replay->history->first_time)
            replay->history->first_time = event->time;
        SL_TRY(play(replay, event));
    }
    return meet_remaining_threads(replay);
}

/* A map without code, under a name that explains the gaps in it. */
static enum sl_status add_undecided_code(struct sl_perf_recording *recording)
{
    struct sl_code *code = sl_capture_add_code(recording->capture);
    const struct sl_image *image = sl_capture_add_image(recording->capture, SL_PERF_UNDECIDED_NAME);
    if (!code || !image)
        return sl_fail_memory(recording->error);

    recording->history->undecided = code;
    return sl_image_place_absent(image, 0, UINT64_MAX, 0, SL_SPACE_ANY, code, recording->error);
}

enum sl_status sl_perf_replay(struct sl_perf_recording *recording)
{
    struct sl_code *nothing;
    SL_TRY(sl_perf_new_code(recording, &nothing));
    nothing->fallback = NULL;
    recording->history->nothing = nothing;
    recording->history->kernel = recording->kernel;

    struct replay replay = {.recording = recording,
                            .history = recording->history,
                            .stated_count = nothing->regions.count};
    enum sl_status status = play_all(&replay);
    if (!status && recording->history->changes.count)
        status = add_undecided_code(recording);
    free(replay.progress.items);
    sl_map_release(&replay.process_of_id);
    return status;
}
