#include "analysis/counts.h"

#include "analysis/losses.h"

#include <stdlib.h>

enum { RANGES_FREED_AT_ONCE = 1 << 16 };

struct sl_counts *sl_counts_new(const struct sl_open_options *options)
{
    struct sl_counts *counts = calloc(1, sizeof *counts);

    if (counts && !(counts->symbols = sl_symbols_new(options))) {
        free(counts);
        return NULL;
    }
    return counts;
}

void sl_counts_free(struct sl_counts *counts)
{
    if (!counts)
        return;
    sl_symbols_free(counts->symbols);
    SL_EACH (entry, counts->images) {
        free((*entry)->runs.items);
        free((*entry)->jumps.items);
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

struct adder {
    struct sl_counts *counts;
    struct sl_image_counts **entries; /* by the index of the capture's image */
};

struct spot {
    struct sl_image_counts *entry; /* NULL if memory ran out */
    uint64_t offset, span;
};

static struct spot spot_of(struct adder *adder, const struct sl_place *place, uint64_t address)
{
    struct sl_file_place file = sl_file_place_of(place->code, place->spaces, address);
    struct sl_image_counts *entry = file.image ? adder->entries[file.image->index] : NULL;

    if (!entry)
        entry = sl_counts_of_image(adder->counts, file.image);
    if (file.image)
        adder->entries[file.image->index] = entry;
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
static bool add_range(struct adder *adder, const struct sl_range_count *counted)
{
    const struct sl_range *range = &counted->range;
    struct sl_counted_run rest = sl_run_of(range);

    rest.count = counted->hits[0] + counted->hits[1];
    rest.taken = sl_range_ends_in_branch(range) ? counted->hits[1] : 0;
    rest.cycles = counted->cycles;
    rest.thread = counted->place.thread;
    while (rest.size && (rest.count || rest.cycles)) {
        struct spot spot = spot_of(adder, &counted->place, rest.start);
        if (spot.entry && spot.entry->image->debug_only)
            spot.span = span_in_function(adder->counts, &spot);

        struct sl_counted_run run = sl_cut_placed_run(&rest, &counted->place, spot.span);
        run.start = spot.offset;
        if (!spot.entry || !SL_APPEND(spot.entry->runs, run))
            return false;
    }
    return true;
}

static bool add_jump(struct adder *adder, const struct sl_pair_count *pair)
{
    struct spot from = spot_of(adder, &pair->place, pair->from);
    struct spot to = spot_of(adder, &pair->place, pair->to);
    struct sl_jump jump = {from.offset, to.offset, to.entry, pair->hits, pair->role};

    return from.entry && to.entry && (!jump.count || SL_APPEND(from.entry->jumps, jump));
}

static bool add_direct_jump(struct adder *adder, const struct sl_range_count *counted)
{
    const struct sl_range *range = &counted->range;
    struct sl_pair_count pair = {counted->place, range->end - range->last_size, counted->target,
                                 counted->hits[1], range->role};

    return range->waypoint != SL_WAYPOINT_DIRECT || !pair.hits || add_jump(adder, &pair);
}

/* The ranges can be most of the process's memory, so they give it back as they go. */
static bool take_ranges(struct adder *adder, struct sl_result *result, bool with_jumps)
{
    while (result->ranges.count) {
        const struct sl_range_count *counted = &result->ranges.items[--result->ranges.count];

        if (!add_range(adder, counted) || (with_jumps && !add_direct_jump(adder, counted)))
            return false;
        if (result->ranges.count % RANGES_FREED_AT_ONCE == 0)
            SL_TRIM(result->ranges);
    }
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
    struct adder adder = {counts, calloc(capture->images.count + 1, sizeof(void *))};
    struct sl_totals sum = sl_sum_totals(capture, result);
    bool ok = adder.entries && add_threads(counts, capture);

    add_totals(&counts->totals, &sum);
    SL_EACH (image, capture->images)
        if (ok && (*image)->state == SL_IMAGE_ELF)
            ok = (adder.entries[(*image)->index] = sl_counts_of_image(counts, *image)) != NULL;
    SL_EACH (pair, result->pairs)
        ok = ok && (!with_jumps || add_jump(&adder, pair));
    result->pairs.count = 0;
    SL_TRIM(result->pairs);
    ok = ok && take_ranges(&adder, result, with_jumps);
    free(adder.entries);
    sl_counts_compact(counts);
    return ok;
}
