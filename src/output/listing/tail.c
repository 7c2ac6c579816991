#include "output/listing/tail.h"

#include "output/listing/lane.h"
#include "protocol/features.h"
#include "util/error.h"

#include <stdlib.h>

/* A source can be set up for timestamps or context IDs and still have none. */
enum { GROWTH = 4, LONGEST_WAIT_FOR_FACTS = 4 << 20 };

struct row_counts {
    uint64_t all;
    uint64_t early; /* those before the tail had told the thread and time */
    uint64_t end;
};

static bool lacks_facts(const struct sl_track *track)
{
    const struct sl_source *config = &track->capture->sources.items[track->source].config;

    return (!track->time && sl_source_has(config, SL_FEATURE_TIMESTAMPS)) ||
           (!track->context.has_context_id && sl_source_has(config, SL_FEATURE_CONTEXT_ID));
}

/* Skips every row, and sees how many that was. */
static enum sl_status skip_all(struct sl_lane *lane, struct sl_lister *lister,
                               struct sl_track *track, struct row_counts *counts)
{
    *counts = (struct row_counts){0};
    track->skip = UINT64_MAX;
    for (;;) {
        SL_TRY(sl_lane_fill(lane, lister));

        const struct sl_element *element = sl_cursor_element(&lane->cursor);
        if (element && element->kind == SL_ELEMENT_END)
            counts->end = element->offset;
        if (!sl_lister_step(lister, &lane->cursor))
            return SL_ERR_MEMORY;
        counts->all = UINT64_MAX - track->skip;
        if (lacks_facts(track))
            counts->early = counts->all;
    }
}

static enum sl_status count_rows(const struct sl_job *job, const struct sl_listing *listing,
                                 uint32_t source, struct row_counts *counts)
{
    struct sl_lister lister;
    struct sl_lane lane = {0};
    sl_text text = {0};
    enum sl_status status = SL_ERR_MEMORY;

    if (sl_lister_init(&lister, listing, job->capture))
        status = sl_lane_open(&lane, job, source);
    lister.out = &text;
    if (status == SL_OK)
        status = skip_all(&lane, &lister, &lister.tracks[source], counts);
    sl_lane_close(&lane);
    sl_lister_release(&lister);
    free(text.items);
    return status == SL_END ? SL_OK : status;
}

enum sl_status sl_find_tail(const struct sl_job *job, const struct sl_listing *listing,
                            uint32_t source, struct sl_listed_tail *tail)
{
    const struct sl_capture_source *origin = &job->capture->sources.items[source];
    uint64_t size = sl_buffer_size(&job->capture->buffers.items[origin->buffer]);
    struct sl_job trial = *job;
    struct row_counts counts = {0};

    /* Without sync packets there is no telling where a packet starts, but from the first byte. */
    bool needs_all = origin->assume_sync || origin->config.protocol == SL_PROTOCOL_ITM;
    for (tail->bytes = needs_all ? size : SL_SHORTEST_TAIL;; tail->bytes *= GROWTH) {
        trial.selection.tail_bytes = tail->bytes;
        SL_TRY(count_rows(&trial, listing, source, &counts));

        /* One row to spare, since the first can depend on what came before the tail. */
        uint64_t sound = counts.all - (tail->bytes < LONGEST_WAIT_FOR_FACTS ? counts.early : 0);
        if (sound > listing->last || tail->bytes >= size)
            break;
    }
    tail->end = counts.end;
    tail->extra_rows = counts.all - SL_MIN(counts.all, listing->last);
    return SL_OK;
}
