#include "output/listing/lister.h"

#include "output/element.h"
#include "output/listing/site.h"
#include "protocol/features.h"
#include "protocol/itm/dwt.h"

#include <stdlib.h>

enum { EDGE_TEXT_BUDGET = 48 << 20 };

bool sl_lister_init(struct sl_lister *lister, const struct sl_listing *listing,
                    const struct sl_capture *capture)
{
    size_t state_size = listing->view->state_size, room = sl_capture_source_room(capture);
    bool names_sources = sl_trace_ids_repeat(capture);

    *lister =
        (struct sl_lister){.listing = listing, .capture = capture, .cache.limit = EDGE_TEXT_BUDGET};
    lister->tracks = calloc(room + 1, sizeof *lister->tracks);
    for (uint32_t i = 0; lister->tracks && i < room; i++) {
        if (i < capture->sources.count)
            sl_track_init(&lister->tracks[i], listing, capture, i, names_sources);
        if (state_size && !(lister->tracks[i].state = calloc(1, state_size)))
            return false;
    }
    return lister->tracks &&
           (!listing->view->open || (lister->state = listing->view->open(lister)) != NULL);
}

void sl_lister_release(struct sl_lister *lister)
{
    if (lister->state)
        lister->listing->view->close(lister->state);
    for (size_t i = 0; lister->tracks && i < sl_capture_source_room(lister->capture); i++) {
        free(lister->tracks[i].state);
        free(lister->tracks[i].held.items);
    }
    free(lister->tracks);
    sl_edge_cache_release(&lister->cache);
}

void sl_lister_begin(struct sl_lister *lister, struct sl_cursor *cursor,
                     const struct sl_batch *batch)
{
    struct sl_track *track = &lister->tracks[batch->source];

    if (!track->capture) { /* a live source that began late */
        void *state = track->state;
        sl_track_init(track, lister->listing, lister->capture, batch->source, false);
        track->state = state;
    }
    cursor->batch = *batch;
    cursor->edge_at = cursor->event_at = 0;
    sl_track_set_context(track, &batch->trail->context);
    /* Software trace has its timestamps inside its elements, where the trail does not see them. */
    if (!sl_source_is_software(&lister->capture->sources.items[batch->source].config))
        sl_track_set_time(track, batch->trail->timestamp);
}

bool sl_describe_edge(struct sl_lister *lister, uint32_t edge)
{
    struct sl_edge_cache *cache = &lister->cache;
    size_t start = cache->pool.count;

    if (!lister->listing->view->describe(lister, edge) || cache->pool.count > UINT32_MAX) {
        lister->out_of_memory = true;
        return false;
    }
    cache->entries.items[edge] =
        (struct sl_edge_entry){(uint32_t)start, (uint32_t)(cache->pool.count - start)};
    cache->longest = SL_MAX(cache->longest, cache->pool.count - start);
    return true;
}

static void skip_rows(sl_text *out, size_t start, uint64_t *skip)
{
    char *first = out->items + start, *kept = first, *end = out->items + out->count;

    for (; *skip > 0 && kept < end; --*skip)
        kept = (char *)memchr(kept, '\n', (size_t)(end - kept)) + 1;
    memmove(first, kept, (size_t)(end - kept));
    out->count -= (size_t)(kept - first);
}

/* The first columns are fixed, so the source's number goes last. The rows are built anew behind
 * themselves, and then moved down. */
static bool add_source_column(sl_text *out, size_t start, uint32_t source)
{
    char ending[2 * SL_TEXT_SLACK];
    size_t size = (size_t)(sl_put(sl_put_decimal(sl_put(ending, ","), source), "\n") - ending);
    size_t end = out->count;

    for (size_t at = start; at < end;) {
        const char *row = out->items + at;
        size_t length = (size_t)((const char *)memchr(row, '\n', end - at) - row);
        char *copy = sl_text_room(out, length + size);

        if (!copy)
            return false;
        copy = sl_put_bytes(copy, out->items + at, length);
        sl_text_end_at(out, sl_put_in_steps(copy, ending, size, SL_TEXT_SLACK));
        at += length + 1;
    }
    memmove(out->items + start, out->items + end, out->count - end);
    out->count -= end - start;
    return true;
}

