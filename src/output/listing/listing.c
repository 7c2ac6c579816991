#include "output/listing/listing.h"

#include "output/listing/lister.h"
#include "output/listing/merge.h"
#include "pipeline/render.h"
#include "protocol/features.h"
#include "util/error.h"

#include <stdlib.h>

/* Text is written by one thread at a time, which this many keep busy. More would only hold
 * megabytes of it each while they wait. */
enum { MOST_THREADS = 4 };

struct shared {
    const struct sl_job *job;
    const struct sl_listing *listing;
};

static void close_lister(void *lister)
{
    sl_lister_release(lister);
    free(lister);
}

static void *open_lister(void *user)
{
    const struct shared *shared = user;
    struct sl_lister *lister = malloc(sizeof *lister);

    if (!lister)
        return NULL;
    if (!sl_lister_init(lister, shared->listing, shared->job->capture)) {
        close_lister(lister);
        return NULL;
    }
    lister->cache.limit /= shared->job->threads;
    return lister;
}

static bool list_rest(struct sl_lister *lister, struct sl_cursor *cursor, sl_text *out)
{
    lister->out = out;
    while (sl_cursor_has_more(cursor)) {
        if (!sl_lister_step(lister, cursor))
            return false;
    }
    return true;
}

static bool format_batch(void *lister, const struct sl_batch *batch, sl_text *out)
{
    struct sl_cursor cursor;

    sl_lister_begin(lister, &cursor, batch);
    return list_rest(lister, &cursor, out);
}

/* A parallel view's state follows from the last range and the elements behind it. */
static bool skim_batch(void *lister, const struct sl_batch *batch, sl_text *scratch)
{
    const struct sl_trail *trail = batch->trail;
    struct sl_cursor cursor;

    sl_lister_begin(lister, &cursor, batch);
    cursor.edge_at = trail->edges.count - (trail->edges.count > 0);
    while (cursor.event_at < trail->events.count &&
           trail->events.items[cursor.event_at].after < cursor.edge_at)
        cursor.event_at++;
    scratch->count = 0;
    return list_rest(lister, &cursor, scratch);
}

static bool save_track(void *cache, uint32_t source, sl_text *carried)
{
    const struct sl_lister *lister = cache;
    const struct sl_track *track = &lister->tracks[source];
    size_t state_size = lister->listing->view->state_size;
    char *out = sl_text_room(carried, state_size + track->held.count);

    if (!out)
        return false;
    out = sl_put_bytes(out, track->state, state_size);
    if (track->held.count)
        out = sl_put_bytes(out, track->held.items, track->held.count);
    sl_text_end_at(carried, out);
    return true;
}

static bool restore_track(void *cache, uint32_t source, const sl_text *carried)
{
    const struct sl_lister *lister = cache;
    struct sl_track *track = &lister->tracks[source];
    size_t state_size = lister->listing->view->state_size;
    size_t held_size = carried->count - state_size;

    memcpy(track->state, carried->items, state_size);
    track->held.count = 0;

    char *out = sl_text_room(&track->held, held_size);
    if (out)
        sl_text_end_at(&track->held, sl_put_bytes(out, carried->items + state_size, held_size));
    return out;
}

static bool write_text(void *user, const char *text, size_t size)
{
    struct sl_sink sink = ((const struct shared *)user)->listing->sink;
    return sink.write(sink.user, text, size);
}

static enum sl_status list_on_all_threads(const struct sl_job *job,
                                          const struct sl_listing *listing,
                                          struct sl_result *result)
{
    struct shared shared = {job, listing};
    struct sl_renderer renderer = {.user = &shared,
                                   .open = open_lister,
                                   .close = close_lister,
                                   .format = format_batch,
                                   .save = listing->view->state_size ? save_track : NULL,
                                   .restore = restore_track,
                                   .skim = skim_batch,
                                   .write = write_text};

    return sl_render(job, &renderer, result);
}

static size_t count_sources(const struct sl_job *job, bool (*test)(const struct sl_source *))
{
    size_t count = 0;

    for (uint32_t i = 0; i < job->capture->sources.count; i++)
        count += sl_job_selects(job, i) && test(&job->capture->sources.items[i].config);
    return count;
}

static bool may_have_times(const struct sl_source *source)
{
    return sl_source_has(source, SL_FEATURE_TIMESTAMPS) || sl_source_is_software(source);
}

bool sl_sources_have_times(const struct sl_job *job)
{
    return count_sources(job, may_have_times) > 1;
}

/* Elements that nobody looks at would only slow the decoder down. */
static uint32_t wanted_kinds(const struct sl_listing *listing)
{
    const uint32_t always = SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) |
                            SL_KIND_BIT(SL_ELEMENT_STM) | SL_KIND_BIT(SL_ELEMENT_ITM) |
                            SL_KIND_BIT(SL_ELEMENT_END);

    return always | listing->view->needed_kinds | sl_shown_kinds(listing);
}

static bool write_header(const struct sl_listing *listing, const struct sl_capture *capture)
{
    const char *header = listing->view->csv_header;
    const char *end = sl_trace_ids_repeat(capture) ? ",source\n" : "\n";

    return listing->sink.write(listing->sink.user, header, strlen(header)) &&
           listing->sink.write(listing->sink.user, end, strlen(end));
}

enum sl_status sl_list(const struct sl_job *job, const struct sl_listing *listing,
                       struct sl_result *result)
{
    struct sl_job own = *job;
    /* A batch does not tell the time of software trace that came before it. */
    bool is_parallel = listing->view->is_parallel && !listing->by_time && !listing->last &&
                       count_sources(job, sl_source_is_software) == 0;

    own.threads = SL_MIN(job->threads, MOST_THREADS);
    own.options.ordered = true;
    own.options.kinds = wanted_kinds(listing);
    if (listing->format == SL_LIST_CSV && !write_header(listing, job->capture))
        return SL_ERR_IO;
    SL_TRY(is_parallel ? list_on_all_threads(&own, listing, result)
                       : sl_list_in_lanes(&own, listing, result));
    return sl_symbols_ran_out_of_memory(listing->symbols) ? SL_ERR_MEMORY : SL_OK;
}
