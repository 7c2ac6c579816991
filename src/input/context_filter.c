#include "input/context_filter.h"

#include <stdlib.h>

static int compare_keys(const void *a, const void *b)
{
    return SL_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct sl_task choose(const void *user, const struct sl_moment *moment)
{
    const struct sl_context_filter *filter = user;
    const struct sl_context *context = moment->context;
    uint64_t key = sl_context_key(context);
    bool belongs = !(context->has_context_id || context->has_vmid) ||
                   bsearch(&key, filter->keys, filter->count, sizeof key, compare_keys);
    return (struct sl_task){belongs ? filter->code : filter->others, -1, -1};
}

const struct sl_context_filter *sl_source_context_filter(const struct sl_capture_source *source)
{
    return source->chooser.choose == choose ? source->chooser.user : NULL;
}

/* A map without code, under a name that explains the gaps in it. */
static const struct sl_code *code_of_others(struct sl_capture *capture)
{
    SL_EACH (source, capture->sources)
        if (sl_source_context_filter(source))
            return sl_source_context_filter(source)->others;

    struct sl_code *code = sl_capture_add_code(capture);
    struct sl_region all = {.last = UINT64_MAX,
                            .image = sl_capture_add_image(capture, SL_OTHER_PROCESSES),
                            .spaces = SL_SPACE_ANY};
    return code && all.image && sl_code_add(code, &all) == SL_OK ? code : NULL;
}

bool sl_source_filter_contexts(struct sl_capture *capture, struct sl_capture_source *source,
                               const uint64_t *keys, size_t count)
{
    struct sl_context_filter *filter = malloc(sizeof *filter + count * sizeof *keys);
    if (!filter || !sl_capture_own(capture, free, filter))
        return false;

    filter->code = source->chooser.user;
    filter->others = code_of_others(capture);
    filter->count = count;
    for (size_t i = 0; i < count; i++)
        filter->keys[i] = keys[i];
    qsort(filter->keys, count, sizeof *keys, compare_keys);
    source->chooser = (struct sl_chooser){.choose = choose, .user = filter};
    return filter->others;
}
