/* The kernel's code has one version for a whole recording. Where it is known to have changed, there
 * is no telling which ran, so it is taken away: trace that goes there gives a gap. */
#include "input/perf/recording.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_HOLES = 1024 }; /* past this they are joined, since every one slows each lookup */

struct module {
    struct sl_hole place;
    const struct sl_perf_event *event;
};

typedef SL_ARRAY(struct sl_hole) hole_list;

/* For holes, and for modules, which begin with one. */
static int by_start(const void *left, const void *right)
{
    const struct sl_hole *a = left, *b = right;
    return SL_COMPARE(a->start, b->start);
}

static struct sl_hole place_of(const struct sl_perf_event *event)
{
    return (struct sl_hole){event->map.start, event->map.start + event->map.size};
}

/* Those that perf lists at the start have no time, and sizes that can reach into their neighbours.
 */
static bool one_replaces_other(const struct module *lower, const struct module *upper)
{
    if (lower->place.start == upper->place.start)
        return lower->event->map.file != upper->event->map.file;
    return upper->place.start < lower->place.end && (lower->event->time || upper->event->time);
}

static bool find_replaced_modules(const struct sl_perf_recording *recording, hole_list *holes)
{
    SL_ARRAY(struct module) modules = {0};
    const struct module *furthest = NULL;
    bool complete = true;

    SL_EACH (event, recording->events)
        if (event->kind == SL_PERF_KERNEL_MAP && !sl_perf_maps_kernel_itself(recording, event) &&
            event->map.start && event->map.size)
            complete = complete && SL_APPEND(modules, (struct module){place_of(event), event});
    SL_SORT(modules, by_start);
    SL_EACH (module, modules) {
        if (furthest &&
            (one_replaces_other(furthest, module) || one_replaces_other(module - 1, module)))
            complete =
                complete &&
                SL_APPEND(*holes, (struct sl_hole){module->place.start,
                                                   SL_MIN(module->place.end, furthest->place.end)});
        if (!furthest || module->place.end > furthest->place.end)
            furthest = module;
    }
    free(modules.items);
    return complete;
}

static void join_holes(hole_list *holes)
{
    SL_SORT(*holes, by_start);
    for (uint64_t reach = 0; !reach || holes->count > MOST_HOLES; reach = reach * 2 + 1) {
        size_t kept = 0;

        SL_EACH (hole, *holes) {
            struct sl_hole *last = kept ? &holes->items[kept - 1] : NULL;
            if (last && hole->start - SL_MIN(hole->start, last->end) <= reach)
                last->end = SL_MAX(last->end, hole->end);
            else
                holes->items[kept++] = *hole;
        }
        holes->count = kept;
    }
}

/* The first `stated` regions are the user's word, and stay whole. */
static enum sl_status make_holes(struct sl_perf_recording *recording, const hole_list *holes,
                                 size_t stated)
{
    struct sl_code *kernel = recording->kernel, whole = *kernel;
    const struct sl_image *image = sl_capture_add_image(recording->capture, SL_PERF_CHANGED_NAME);
    enum sl_status status = image ? SL_OK : sl_fail_memory(recording->error);

    *kernel = (struct sl_code){0};
    for (size_t i = 0; !status && i < whole.regions.count; i++)
        status = sl_image_place_around(&whole.regions.items[i], holes->items,
                                       i < stated ? 0 : holes->count, kernel, recording->error);
    sl_code_release_lists(&whole);
    SL_TRY(status);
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
    hole_list holes = {0};
    bool complete = find_replaced_modules(recording, &holes);

    SL_EACH (event, recording->events)
        if (event->kind == SL_PERF_KERNEL_PATCH && event->map.size)
            complete = complete && SL_APPEND(holes, place_of(event));
    join_holes(&holes);

    enum sl_status status = !complete     ? sl_fail_memory(recording->error)
                            : holes.count ? make_holes(recording, &holes, stated)
                                          : SL_OK;
    free(holes.items);
    return status;
}
