/* Steps through an ordered batch a passage at a time: the edges between two other elements. */
#ifndef SL_ANALYSIS_PASSAGE_H
#define SL_ANALYSIS_PASSAGE_H

#include "analysis/filter.h"
#include "pipeline/job.h"

struct sl_passage {
    const uint32_t *edges; /* there may be none */
    size_t count;
    const struct sl_context *context;
    uint64_t timestamp;
    const struct sl_element *ending; /* NULL at the end of the batch */
    enum sl_payer payer;             /* of the ending, if it is a count of cycles */
    size_t next_event, next_edge;
};

/* A packet that gives its cycles first can still lead into a gap. */
SL_INLINE enum sl_payer sl_payer_of(const struct sl_trail *trail, const struct sl_event *event)
{
    const struct sl_event *next = event + 1;
    bool is_lost = event->payer == SL_NEXT_RANGE_PAYS && event != &SL_LAST(trail->events) &&
                   next->element.kind == SL_ELEMENT_GAP && next->after == event->after &&
                   next->element.offset == event->element.offset;

    return is_lost ? SL_NO_PAYER : event->payer;
}

/* Starts from a zeroed passage; false after the last. */
SL_INLINE bool sl_next_passage(const struct sl_trail *trail, struct sl_passage *passage)
{
    if (!passage->next_event) {
        passage->context = &trail->context;
        passage->timestamp = trail->timestamp;
    } else if (!passage->ending) {
        return false;
    } else if (passage->ending->kind == SL_ELEMENT_CONTEXT) {
        passage->context = &passage->ending->context;
    } else if (passage->ending->kind == SL_ELEMENT_TIMESTAMP) {
        passage->timestamp = passage->ending->timestamp;
    }

    size_t at = passage->next_event++;
    const struct sl_event *event = at < trail->events.count ? &trail->events.items[at] : NULL;
    size_t end = sl_edges_before(trail, at);

    passage->edges = trail->edges.items + passage->next_edge;
    passage->count = end - passage->next_edge;
    passage->ending = event ? &event->element : NULL;
    passage->payer = event ? sl_payer_of(trail, event) : SL_NO_PAYER;
    passage->next_edge = end;
    return true;
}

/* `filter` may be NULL. */
static inline bool sl_filter_has_passage(const struct sl_filter *filter,
                                         const struct sl_capture *capture,
                                         const struct sl_passage *passage)
{
    return !filter || (sl_filter_has_time(filter, capture, passage->timestamp) &&
                       sl_filter_has_thread(filter, capture, passage->context));
}

#endif