/* Applies the filters and `last` to the rows from `start` on. */
static void settle_rows(struct sl_lister *lister, size_t start)
{
    struct sl_track *track = lister->track;

    if (lister->out->count == start || !sl_track_is_selected(track)) {
        lister->out->count = start;
        return;
    }
    if (track->skip)
        skip_rows(lister->out, start, &track->skip);
    if (track->names_source && lister->listing->format == SL_LIST_CSV)
        lister->out_of_memory |= !add_source_column(lister->out, start, track->source);
}

static void list_ranges(struct sl_lister *lister, struct sl_cursor *cursor)
{
    const struct sl_listing_view *view = lister->listing->view;
    const struct sl_trail *trail = cursor->batch.trail;
    size_t start = lister->out->count;
    size_t end = sl_edges_before(trail, cursor->event_at);

    if (!view->state_size && !view->open && !sl_track_is_selected(lister->track)) {
        cursor->edge_at = end;
        return;
    }
    cursor->edge_at +=
        view->ranges(lister, trail->edges.items + cursor->edge_at, end - cursor->edge_at);
    settle_rows(lister, start);
}

static bool is_shown(const struct sl_lister *lister, const struct sl_element *element)
{
    /* Code that stays out of reach would otherwise give a line for every address in the trace. */
    bool extends_gap = element->kind == SL_ELEMENT_GAP && element->gap.continues;

    return (sl_shown_kinds(lister->listing) & SL_KIND_BIT(element->kind)) &&
           sl_track_is_selected(lister->track) && !extends_gap;
}

/* Where a DWT packet's program counter points; nowhere for other elements. */
static struct sl_site site_of(const struct sl_lister *lister, const struct sl_element *element)
{
    if (element->kind != SL_ELEMENT_ITM || !sl_itm_gives_pc(&element->itm))
        return (struct sl_site){0};

    struct sl_view view = {
        .code = sl_fixed_code(lister->capture->sources.items[element->source].chooser),
        .spaces = SL_SPACE_ANY};
    return sl_site_at(lister->listing, &view, element->itm.value);
}

static void show_element(struct sl_lister *lister, const struct sl_element *element)
{
    struct sl_track *track = lister->track;

    /* Software trace has no ranges, so its elements count as its rows. */
    if (track->skip) {
        track->skip -= element->kind == SL_ELEMENT_STM || element->kind == SL_ELEMENT_ITM;
        return;
    }

    enum sl_listing_format format = lister->listing->format;
    struct sl_site site = site_of(lister, element);
    char *out = sl_begin_row(lister, SL_MAX_ELEMENT_TEXT + (site.image ? sl_site_room(&site) : 0));
    if (!out)
        return;
    out = (format == SL_LIST_JSONL ? sl_put_element_json : sl_put_element_text)(out, element);
    if (site.image)
        out = sl_put_site(out, &site, format, "");
    sl_text_end_at(lister->out, format == SL_LIST_JSONL ? sl_put(out, "}\n") : sl_put(out, "\n"));
}

static void list_element(struct sl_lister *lister, const struct sl_element *element)
{
    struct sl_track *track = lister->track;
    size_t start = lister->out->count;

    if (lister->listing->view->element) {
        lister->listing->view->element(lister, element);
        settle_rows(lister, start);
    }
    if (element->kind == SL_ELEMENT_CONTEXT)
        sl_track_set_context(track, &element->context);
    sl_track_set_time(track, sl_element_time(element, track->time));
    if (is_shown(lister, element))
        show_element(lister, element);
}

bool sl_lister_step(struct sl_lister *lister, struct sl_cursor *cursor)
{
    const struct sl_element *element = sl_cursor_element(cursor);

    lister->track = &lister->tracks[cursor->batch.source];
    lister->graph = cursor->batch.graph;
    if (element) {
        list_element(lister, element);
        cursor->event_at++;
    } else if (!lister->listing->view->describe ||
               sl_edge_cache_prepare(&lister->cache, lister->graph)) {
        list_ranges(lister, cursor);
    } else {
        lister->out_of_memory = true;
    }
    return !lister->out_of_memory;
}
