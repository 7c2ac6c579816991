#include "analysis/counts.h"

#include "analysis/losses.h"

#include <stdlib.h>

struct sl_counts *sl_counts_new(const struct sl_open_options *options)
{
    struct sl_counts *counts = calloc(1, sizeof *counts);

    if (counts && !(counts->symbols = sl_symbols_new(options))) {
        free(counts);
        return NULL;
    }
    return counts;
}

void sl_counts_clear_image(struct sl_image_counts *entry)
{
    sl_ledger_release(&entry->runs);
    sl_ledger_release(&entry->jumps);
}

void sl_counts_free(struct sl_counts *counts)
{
    if (!counts)
        return;
    sl_symbols_free(counts->symbols);
    SL_EACH (entry, counts->images) {
        sl_counts_clear_image(*entry);
        free((*entry)->saved_path);
        free(*entry);
    }
    SL_EACH (file, counts->files)
        sl_image_free(*file);
    SL_EACH (thread, counts->threads)
        free(thread->name);
    free(counts->images.items);
    free(counts->files.items);
    free(counts->threads.items);
    free(counts);
}

struct spot {
    struct sl_image_counts *entry; /* NULL if memory ran out */
    uint64_t offset, span;
};

static struct spot spot_of(struct sl_count_adder *adder, const struct sl_place *place,
                           uint64_t address)
{
    struct sl_file_place file = sl_file_place_of(place->code, place->spaces, address);
    struct sl_image_counts *entry = file.image ? adder->entries.items[file.image->index] : NULL;

    if (!entry)
        entry = sl_counts_of_image(adder->counts, file.image);
    if (file.image)
        adder->entries.items[file.image->index] = entry;
    return (struct spot){entry, file.offset, file.span};
}

/* A debug file has no code to cut T32 by later, so that is done now, with the dump's. */
static uint64_t span_in_function(const struct sl_counts *counts, const struct spot *spot)
{
    const struct sl_binary *binary = sl_counts_binary(counts, spot->entry);
    if (!binary)
        return spot->span;

    uint64_t address = sl_binary_link_address(binary, spot->offset), end;
    sl_binary_function_at(binary, address, &end);
    return SL_MIN(spot->span, end - address);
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
        if (spot.entry && spot.entry->image->debug_only)
            spot.span = span_in_function(adder->counts, &spot);

        struct sl_counted_run run = sl_cut_placed_run(&rest, &counted->place, spot.span);
        run.start = spot.offset;
        if (!spot.entry || !sl_counts_post_run(adder->counts, spot.entry, &run))
            return false;
    }
    return true;
}

static bool add_jump(struct sl_count_adder *adder, const struct sl_pair_count *pair)
{
    struct spot from = spot_of(adder, &pair->place, pair->from);
    struct spot to = spot_of(adder, &pair->place, pair->to);

    return from.entry && to.entry &&
           sl_counts_post_jump(
               adder->counts, from.entry,
               &(struct sl_jump){from.offset, to.offset, pair->hits, to.entry->index, pair->role});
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
    bool ok = SL_EXTEND(adder->entries, adder->capture->images.count);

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
    free(adder->entries.items);
}

bool sl_counts_add_images(struct sl_counts *counts, const struct sl_capture *capture)
{
    SL_EACH (image, capture->images)
        if ((*image)->state == SL_IMAGE_ELF && !sl_counts_of_image(counts, *image))
            return false;
    return true;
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

bool sl_counts_add(struct sl_counts *counts, const struct sl_capture *capture,
                   struct sl_result *result, bool with_jumps)
{
    struct sl_count_adder adder = {.counts = counts, .capture = capture, .with_jumps = with_jumps};
    struct sl_totals sum = sl_sum_totals(capture, result);
    bool ok = add_threads(counts, capture) && sl_counts_add_images(counts, capture) &&
              take_counts(&adder, result);

    add_totals(&counts->totals, &sum);
    sl_count_adder_release(&adder);
    return ok;
}
