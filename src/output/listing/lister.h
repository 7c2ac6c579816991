/* Takes batches through a view, a step at a time, so that a caller can merge several sources. */
#ifndef SL_OUTPUT_LISTING_LISTER_H
#define SL_OUTPUT_LISTING_LISTER_H

#include "output/listing/view.h"

/* False if memory runs out; release it even then. The caller sets `out`. */
bool sl_lister_init(struct sl_lister *lister, const struct sl_listing *listing,
                    const struct sl_capture *capture);
void sl_lister_release(struct sl_lister *lister);

/* The elements that get lines of their own. They fit no CSV row, and belong to no function. */
static inline uint32_t sl_shown_kinds(const struct sl_listing *listing)
{
    bool shows_none = listing->format == SL_LIST_CSV || listing->filter.functions.count > 0;
    return shows_none ? 0 : listing->view->shown_kinds;
}

/* A place in a batch. A lister does best with batches from one graph. */
struct sl_cursor {
    struct sl_batch batch;
    size_t edge_at, event_at;
};

void sl_lister_begin(struct sl_lister *lister, struct sl_cursor *cursor,
                     const struct sl_batch *batch);

static inline bool sl_cursor_has_more(const struct sl_cursor *cursor)
{
    const struct sl_trail *trail = cursor->batch.trail;
    return trail &&
           (cursor->edge_at < trail->edges.count || cursor->event_at < trail->events.count);
}

/* The element that comes next; NULL if that is a range. */
static inline const struct sl_element *sl_cursor_element(const struct sl_cursor *cursor)
{
    const struct sl_trail *trail = cursor->batch.trail;

    if (cursor->event_at == trail->events.count)
        return NULL;

    const struct sl_event *event = &trail->events.items[cursor->event_at];
    return event->after == cursor->edge_at ? &event->element : NULL;
}

/* Lists some ranges or one other element; false if memory runs out. */
bool sl_lister_step(struct sl_lister *lister, struct sl_cursor *cursor);

#endif
