/* Looks for images that hold the right code at the wrong address, as under KASLR or for a PIE. */
#include "analysis/doctor/exam.h"
#include "analysis/doctor/locate.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ROUNDS = 4,
    SEARCH_BUDGET = 64 << 20, /* bytes of code in a round */
    LANDSLIDE = 12,           /* votes that chance does not give, if they are most of those cast */
    CLEAN_RUN = 160           /* instructions that unrelated code does not follow */
};

struct search {
    struct sl_exam *exam;
    struct sl_trial trial;
    const struct sl_source *config;
    SL_ARRAY(struct sl_target) targets; /* those that no trusted image explains */
    uint64_t offset;                    /* of the first trouble */
    uint64_t budget;
    struct sl_finding *finding; /* about the latest shift, or NULL */
    uint64_t shift;
};

/* The image's largest region, or NULL if it has no code. */
static const struct sl_region *main_region(const struct sl_capture *capture,
                                           const struct sl_image *image)
{
    const struct sl_region *largest = NULL;

    SL_EACH (code, capture->code_maps)
        SL_EACH (region, (*code)->regions)
            if (region->image == image && region->bytes &&
                (!largest || region->last - region->first > largest->last - largest->first))
                largest = region;
    return largest;
}

static void move_image(struct sl_capture *capture, const struct sl_image *image, uint64_t shift)
{
    SL_EACH (code, capture->code_maps) {
        SL_EACH (region, (*code)->regions) {
            if (region->image == image && region->first + shift <= region->last + shift) {
                region->first += shift;
                region->last += shift;
            }
        }
    }
}

/* What --image takes after the @. */
static uint64_t stated_address(const struct sl_region *region)
{
    uint64_t address = region->first - region->file_offset;

    if (region->image->state == SL_IMAGE_ELF)
        SL_EACH (segment, region->image->segments)
            if (region->file_offset - segment->offset < segment->size)
                return address + segment->offset - segment->address;
    return address;
}

static void repair(struct sl_exam *exam, struct sl_finding *finding, const struct sl_region *region,
                   uint64_t shift)
{
    const struct sl_image *image = region->image;

    sl_say(&finding->change, "%smoved %s from 0x%" PRIx64 " to 0x%" PRIx64,
           finding->change.text ? ", " : "", image->name, region->first, region->first + shift);
    move_image(exam->capture, image, shift);
    sl_say(&finding->fix, "%s `--image %s@0x%" PRIx64 "`.", finding->fix.text ? " And" : "Use",
           image->path ? image->path : image->name, stated_address(region));
}

enum sl_status sl_check_odd_addresses(struct sl_exam *exam)
{
    SL_EACH (image, exam->capture->images) {
        const struct sl_region *region = main_region(exam->capture, *image);
        if (!region || !((region->first ^ region->file_offset) & region->first & 1))
            continue;

        struct sl_finding *finding = sl_find(exam, SL_CAUSE_IMAGE_OFFSET, NULL);
        sl_say(&finding->evidence,
               "%s is placed at the odd address 0x%" PRIx64 ", which looks like a Thumb entry "
               "point, not a load address: bit 0 only marks the instruction set.",
               (*image)->name, region->first);
        repair(exam, finding, region, UINT64_MAX);
        SL_TRY(sl_measure_repair(exam, finding));
    }
    return SL_OK;
}

/* Decodes the sample with no code but this region's, so that the score is about it alone. */
static struct sl_score try_shift(struct search *search, const struct sl_region *region,
                                 uint64_t shift)
{
    struct sl_region moved = *region;
    struct sl_code code = {.regions = {&moved, 1, 1}};
    struct sl_trial trial = search->trial;

    moved.first += shift;
    moved.last += shift;
    trial.chooser = (struct sl_chooser){.user = &code};
    sl_graph_clear(trial.graph);

    struct sl_score score = sl_trial_run(&trial, search->config, UINT64_MAX);
    sl_graph_clear(trial.graph);
    return score;
}

