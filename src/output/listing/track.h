/* Where one source stands in a listing: its thread and time, and the start of its lines. */
#ifndef SL_OUTPUT_LISTING_TRACK_H
#define SL_OUTPUT_LISTING_TRACK_H

#include "output/listing/listing.h"

enum { SL_MAX_PREFIX = 640 };

struct sl_track {
    char prefix[SL_MAX_PREFIX]; /* in JSON, it opens the object and ends with a comma */
    size_t prefix_size;
    size_t size_before_time;
    struct sl_context context;
    uint64_t time; /* the latest timestamp, or 0 */
    bool thread_is_selected, time_is_selected;

    const struct sl_listing *listing;
    const struct sl_capture *capture;
    uint32_t source;
    bool names_source; /* because trace IDs repeat in the capture */
    uint64_t skip;     /* rows still to leave out */

    void *state;  /* the view's */
    sl_text held; /* likewise: text for a row that is not complete yet */
};

bool sl_trace_ids_repeat(const struct sl_capture *capture);

void sl_track_init(struct sl_track *track, const struct sl_listing *listing,
                   const struct sl_capture *capture, uint32_t source, bool names_source);
void sl_track_set_context(struct sl_track *track, const struct sl_context *context);
void sl_track_set_time(struct sl_track *track, uint64_t time);

static inline bool sl_track_is_selected(const struct sl_track *track)
{
    return track->thread_is_selected && track->time_is_selected;
}

/* The timestamp that the element carries, or else `otherwise`. */
static inline uint64_t sl_element_time(const struct sl_element *element, uint64_t otherwise)
{
    if (element->kind == SL_ELEMENT_TIMESTAMP)
        return element->timestamp;
    if (element->kind == SL_ELEMENT_STM && element->stm.has_timestamp)
        return element->stm.timestamp;
    if (element->kind == SL_ELEMENT_ITM && element->itm.kind == SL_ITM_GLOBAL_TIME)
        return element->itm.time;
    return otherwise;
}

#endif
