#include "output/listing/merge.h"

#include "output/listing/lane.h"
#include "output/listing/tail.h"
#include "util/error.h"

#include <stdlib.h>

struct merge;

struct entrant {
    struct sl_lane lane;
    struct merge *merge;
    uint64_t end;         /* with `last`, where its source ends in the capture */
    uint64_t done, total; /* as its walk last reported them */
};

struct merge {
    const struct sl_job *job;
    struct sl_lister lister;
    struct sl_graph *graph; /* one for all lanes, so that memory does not grow with them */
    sl_text text;
    struct sl_result *result;
    struct entrant *entrants;
    size_t count;
    uint64_t done, total;
};

static void add_progress(void *user, uint64_t done, uint64_t total)
{
    struct entrant *entrant = user;
    struct merge *merge = entrant->merge;

    merge->done += done - entrant->done;
    merge->total += total - entrant->total;
    entrant->done = done;
    entrant->total = total;
    if (merge->job->progress)
        merge->job->progress(merge->job->progress_user, merge->done, merge->total);
}

/* Adds the lane's totals and losses to the result, and closes it. */
static enum sl_status retire(struct merge *merge, struct sl_lane *lane)
{
    struct sl_result own = {0};
    enum sl_status status = sl_walk_take_result(lane->walk, &own);

    for (size_t i = 0; status == SL_OK && i < merge->job->capture->sources.count; i++)
        sl_result_add_source(&merge->result->sources[i], &own.sources[i]);
    if (status == SL_OK && !sl_result_absorb(merge->result, &own))
        status = SL_ERR_MEMORY;
    sl_result_release(&own);
    sl_lane_close(lane);
    return status;
}

static enum sl_status fill(struct merge *merge, struct sl_lane *lane)
{
    enum sl_status status;

    while ((status = sl_lane_fill(lane, &merge->lister)) == SL_NEED_INPUT)
        SL_TRY(sl_sink_drain(merge->lister.listing->sink, &merge->text));
    return status == SL_END ? retire(merge, lane) : status;
}

static enum sl_status open_lane(struct merge *merge, uint32_t source)
{
    const struct sl_listing *listing = merge->lister.listing;
    struct entrant *entrant = &merge->entrants[merge->count++];
    struct sl_job job = *merge->job;

    if (listing->last) {
        struct sl_listed_tail tail;
        SL_TRY(sl_find_tail(&job, listing, source, &tail));
        job.selection.tail_bytes = tail.bytes;
        merge->lister.tracks[source].skip = tail.extra_rows;
        entrant->end = tail.end;
    }
    entrant->merge = merge;
    job.graph = merge->graph;
    job.give_hits = listing->view->give_hits;
    job.hits_user = &merge->lister;
    job.progress = add_progress;
    job.progress_user = entrant;
    SL_TRY(sl_lane_open(&entrant->lane, &job, source));
    return fill(merge, &entrant->lane);
}

/* Lists from a filled lane until it ends or its time passes `until`. */
static enum sl_status advance(struct merge *merge, struct sl_lane *lane, uint64_t until)
{
    while (lane->walk && lane->next_time <= until) {
        if (!sl_lister_step(&merge->lister, &lane->cursor))
            return SL_ERR_MEMORY;
        if (merge->text.count >= SL_SINK_PIECE)
            SL_TRY(sl_sink_drain(merge->lister.listing->sink, &merge->text));
        SL_TRY(fill(merge, lane));
    }
    return SL_OK;
}

/* Without timestamps, the source that ends last in the capture most likely ran last. */
static bool comes_before(const struct merge *merge, const struct entrant *a,
                         const struct entrant *b)
{
    return merge->lister.listing->by_time ? a->lane.next_time < b->lane.next_time : a->end < b->end;
}

static struct sl_lane *earliest_lane(struct merge *merge)
{
    struct entrant *earliest = NULL;

    for (size_t i = 0; i < merge->count; i++) {
        struct entrant *entrant = &merge->entrants[i];
        if (entrant->lane.walk && (!earliest || comes_before(merge, entrant, earliest)))
            earliest = entrant;
    }
    return earliest ? &earliest->lane : NULL;
}

static enum sl_status open_lanes(struct merge *merge)
{
    const struct sl_listing *listing = merge->lister.listing;

    if (!listing->by_time && !listing->last)
        return open_lane(merge, SL_ALL_SOURCES);
    for (uint32_t i = 0; i < merge->job->capture->sources.count; i++) {
        if (sl_job_selects(merge->job, i))
            SL_TRY(open_lane(merge, i));
    }
    return SL_OK;
}

static enum sl_status list(struct merge *merge)
{
    SL_TRY(open_lanes(merge));
    for (struct sl_lane *lane; (lane = earliest_lane(merge));)
        SL_TRY(advance(merge, lane, merge->lister.listing->by_time ? lane->next_time : UINT64_MAX));

    const struct sl_listing_view *view = merge->lister.listing->view;
    return !view->finish || view->finish(&merge->lister) ? SL_OK : SL_ERR_MEMORY;
}

enum sl_status sl_list_in_lanes(const struct sl_job *job, const struct sl_listing *listing,
                                struct sl_result *result)
{
    size_t source_count = sl_capture_source_room(job->capture);
    struct merge merge = {.job = job, .graph = sl_graph_new(), .result = result};
    enum sl_status status = SL_ERR_MEMORY;

    merge.entrants = calloc(source_count + 1, sizeof *merge.entrants);
    if (merge.graph && merge.entrants && sl_result_init(result, source_count) &&
        sl_lister_init(&merge.lister, listing, job->capture)) {
        merge.lister.out = &merge.text;
        status = list(&merge);
    }
    if (status == SL_OK)
        status = sl_sink_drain(listing->sink, &merge.text);
    for (size_t i = 0; i < merge.count; i++)
        sl_lane_close(&merge.entrants[i].lane);
    sl_lister_release(&merge.lister);
    sl_graph_free(merge.graph);
    free(merge.entrants);
    free(merge.text.items);
    return status;
}
