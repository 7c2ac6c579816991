#include "output/listing/listing.h"

#include "output/listing/lister.h"
#include "output/listing/merge.h"
#include "pipeline/render.h"
#include "protocol/features.h"
#include "util/error.h"

#include <stdlib.h>

struct shared {
    const struct sl_job *job;
    const struct sl_listing *listing;
};

/* One thread's. */
struct hand {
    struct sl_lister lister;
    struct sl_cursor cursor;
};

static void close_hand(void *cache)
{
    struct hand *hand = cache;

    sl_edge_cache_release(&hand->cursor.cache);
    sl_lister_release(&hand->lister);
    free(hand);
}

static void *open_hand(void *user)
{
    const struct shared *shared = user;
    struct hand *hand = calloc(1, sizeof *hand);

    if (!hand)
        return NULL;
    hand->cursor.cache_limit = SL_EDGE_TEXT_BUDGET / shared->job->threads;
    if (sl_lister_init(&hand->lister, shared->listing, shared->job->capture))
        return hand;
    close_hand(hand);
    return NULL;
}

static bool format_batch(void *cache, const struct sl_batch *batch, sl_text *out)
{
    struct hand *hand = cache;

    hand->lister.out = out;
    sl_lister_begin(&hand->lister, &hand->cursor, batch);
    while (sl_cursor_has_more(&hand->cursor)) {
        if (!sl_lister_step(&hand->lister, &hand->cursor))
            return false;
    }
    return true;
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
    struct sl_renderer renderer = {&shared, open_hand, close_hand, format_batch, write_text};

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
    const uint32_t for_tracks = SL_KIND_BIT(SL_ELEMENT_CONTEXT) |
                                SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) | SL_KIND_BIT(SL_ELEMENT_STM) |
                                SL_KIND_BIT(SL_ELEMENT_ITM);

    return for_tracks | listing->view->needed_kinds | sl_shown_kinds(listing);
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

    own.options.ordered = true;
    own.options.kinds = wanted_kinds(listing);
    if (listing->format == SL_LIST_CSV && !write_header(listing, job->capture))
        return SL_ERR_IO;
    SL_TRY(is_parallel ? list_on_all_threads(&own, listing, result)
                       : sl_list_in_lanes(&own, listing, result));
    return sl_symbols_ran_out_of_memory(listing->symbols) ? SL_ERR_MEMORY : SL_OK;
}
