/* A row for each change of a call stack. sl_follow_stacks is the same view without the rows, which
 * gives it the listings' filters and order. */
#include "output/listing/site.h"
#include "output/listing/view.h"
#include "output/stacks.h"

enum { DEEPEST_INDENT = 60, INDENT = 2, FIXED_ROOM = 320 };

static const char *const change_names[] = {
#define X(id, name) name,
    SL_STACK_CHANGES(X)
#undef X
};

static char *put_text(char *out, const struct sl_stack *stack, enum sl_stack_change change,
                      const char *name)
{
    size_t depth = stack->frames.count - 1;

    memset(out, ' ', INDENT * SL_MIN(depth, DEEPEST_INDENT));
    out += INDENT * SL_MIN(depth, DEEPEST_INDENT);
    if (depth > DEEPEST_INDENT)
        out = sl_put(sl_put_decimal(sl_put(out, "["), depth), "] ");
    out = sl_put_name(out, name, SL_LIST_TEXT);
    switch (change) {
    case SL_STACK_TAIL_CALL: return sl_put(out, "  (tail call)\n");
    case SL_STACK_FOUND: return sl_put(out, stack->is_whole ? "\n" : "  (callers unknown)\n");
    case SL_STACK_REVEALED: return sl_put(out, "  (returned to; callers unknown)\n");
    case SL_STACK_UNWIND: return sl_put(out, "  (left without returning)\n");
    default: return sl_put(out, "\n");
    }
}

static char *put_csv(char *out, const struct sl_stack *stack, enum sl_stack_change change,
                     const char *name, const char *image)
{
    out = sl_put(sl_put(out, change_names[change]), ",");
    out = sl_put(sl_put_decimal(out, stack->frames.count - 1), ",");
    out = sl_put(sl_put_name(out, name, SL_LIST_CSV), ",");
    out = sl_put(sl_put_name(out, image, SL_LIST_CSV), ",");
    return sl_put(sl_put_decimal(out, stack->instructions), "\n");
}

static char *put_json(char *out, const struct sl_stack *stack, enum sl_stack_change change,
                      const char *name, const char *image)
{
    struct sl_fields fields = {sl_put(out, "\"kind\":\"frame\""), true};

    sl_field_word(&fields, "type", change_names[change]);
    sl_field_number(&fields, "depth", stack->frames.count - 1);
    sl_field_number(&fields, "position", stack->instructions);
    out = sl_put_name(sl_put(fields.at, ",\"function\":"), name, SL_LIST_JSONL);
    return sl_put(sl_put_name(sl_put(out, ",\"image\":"), image, SL_LIST_JSONL), "}\n");
}

/* In text, the indentation shows the ordinary ways out of a frame. */
static bool has_row(enum sl_stack_change change, enum sl_listing_format format)
{
    return format != SL_LIST_TEXT || sl_change_enters(change) || change == SL_STACK_UNWIND;
}

static bool list_change(void *user, struct sl_stack *stack, enum sl_stack_change change)
{
    struct sl_lister *lister = user;
    const struct sl_listing *listing = lister->listing;
    const struct sl_stack_frame *frame = &SL_LAST(stack->frames);
    const struct sl_routine *routine = &listing->routines->list.items[frame->routine];

    if (sl_change_enters(change))
        sl_mark_selected_frame(stack, listing->routines, &listing->filter);
    if (!frame->is_selected || !has_row(change, listing->format))
        return true;

    const char *image = routine->entry ? sl_base_name(routine->entry->image->name) : NULL;
    char *out =
        sl_begin_row(lister, FIXED_ROOM + sl_name_room(routine->name) + sl_name_room(image));
    if (!out)
        return false;
    if (listing->format == SL_LIST_TEXT)
        out = put_text(out, stack, change, routine->name);
    else
        out = (listing->format == SL_LIST_CSV ? put_csv : put_json)(out, stack, change,
                                                                    routine->name, image);
    sl_text_end_at(lister->out, out);
    return true;
}

static void *open_stacks(struct sl_lister *lister)
{
    const struct sl_listing *listing = lister->listing;
    struct sl_stack_observer own = {.user = lister, .change = list_change};

    return sl_stacks_new(lister->capture, listing->routines,
                         listing->observer ? *listing->observer : own, listing->by_time);
}

static void close_stacks(void *stacks)
{
    sl_stacks_free(stacks);
}

static struct sl_stack_origin origin_of(const struct sl_track *track)
{
    return (struct sl_stack_origin){&track->context, track->time, track->source,
                                    sl_track_is_selected(track)};
}

static size_t take_ranges(struct sl_lister *lister, const uint32_t *edges, size_t count)
{
    lister->out_of_memory |= !sl_stacks_add_ranges(lister->state, origin_of(lister->track),
                                                   lister->cache.graph, edges, count);
    return count;
}

static void take_element(struct sl_lister *lister, const struct sl_element *element)
{
    struct sl_stack_origin origin = origin_of(lister->track);

    origin.time = sl_element_time(element, origin.time);
    lister->out_of_memory |= !sl_stacks_add_element(lister->state, origin, element);
}

static bool finish(struct sl_lister *lister)
{
    return sl_stacks_finish(lister->state);
}

/* Frames tell of exceptions, and the start of each line tells of the thread. */
#define TOLD_OTHERWISE                                                                             \
    (SL_KIND_BIT(SL_ELEMENT_EXCEPTION) | SL_KIND_BIT(SL_ELEMENT_VECTOR) |                          \
     SL_KIND_BIT(SL_ELEMENT_EXCEPTION_RETURN) | SL_KIND_BIT(SL_ELEMENT_CONTEXT) |                  \
     SL_KIND_BIT(SL_ELEMENT_TRACE_ON) | SL_KIND_BIT(SL_ELEMENT_TRANSFER))

const struct sl_listing_view sl_calls_view = {
    .csv_header = "trace_id,type,depth,function,image,position",
    .shown_kinds = SL_UNTIMED_KINDS & ~TOLD_OTHERWISE,
    .needed_kinds = SL_UNTIMED_KINDS & ~SL_KIND_BIT(SL_ELEMENT_TRANSFER),
    .follows_threads = true,
    .open = open_stacks,
    .close = close_stacks,
    .ranges = take_ranges,
    .element = take_element,
};

enum sl_status sl_follow_stacks(const struct sl_job *job, const struct sl_filter *filter,
                                struct sl_routines *routines, struct sl_stack_observer observer,
                                struct sl_result *result)
{
    struct sl_listing_view view = sl_calls_view;
    struct sl_listing listing = {.view = &view,
                                 .filter = *filter,
                                 .by_time = !sl_job_is_live(job) && sl_sources_have_times(job),
                                 .symbols = routines->counts->symbols,
                                 .routines = routines,
                                 .observer = &observer};

    view.shown_kinds = 0;
    view.finish = finish;
    return sl_list(job, &listing, result);
}
