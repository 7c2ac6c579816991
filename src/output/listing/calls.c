/* A row for each change of a call stack. sl_follow_stacks is the same view without the rows, which
 * gives it the listings' filters and order. */
#include "output/listing/site.h"
#include "output/listing/view.h"
#include "output/stacks.h"

#include <stdlib.h>

enum { DEEPEST_INDENT = 60, INDENT = 2, FIXED_ROOM = 320 };

/* A routine's names as its rows have them, escaped once. */
struct label {
    size_t start, size; /* in the pool */
};

struct calls {
    struct sl_stacks *stacks;
    SL_ARRAY(struct label) labels; /* by routine; empty until it has a row */
    sl_text pool;
};

static const char *const change_names[] = {
#define X(id, name) name,
    SL_STACK_CHANGES(X)
#undef X
};

static char *put_names(char *out, const char *name, const char *image,
                       enum sl_listing_format format)
{
    if (format == SL_LIST_TEXT)
        return sl_put_name(out, name, format);
    out = sl_put_name(sl_put(out, format == SL_LIST_CSV ? "," : ",\"function\":"), name, format);
    return sl_put_name(sl_put(out, format == SL_LIST_CSV ? "," : ",\"image\":"), image, format);
}

static SL_NOINLINE bool add_label(struct calls *calls, const struct sl_listing *listing,
                                  uint32_t index)
{
    const struct sl_routine *routine = &listing->routines->list.items[index];
    const char *image = routine->entry ? sl_base_name(routine->entry->image->name) : NULL;
    size_t start = calls->pool.count;
    char *out =
        sl_text_room(&calls->pool, FIXED_ROOM + sl_name_room(routine->name) + sl_name_room(image));

    if (!out || !SL_EXTEND(calls->labels, (size_t)index + 1))
        return false;
    sl_text_end_at(&calls->pool, put_names(out, routine->name, image, listing->format));
    calls->labels.items[index] = (struct label){start, calls->pool.count - start};
    return true;
}

static char *put_indent(char *out, size_t depth)
{
    memset(out, ' ', (size_t)INDENT * DEEPEST_INDENT); /* a fixed size needs no call */
    out += INDENT * SL_MIN(depth, DEEPEST_INDENT);
    return depth > DEEPEST_INDENT ? sl_put(sl_put_decimal(sl_put(out, "["), depth), "] ") : out;
}

static char *put_before_names(char *out, const struct sl_stack *stack, enum sl_stack_change change,
                              enum sl_listing_format format)
{
    size_t depth = stack->frames.count - 1;

    if (format == SL_LIST_TEXT)
        return put_indent(out, depth);
    if (format == SL_LIST_CSV)
        return sl_put_decimal(sl_put(sl_put(out, change_names[change]), ","), depth);

    struct sl_fields fields = {sl_put(out, "\"kind\":\"frame\""), true};
    sl_field_word(&fields, "type", change_names[change]);
    sl_field_number(&fields, "depth", depth);
    sl_field_number(&fields, "position", stack->instructions);
    return fields.at;
}

static char *put_after_names(char *out, const struct sl_stack *stack, enum sl_stack_change change,
                             enum sl_listing_format format)
{
    if (format == SL_LIST_JSONL)
        return sl_put(out, "}\n");
    if (format == SL_LIST_CSV)
        return sl_put(sl_put_decimal(sl_put(out, ","), stack->instructions), "\n");
    switch (change) {
    case SL_STACK_TAIL_CALL: return sl_put(out, "  (tail call)\n");
    case SL_STACK_FOUND: return sl_put(out, stack->is_whole ? "\n" : "  (callers unknown)\n");
    case SL_STACK_REVEALED: return sl_put(out, "  (returned to; callers unknown)\n");
    case SL_STACK_UNWIND: return sl_put(out, "  (left without returning)\n");
    default: return sl_put(out, "\n");
    }
}

/* In text, the indentation shows the ordinary ways out of a frame. */
static bool has_row(enum sl_stack_change change, enum sl_listing_format format)
{
    return format != SL_LIST_TEXT || sl_change_enters(change) || change == SL_STACK_UNWIND;
}

static bool write_row(struct sl_lister *lister, const struct sl_stack *stack,
                      enum sl_stack_change change)
{
    struct calls *calls = lister->state;
    enum sl_listing_format format = lister->listing->format;
    uint32_t routine = SL_LAST(stack->frames).routine;
    bool has_label = routine < calls->labels.count && calls->labels.items[routine].size;

    if (!has_label && !add_label(calls, lister->listing, routine))
        return false;

    struct label label = calls->labels.items[routine];
    char *out = sl_begin_row(lister, FIXED_ROOM + label.size);
    if (!out)
        return false;
    out = put_before_names(out, stack, change, format);
    out = sl_put_in_steps(out, calls->pool.items + label.start, label.size, SL_COPY_SLACK);
    sl_text_end_at(lister->out, put_after_names(out, stack, change, format));
    return true;
}

static bool list_change(void *user, struct sl_stack *stack, enum sl_stack_change change)
{
    struct sl_lister *lister = user;
    const struct sl_listing *listing = lister->listing;

    if (sl_change_enters(change))
        sl_mark_selected_frame(stack, listing->routines, &listing->filter);
    return !has_row(change, listing->format) || !SL_LAST(stack->frames).is_selected ||
           write_row(lister, stack, change);
}

static void *open_calls(struct sl_lister *lister)
{
    const struct sl_listing *listing = lister->listing;
    struct sl_stack_observer own = {.user = lister, .change = list_change};
    struct calls *calls = calloc(1, sizeof *calls);

    if (calls)
        calls->stacks =
            sl_stacks_new(lister->capture, listing->routines,
                          listing->observer ? *listing->observer : own, listing->by_time);
    if (calls && calls->stacks)
        return calls;
    free(calls);
    return NULL;
}

static void close_calls(void *state)
{
    struct calls *calls = state;

    if (!calls)
        return;
    sl_stacks_free(calls->stacks);
    free(calls->labels.items);
    free(calls->pool.items);
    free(calls);
}

static struct sl_stacks *stacks_of(const struct sl_lister *lister)
{
    return ((struct calls *)lister->state)->stacks;
}

static struct sl_stack_origin origin_of(const struct sl_track *track)
{
    return (struct sl_stack_origin){&track->context, track->time, track->source,
                                    sl_track_is_selected(track)};
}

static size_t take_ranges(struct sl_lister *lister, const uint32_t *edges, size_t count)
{
    lister->out_of_memory |= !sl_stacks_add_ranges(stacks_of(lister), origin_of(lister->track),
                                                   lister->graph, edges, count);
    return count;
}

static void take_element(struct sl_lister *lister, const struct sl_element *element)
{
    struct sl_stack_origin origin = origin_of(lister->track);

    origin.time = sl_element_time(element, origin.time);
    lister->out_of_memory |= !sl_stacks_add_element(stacks_of(lister), origin, element);
}

static bool finish(struct sl_lister *lister)
{
    return sl_stacks_finish(stacks_of(lister));
}

static void give_hits(void *lister, const struct sl_graph *graph)
{
    sl_stacks_give_hits(stacks_of(lister), graph);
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
    .open = open_calls,
    .close = close_calls,
    .ranges = take_ranges,
    .element = take_element,
};

enum sl_status sl_follow_stacks(const struct sl_job *job, const struct sl_filter *filter,
                                struct sl_routines *routines, struct sl_stack_observer observer,
                                bool counts_ranges, struct sl_result *result)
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
    view.give_hits = counts_ranges ? give_hits : NULL;
    return sl_list(job, &listing, result);
}
