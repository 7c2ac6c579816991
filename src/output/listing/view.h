/* What a view provides, and what it works with. A view writes rows; the lister around it applies
 * the filters by thread and time, counts rows for `last`, and writes the elements that are shown.
 *
 * Why it is fast: the text of an edge is made once, and a row is then two copies in fixed-size
 * moves, the source's prefix and that text. */
#ifndef SL_OUTPUT_LISTING_VIEW_H
#define SL_OUTPUT_LISTING_VIEW_H

#include "output/fields.h"
#include "output/listing/edge_cache.h"
#include "output/listing/track.h"

struct sl_lister {
    const struct sl_listing *listing;
    const struct sl_capture *capture;
    struct sl_track *tracks; /* by source */
    sl_text *out;
    bool out_of_memory;           /* sticky */
    struct sl_track *track;       /* of the batch in hand */
    const struct sl_graph *graph; /* likewise */
    struct sl_edge_cache cache;
    void *state; /* the view's, for all sources */
};

struct sl_listing_view {
    const char *csv_header; /* without the newline */
    uint32_t shown_kinds;   /* SL_KIND_BIT of the elements that get a line between the rows */
    uint32_t needed_kinds;  /* those that `element` must see in any case */
    size_t state_size;      /* of track->state, which starts zeroed */
    bool is_parallel;       /* threads can share all that it uses; see skim_batch */
    bool follows_threads;   /* from one source to another, so it needs their turns in order */

    /* Optional. They make and free lister->state; NULL if memory runs out. */
    void *(*open)(struct sl_lister *lister);
    void (*close)(void *state);

    /* Optional. Appends an edge's fixed text, in any layout that `ranges` understands, to the
     * cache's pool. False if memory runs out. */
    bool (*describe)(struct sl_lister *lister, uint32_t edge);

    /* Writes the rows of the first edges, and returns how many edges that was. */
    size_t (*ranges)(struct sl_lister *lister, const uint32_t *edges, size_t count);

    /* Optional. Sees each other element before the track does, and may write rows too. */
    void (*element)(struct sl_lister *lister, const struct sl_element *element);

    /* Optional, and not for a parallel view. Follows the last element; false if memory runs out. */
    bool (*finish)(struct sl_lister *lister);

    /* Likewise. It becomes the job's: see pipeline/job.h. */
    void (*give_hits)(void *lister, const struct sl_graph *graph);
};

/* The elements after which the next range need not follow from the previous one. */
#define SL_BREAK_KINDS                                                                             \
    (SL_KIND_BIT(SL_ELEMENT_UNKNOWN_PATH) | SL_KIND_BIT(SL_ELEMENT_GAP) |                          \
     SL_KIND_BIT(SL_ELEMENT_UNSYNCED) | SL_KIND_BIT(SL_ELEMENT_TRACE_ON) |                         \
     SL_KIND_BIT(SL_ELEMENT_EXCEPTION) | SL_KIND_BIT(SL_ELEMENT_END))

/* All but those that only measure time, which the prefix already gives. */
#define SL_UNTIMED_KINDS                                                                           \
    (~(SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) | SL_KIND_BIT(SL_ELEMENT_TIMESTAMP_MARKER) |              \
       SL_KIND_BIT(SL_ELEMENT_CYCLES)))

/* Copies in steps of `step` bytes, a constant of at most SL_COPY_SLACK. */
SL_INLINE char *sl_put_in_steps(char *out, const char *text, size_t size, size_t step)
{
    size_t done = 0;

    do {
        memcpy(out + done, text + done, step);
        done += step;
    } while (SL_UNLIKELY(done < size));
    return out + size;
}

/* Starts a row with the track's prefix, leaving room for `size` more bytes and the slack. End it
 * with sl_text_end_at(lister->out, ...). Returns NULL if memory runs out. */
SL_INLINE char *sl_begin_row(struct sl_lister *lister, size_t size)
{
    const struct sl_track *track = lister->track;
    char *out = sl_text_room(lister->out, SL_MAX_PREFIX + size);

    lister->out_of_memory |= !out;
    return out ? sl_put_in_steps(out, track->prefix, track->prefix_size, SL_COPY_SLACK) : NULL;
}

/* Fills the edge's entry in the cache; false if memory runs out. */
bool sl_describe_edge(struct sl_lister *lister, uint32_t edge);

/* What `describe` made of the edge, valid until the next call; NULL if memory runs out. */
SL_INLINE const char *sl_edge_text(struct sl_lister *lister, uint32_t edge, size_t *size)
{
    const struct sl_edge_entry *entry = &lister->cache.entries.items[edge];

    if (SL_UNLIKELY(!entry->offset) && !sl_describe_edge(lister, edge))
        return NULL;
    *size = entry->size;
    return lister->cache.pool.items + entry->offset;
}

#endif
