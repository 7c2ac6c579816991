/* A job's counts are held by the capture's own images until it ends. Only then is it known which of
 * them ran: what a thread counted on a wrong guess is taken back, and must leave no entry or name.
 */
#include "analysis/counts.h"
#include "analysis/losses.h"

#include <stdlib.h>

struct spot {
    struct sl_image_counts *holder; /* NULL if memory ran out */
    uint64_t offset, span;
};

/* `image` may be NULL. Returns NULL if memory runs out. */
static struct sl_image_counts *holder_of(struct sl_count_adder *adder, const struct sl_image *image)
{
    struct sl_image_counts **holder = &adder->holders.items[image ? image->index + 1 : 0];

    if (!*holder && SL_RESERVE(adder->held.images, 1) && (*holder = calloc(1, sizeof **holder))) {
        (*holder)->image = image ? adder->capture->images.items[image->index] : NULL;
        (*holder)->index = (uint32_t)adder->held.images.count;
        adder->held.images.items[adder->held.images.count++] = *holder;
    }
    return *holder;
}

static struct spot spot_of(struct sl_count_adder *adder, const struct sl_place *place,
                           uint64_t address)
{
    struct sl_file_place file = sl_file_place_of(place->code, place->spaces, address);
    return (struct spot){holder_of(adder, file.image), file.offset, file.span};
}

/* A debug file has no code to cut T32 by later, so that is done now, with the dump's. */
static bool end_span_with_function(struct sl_counts *counts, struct spot *spot)
{
    const struct sl_image_counts *entry = sl_counts_of_image(counts, spot->holder->image);
    const struct sl_binary *binary = entry ? sl_counts_binary(counts, entry) : NULL;
    if (!binary)
        return false;

    uint64_t address = sl_binary_link_address(binary, spot->offset), end;
    sl_binary_function_at(binary, address, &end);
    spot->span = SL_MIN(spot->span, end - address);
    return true;
}

/* A range can run on from one dump into the next. */
static bool add_range(struct sl_count_adder *adder, const struct sl_range_count *counted)
{
    const struct sl_range *range = &counted->range;
    struct sl_counted_run rest = sl_run_of(range);

    rest.count = counted->hits[0] + counted->hits[1];
    rest.taken = sl_range_ends_in_branch(range) ? counted->hits[1] : 0;
    rest.cycles = counted->cycles;
    rest.thread = counted->place.thread;
    while (rest.size && (rest.count || rest.taken || rest.cycles)) {
        struct spot spot = spot_of(adder, &counted->place, rest.start);
        if (!spot.holder || (spot.holder->image && spot.holder->image->debug_only &&
                             !end_span_with_function(adder->counts, &spot)))
            return false;

        struct sl_counted_run run = sl_cut_placed_run(&rest, &counted->place, spot.span);
        run.start = spot.offset;
        if (!sl_counts_post_run(&adder->held, spot.holder, &run))
            return false;
    }
    return true;
}

static bool add_jump(struct sl_count_adder *adder, const struct sl_pair_count *pair)
{
    struct spot from = spot_of(adder, &pair->place, pair->from);
    struct spot to = spot_of(adder, &pair->place, pair->to);

    return from.holder && to.holder &&
           sl_counts_post_jump(
               &adder->held, from.holder,
               &(struct sl_jump){from.offset, to.offset, pair->hits, to.holder->index, pair->role});
}

static bool add_direct_jump(struct sl_count_adder *adder, const struct sl_range_count *counted)
{
    const struct sl_range *range = &counted->range;
    struct sl_pair_count pair = {counted->place, range->end - range->last_size, counted->target,
                                 counted->hits[1], range->role};

    return range->waypoint != SL_WAYPOINT_DIRECT || !pair.hits || add_jump(adder, &pair);
}

static bool take_counts(void *user, struct sl_result *result)
{
    struct sl_count_adder *adder = user;
    bool ok = SL_EXTEND(adder->holders, adder->capture->images.count + 1);

    SL_EACH (pair, result->pairs)
        ok = ok && (!adder->with_jumps || add_jump(adder, pair));
    SL_EACH (counted, result->ranges)
        ok = ok && add_range(adder, counted) &&
             (!adder->with_jumps || add_direct_jump(adder, counted));
    result->ranges.count = result->pairs.count = 0;
    return ok;
}

