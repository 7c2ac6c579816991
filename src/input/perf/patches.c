/* The kernel's code has one version for a whole recording. Where it is known to have changed, there
 * is no telling which ran, so it is taken away: trace that goes there gives a gap. */
#include "input/perf/recording.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_HOLES = 1024 }; /* past this they are joined, since every one slows each lookup */

struct span {
    uint64_t start, end;
    const struct sl_perf_event *event;
};

typedef SL_ARRAY(struct span) span_list;

static int by_start(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return SL_COMPARE(a->start, b->start);
}

static bool add_span(span_list *spans, const struct sl_perf_event *event)
{
    return !event->map.size ||
           SL_APPEND(*spans,
                     (struct span){event->map.start, event->map.start + event->map.size, event});
}

/* Those that perf lists at the start have no time, and sizes that can reach into their neighbours.
 */
static bool one_replaces_other(const struct span *lower, const struct span *upper)
{
    if (lower->start == upper->start)
        return lower->event->map.file != upper->event->map.file;
    return upper->start < lower->end && (lower->event->time || upper->event->time);
}

static bool find_replaced_modules(const struct sl_perf_recording *recording, span_list *holes)
{
    span_list modules = {0};
    const struct span *furthest = NULL;
    bool complete = true;

    SL_EACH (event, recording->events)
        if (event->kind == SL_PERF_KERNEL_MAP && !sl_perf_maps_kernel_itself(recording, event))
            complete = complete && (!event->map.start || add_span(&modules, event));
    SL_SORT(modules, by_start);
    SL_EACH (module, modules) {
        if (furthest &&
            (one_replaces_other(furthest, module) || one_replaces_other(module - 1, module)))
            complete = complete &&
                       SL_APPEND(*holes, (struct span){.start = module->start,
                                                       .end = SL_MIN(module->end, furthest->end)});
        if (!furthest || module->end > furthest->end)
            furthest = module;
    }
    free(modules.items);
    return complete;
}

static void join_holes(span_list *holes)
{
    SL_SORT(*holes, by_start);
    for (uint64_t reach = 0; !reach || holes->count > MOST_HOLES; reach = reach * 2 + 1) {
        size_t kept = 0;

        SL_EACH (hole, *holes) {
            struct span *last = kept ? &holes->items[kept - 1] : NULL;
            if (last && hole->start - SL_MIN(hole->start, last->end) <= reach)
                last->end = SL_MAX(last->end, hole->end);
            else
                holes->items[kept++] = *hole;
        }
        holes->count = kept;
    }
}

static enum sl_status keep_part(struct sl_code *code, struct sl_region region, uint64_t first,
                                uint64_t last)
{
    region.bytes = region.bytes ? region.bytes + (first - region.first) : NULL;
    region.file_offset += first - region.first;
    region.first = first;
    region.last = last;
    return sl_code_add(code, &region);
}

static enum sl_status keep_between(struct sl_code *code, const struct sl_region *region,
                                   const span_list *holes)
{
    uint64_t at = region->first;

    SL_EACH (hole, *holes) {
        if (hole->end <= at || hole->start > region->last)
            continue;
        if (hole->start > at)
            SL_TRY(keep_part(code, *region, at, hole->start - 1));
        at = hole->end;
    }
    return at <= region->last ? keep_part(code, *region, at, region->last) : SL_OK;
}

/* The first `stated` regions are the user's word, and stay whole. */
static enum sl_status make_holes(struct sl_perf_recording *recording, const span_list *holes,
                                 size_t stated)
{
    struct sl_code *kernel = recording->kernel, whole = *kernel;
    const struct sl_image *image = sl_capture_add_image(recording->capture, SL_PERF_CHANGED_NAME);
    enum sl_status status = image ? SL_OK : SL_ERR_MEMORY;

    *kernel = (struct sl_code){0};
    for (size_t i = 0; !status && i < whole.regions.count; i++)
        status =
            keep_between(kernel, &whole.regions.items[i], i < stated ? &(span_list){0} : holes);
    sl_code_release_lists(&whole);
    if (status)
        return sl_fail(recording->error, status, "%s: the kernel's code: %s", recording->path,
                       sl_status_text(status));
    SL_EACH (hole, *holes)
        SL_TRY(sl_image_place_absent(image, hole->start, hole->end - hole->start, hole->start,
                                     SL_SPACE_ANY, kernel, recording->error));
    return SL_PERF_WARN(
        recording,
        "the kernel patched its code or replaced a module while recording, as at 0x%" PRIx64
        "; trace in such places is left as gaps",
        holes->items->start);
}

enum sl_status sl_perf_remove_changed_code(struct sl_perf_recording *recording, size_t stated)
{
    span_list holes = {0};
    bool complete = find_replaced_modules(recording, &holes);

    SL_EACH (event, recording->events)
        if (event->kind == SL_PERF_KERNEL_PATCH)
            complete = complete && add_span(&holes, event);
    join_holes(&holes);

    enum sl_status status = !complete     ? sl_fail_memory(recording->error)
                            : holes.count ? make_holes(recording, &holes, stated)
                                          : SL_OK;
    free(holes.items);
    return status;
}