static bool runs_cleanly(const struct sl_score *score, uint64_t least)
{
    return score->instructions >= least + score->code_faults * 4 * CLEAN_RUN;
}

static int by_address(const void *left, const void *right)
{
    const struct sl_target *a = left, *b = right;
    return SL_COMPARE(a->address, b->address);
}

static bool is_trusted(const struct sl_exam *exam, const struct sl_image *image)
{
    const struct sl_image_survey *seen = image ? &exam->survey.images[image->index] : NULL;
    return seen && seen->branches && !sl_image_is_suspect(seen);
}

/* Without code, the blocks of the graph are just the addresses that the trace gives. */
static bool gather_targets(struct search *search)
{
    struct sl_trial trial = search->trial;
    struct sl_graph *graph = trial.graph;

    trial.chooser = (struct sl_chooser){0};
    sl_graph_clear(graph);
    sl_trial_run(&trial, search->config, UINT64_MAX);
    for (uint32_t block = SL_BLOCK_FIRST_REAL; block < graph->block_count; block++) {
        const struct sl_range *range = &graph->ranges[(size_t)block * 2];
        if (!is_trusted(search->exam,
                        sl_image_at(search->exam->capture, trial.source, range->start)) &&
            !SL_APPEND(search->targets, (struct sl_target){range->start, range->isa}))
            return false;
    }
    SL_SORT(search->targets, by_address);

    size_t kept = 0;
    SL_EACH (target, search->targets)
        if (!kept || target->address != search->targets.items[kept - 1].address)
            search->targets.items[kept++] = *target;
    search->targets.count = kept;
    return true;
}

static void report(struct search *search, const struct sl_region *region,
                   struct sl_placement placement, const struct sl_score *before,
                   const struct sl_score *after)
{
    struct sl_finding *finding =
        sl_find_in(search->exam, SL_CAUSE_IMAGE_OFFSET, search->trial.source);
    bool is_down = placement.shift >> 63;

    sl_point_at(finding, search->offset);
    sl_say(&finding->evidence,
           "At 0x%" PRIx64 ", %s explains %" PRIu64
           " instructions of a sample and is contradicted %" PRIu64 " times. Moved %s by 0x%" PRIx64
           " it explains %" PRIu64 " and is contradicted %" PRIu64
           " times, and %u of %u traced addresses land just after a call or a jump.",
           region->first, region->image->name, before->instructions, before->code_faults,
           is_down ? "down" : "up", is_down ? -placement.shift : placement.shift,
           after->instructions, after->code_faults, placement.votes, placement.voters);
    search->finding = finding;
    search->shift = placement.shift;
    repair(search->exam, finding, region, placement.shift);
}

static bool is_landslide(struct sl_placement placement)
{
    return placement.votes >= LANDSLIDE && placement.votes * 3 >= placement.voters * 2;
}

static bool relocate(struct search *search, const struct sl_region *region)
{
    struct sl_placement placements[SL_PLACEMENTS], best = {0};
    struct sl_score after = {0};

    search->budget -= SL_MIN(search->budget, region->last - region->first);
    if (!sl_locate_region(region, search->targets.items, search->targets.count, placements))
        return false;
    for (size_t i = 0; i < SL_PLACEMENTS; i++) {
        if (!placements[i].shift && is_landslide(placements[i]))
            return true;
        if (placements[i].votes < 2 || placements[i].votes * 4 < placements[i].voters ||
            placements[i].votes * 2 < best.votes || !placements[i].shift)
            continue;

        struct sl_score score = try_shift(search, region, placements[i].shift);
        bool fits = runs_cleanly(&score, placements[i].shift % 4096 ? 4 * CLEAN_RUN : CLEAN_RUN) ||
                    (is_landslide(placements[i]) && placements[i].votes >= 2 * LANDSLIDE);
        if (fits && (!best.votes || score.cost < after.cost)) {
            best = placements[i];
            after = score;
        }
    }

    struct sl_score before = best.votes ? try_shift(search, region, 0) : after;
    if (after.instructions > before.instructions || after.code_faults * 4 < before.code_faults)
        report(search, region, best, &before, &after);
    return true;
}

