/* A row for each taken branch. Its first half comes from the range that ends in the branch, and its
 * second from the range that starts at the target; in between, the track holds the first half. */
#include "output/element.h"
#include "output/listing/site.h"
#include "output/listing/view.h"

enum { KIND_WIDTH = 8 };

/* An edge's text is this, then its half as a target, then its half as a branch if it is one. */
struct halves {
    uint32_t to_size, from_size;
    bool to_is_selected, from_is_selected;
};

/* The branch whose half is held. */
struct state {
    struct sl_view view;
    uint64_t target;
    bool has_target;
    bool is_selected;
};

static char *put_from(char *out, const struct sl_site *site, const char *kind,
                      enum sl_listing_format format)
{
    switch (format) {
    case SL_LIST_TEXT:
        out = sl_put_address(sl_pad(out, sl_put(out, kind), KIND_WIDTH), site->address);
        return sl_put(sl_put_site(out, site, format, ""), "  =>  ");
    case SL_LIST_CSV:
        out = sl_put_address(sl_put(sl_put(out, kind), ","), site->address);
        return sl_put(sl_put_site(out, site, format, ""), ",");
    default:
        out = sl_put(sl_put(out, "\"kind\":\"branch\",\"type\":\""), kind);
        out = sl_put(sl_put_address(sl_put(out, "\",\"from\":\""), site->address), "\"");
        return sl_put(sl_put_site(out, site, format, "from_"), ",\"to\":");
    }
}

/* `followed` says that the next range starts at the target. */
static char *put_to(char *out, const struct sl_site *site, bool followed,
                    enum sl_listing_format format)
{
    if (format == SL_LIST_JSONL) {
        out = sl_put(sl_put_address(sl_put(out, "\""), site->address), "\"");
        out = sl_put(sl_put_site(out, site, format, "to_"), ",\"followed\":");
        return sl_put(out, followed ? "true}\n" : "false}\n");
    }
    out = sl_put_site(sl_put_address(out, site->address), site, format, "");
    if (format == SL_LIST_CSV)
        out = sl_put(out, followed ? ",1" : ",0");
    return sl_put(out, "\n");
}

static bool describe(struct sl_lister *lister, uint32_t edge)
{
    const struct sl_listing *listing = lister->listing;
    const struct sl_range *range = &lister->graph->ranges[edge];
    const struct sl_view *view = sl_graph_view_of(lister->graph, edge);
    struct sl_site to = sl_site_at(listing, view, range->start);
    struct sl_site from = sl_site_at(listing, view, range->end - range->last_size);
    char *start = sl_text_room(&lister->cache.pool, sl_site_room(&to) + sl_site_room(&from));

    if (!start)
        return false;

    char *to_text = start + sizeof(struct halves);
    char *from_text = put_to(to_text, &to, true, listing->format);
    char *end = from_text;
    if (sl_range_ends_in_branch(range) && range->executed)
        end = put_from(from_text, &from, sl_waypoint_word(range), listing->format);

    struct halves halves = {(uint32_t)(from_text - to_text), (uint32_t)(end - from_text),
                            to.is_selected, from.is_selected};
    memcpy(start, &halves, sizeof halves);
    sl_text_end_at(&lister->cache.pool, end);
    return true;
}

/* Keeps the last edge's branch for later, when edge numbers may have lost their meaning. */
static void hold(struct sl_lister *lister, uint32_t edge, const char *from, struct halves halves)
{
    const struct sl_graph *graph = lister->graph;
    sl_text *held = &lister->track->held;

    held->count = 0;
    if (!sl_text_room(held, halves.from_size)) {
        lister->out_of_memory = true;
        return;
    }
    sl_text_end_at(held, sl_put_bytes(held->items, from, halves.from_size));
    *(struct state *)lister->track->state =
        (struct state){*sl_graph_view_of(graph, edge), graph->blocks[edge / 2].target,
                       graph->ranges[edge].waypoint == SL_WAYPOINT_DIRECT, halves.from_is_selected};
}

/* Stops at the first edge that is not described yet, since describing moves the texts. */
static size_t list_branches(struct sl_lister *lister, const uint32_t *edges, size_t count)
{
    const struct sl_edge_entry *entries = lister->cache.entries.items;
    const struct sl_track *track = lister->track;
    const char *from = track->held.items;
    struct halves previous = {.from_size = (uint32_t)track->held.count,
                              .from_is_selected = ((struct state *)track->state)->is_selected};
    size_t size, done = 0;

    if (!sl_edge_text(lister, edges[0], &size))
        return 0;
    for (; done < count && entries[edges[done]].offset; done++) {
        const char *text = lister->cache.pool.items + entries[edges[done]].offset;
        const char *to = text + sizeof(struct halves);
        struct halves halves;

        memcpy(&halves, text, sizeof halves);
        if (previous.from_size && (previous.from_is_selected || halves.to_is_selected)) {
            char *out = sl_begin_row(lister, (size_t)previous.from_size + halves.to_size);
            if (!out)
                return done;
            out = sl_put_in_steps(out, from, previous.from_size, SL_COPY_SLACK);
            sl_text_end_at(lister->out, sl_put_in_steps(out, to, halves.to_size, SL_COPY_SLACK));
        }
        from = to + halves.to_size;
        previous = halves;
    }
    hold(lister, edges[done - 1], from, previous);
    return done;
}

/* An element that comes straight after a branch often tells where the branch went. */
static void learn_target(struct state *state, const struct sl_element *element)
{
    if (element->kind == SL_ELEMENT_UNKNOWN_PATH && element->unknown_path.start)
        state->target = element->unknown_path.start;
    else if (element->kind == SL_ELEMENT_GAP && element->gap.reason == SL_GAP_NO_CODE)
        state->target = element->gap.address;
    else if (element->kind == SL_ELEMENT_EXCEPTION && element->exception.has_return_address &&
             !element->exception.tail_chained)
        state->target = element->exception.return_address;
    else
        return;
    state->has_target = true;
}

static void end_branch(struct sl_lister *lister, const struct sl_element *element)
{
    static const char *const unknown_targets[] = {[SL_LIST_TEXT] = "?\n",
                                                  [SL_LIST_CSV] = ",,,,0\n",
                                                  [SL_LIST_JSONL] = "null,\"followed\":false}\n"};
    enum sl_listing_format format = lister->listing->format;
    struct state *state = lister->track->state;
    sl_text *held = &lister->track->held;
    struct sl_site to = {0};

    if (!held->count || !(SL_BREAK_KINDS & SL_KIND_BIT(element->kind)))
        return;
    if (!state->has_target)
        learn_target(state, element);
    if (state->has_target)
        to = sl_site_at(lister->listing, &state->view, state->target);

    char *out = sl_begin_row(lister, held->count + sl_site_room(&to));
    if (out && (state->is_selected || to.is_selected)) {
        out = sl_put_bytes(out, held->items, held->count);
        sl_text_end_at(lister->out, state->has_target ? put_to(out, &to, false, format)
                                                      : sl_put(out, unknown_targets[format]));
    }
    held->count = 0;
}

const struct sl_listing_view sl_branches_view = {
    .csv_header = "trace_id,type,from,from_function,from_offset,from_image,"
                  "to,to_function,to_offset,to_image,followed",
    .shown_kinds = SL_UNTIMED_KINDS,
    .needed_kinds = SL_BREAK_KINDS,
    .state_size = sizeof(struct state),
    .is_parallel = true,
    .describe = describe,
    .ranges = list_branches,
    .element = end_branch,
};