struct sl_count_taker sl_count_adder_taker(struct sl_count_adder *adder)
{
    return (struct sl_count_taker){take_counts, adder};
}

void sl_count_adder_release(struct sl_count_adder *adder)
{
    SL_EACH (holder, adder->held.images) {
        sl_counts_clear_image(*holder);
        free(*holder);
    }
    free(adder->held.images.items);
    free(adder->holders.items);
}

static bool holds_any(const struct sl_image_counts *holder)
{
    return holder->runs.count || holder->jumps.count;
}

/* Marks the images that ran or were jumped to. */
static bool mark_reached(struct sl_counts *held, bool *is_reached)
{
    SL_EACH (holder, held->images) {
        if (!sl_ledger_close(&(*holder)->runs) || !sl_ledger_close(&(*holder)->jumps))
            return false;
        is_reached[(*holder)->index] |= holds_any(*holder);
        for (struct sl_jump_cursor at = sl_jumps_of(*holder); sl_next_jump(&at);)
            is_reached[at.jump.to_image] = true;
    }
    return true;
}

static bool find_entries(struct sl_count_adder *adder, uint32_t *indices)
{
    size_t count = adder->held.images.count;
    bool *is_reached = calloc(count + 1, sizeof *is_reached);
    bool ok = is_reached && mark_reached(&adder->held, is_reached);

    for (uint32_t i = 0; ok && i < count; i++) {
        const struct sl_image_counts *entry = adder->held.images.items[i];

        if (is_reached[i])
            ok = (entry = sl_counts_of_image(adder->counts, entry->image)) != NULL;
        indices[i] = ok ? entry->index : 0;
    }
    free(is_reached);
    return ok;
}

static bool move_held(struct sl_count_adder *adder)
{
    size_t count = adder->held.images.count;
    uint32_t *indices = calloc(count + 1, sizeof *indices);
    bool ok = indices && find_entries(adder, indices), any_moves = false;

    for (uint32_t i = 0; ok && i < count; i++)
        any_moves |= indices[i] != i;
    for (uint32_t i = 0; ok && i < count; i++) {
        struct sl_image_counts *holder = adder->held.images.items[i];
        if (!holds_any(holder))
            continue;

        struct sl_image_counts *entry = adder->counts->images.items[indices[i]];
        ok = (!any_moves || sl_counts_renumber_targets(&adder->held, holder, indices)) &&
             sl_ledger_absorb(&entry->runs, &holder->runs) &&
             sl_ledger_absorb(&entry->jumps, &holder->jumps);
    }
    free(indices);
    return ok;
}

static bool add_threads(struct sl_counts *counts, const struct sl_capture *capture)
{
    SL_EACH (thread, capture->threads) {
        struct sl_thread copy = {thread->process, thread->thread, NULL};
        if (!SL_RESERVE(counts->threads, 1) ||
            (thread->name && !(copy.name = strdup(thread->name))))
            return false;
        counts->threads.items[counts->threads.count++] = copy;
    }
    return true;
}

static void add_totals(struct sl_count_totals *totals, const struct sl_totals *sum)
{
    totals->captures++;
    totals->bytes += sum->bytes;
    totals->unsynced_bytes += sum->unsynced_bytes;
    totals->gaps += sum->gaps;
    totals->lost_branches += sum->atoms_lost;
    totals->unknown_paths += sum->elements[SL_ELEMENT_UNKNOWN_PATH];
}

bool sl_count_adder_finish(struct sl_count_adder *adder, struct sl_result *result)
{
    struct sl_totals sum = sl_sum_totals(adder->capture, result);

    add_totals(&adder->counts->totals, &sum);
    return add_threads(adder->counts, adder->capture) &&
           sl_counts_add_images(adder->counts, adder->capture) && take_counts(adder, result) &&
           move_held(adder);
}

bool sl_counts_add(struct sl_counts *counts, const struct sl_capture *capture,
                   struct sl_result *result, bool with_jumps)
{
    struct sl_count_adder adder = {.counts = counts, .capture = capture, .with_jumps = with_jumps};
    bool ok = sl_count_adder_finish(&adder, result);

    sl_count_adder_release(&adder);
    return ok;
}