static bool overlaps_moved_code(const struct sl_capture *capture, const struct sl_region *region,
                                const bool *moved)
{
    SL_EACH (image, capture->images) {
        const struct sl_region *other =
            moved[(*image)->index] ? main_region(capture, *image) : NULL;
        if (other && other->first <= region->last && region->first <= other->last)
            return true;
    }
    return false;
}

/* Images that were loaded together move together, even those too little used to have a vote. */
static bool moves_along(struct search *search, const struct sl_region *region, const bool *moved)
{
    struct sl_score there = try_shift(search, region, search->shift);

    if (there.instructions ? !runs_cleanly(&there, 1)
                           : !overlaps_moved_code(search->exam->capture, region, moved))
        return false;
    repair(search->exam, search->finding, region, search->shift);
    return true;
}

static void search_images(struct search *search, bool *moved)
{
    const struct sl_capture *capture = search->exam->capture;

    for (size_t pass = 0; pass < 3; pass++) {
        SL_EACH (image, capture->images) {
            const struct sl_region *region = main_region(capture, *image);
            bool is_contradicted = search->exam->survey.images[(*image)->index].contradictions;
            uint64_t first = region ? region->first : 0;

            if (!region || moved[(*image)->index] || is_trusted(search->exam, *image))
                continue;
            if (search->finding)
                moves_along(search, region, moved);
            else if (pass < 2 && is_contradicted == !pass && search->budget &&
                     !relocate(search, region))
                search->exam->out_of_memory = true;
            moved[(*image)->index] = region->first != first;
        }
    }
}

/* The earliest contradiction in a suspect image, or else the most visited page without code. */
static const struct sl_element *find_trouble(const struct sl_exam *exam, const bool *moved)
{
    const struct sl_sign *busiest = NULL;
    const struct sl_image_survey *worst = NULL;
    bool any_candidate = false;

    SL_EACH (image, exam->capture->images) {
        const struct sl_image_survey *seen = &exam->survey.images[(*image)->index];
        if (moved[(*image)->index] || !(*image)->bytes || is_trusted(exam, *image))
            continue;
        any_candidate = true;
        if (seen->contradictions && (!worst || seen->contradictions > worst->contradictions))
            worst = seen;
    }
    SL_EACH (sign, exam->survey.signs)
        if (sign->kind == SL_SIGN_NEW_PAGE && (!busiest || sign->visits > busiest->visits))
            busiest = sign;
    if (worst)
        return &worst->first;
    return busiest && any_candidate ? &busiest->element : NULL;
}

static enum sl_status search_round(struct sl_exam *exam, const struct sl_element *trouble,
                                   bool *moved)
{
    struct search search = {.exam = exam,
                            .config = &exam->capture->sources.items[trouble->source].config,
                            .offset = trouble->offset,
                            .budget = SEARCH_BUDGET};
    struct sl_samples *samples =
        sl_prepare_trial(exam, trouble->source, trouble->offset, &search.trial);
    bool gathered = samples && gather_targets(&search);

    if (gathered)
        search_images(&search, moved);
    sl_graph_clear(exam->graph);
    sl_samples_free(samples);
    free(search.targets.items);
    if (!gathered)
        return SL_ERR_MEMORY;
    return search.finding ? sl_measure_repair(exam, search.finding) : SL_END;
}

enum sl_status sl_check_image_addresses(struct sl_exam *exam)
{
    bool *moved = calloc(exam->capture->images.count + 1, sizeof *moved);
    enum sl_status status = moved ? SL_OK : SL_ERR_MEMORY;

    for (int round = 0; round < ROUNDS && status == SL_OK; round++) {
        const struct sl_element *trouble = find_trouble(exam, moved);
        status = trouble ? search_round(exam, trouble, moved) : SL_END;
    }
    free(moved);
    return status == SL_END ? SL_OK : status;
}
