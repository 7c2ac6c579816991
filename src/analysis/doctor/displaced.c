/* Looks for images that hold the right code at the wrong address, as under KASLR or for a PIE. */
#include "analysis/doctor/locate.h"
#include "analysis/doctor/move.h"
#include "analysis/doctor/syncs.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_ROUNDS = 24,
    MOST_FAILURES = 8,
    NEAR = 1 << 14,
    FAR = 1 << 24,
    SEARCH_BUDGET = 32 << 20, /* bytes of code to search in vain */
    TRIAL_BYTES = 8 << 10,    /* beyond the trouble */
    TRUSTED_BRANCHES = 16,
    LANDSLIDE = 12, /* votes that chance does not give, if they are most of those cast */
    CLEAN_RUN = 16, /* blocks that unrelated code does not follow */
    PAGE = 4096
};

/* Each round takes one place of trouble, and tries to move some image there. */
struct search {
    struct sl_exam *exam;
    bool *moved; /* by image */
    uint64_t budget;
    uint64_t failures[MOST_FAILURES]; /* addresses of troubles that no shift explained */
    size_t failure_count;
    size_t finding; /* plus one: the latest */
    uint64_t shift; /* that it made */

    struct sl_element trouble;
    struct sl_trial trial;
    SL_ARRAY(struct sl_target) targets; /* those that no trusted image explains */
};

static const struct sl_source *config_of(const struct search *search)
{
    return &search->exam->capture->sources.items[search->trial.source].config;
}

static struct sl_finding *latest_finding(const struct search *search)
{
    return &search->exam->diagnosis->findings.items[search->finding - 1];
}

struct agreement {
    struct sl_score score;
    uint64_t blocks; /* distinct ones that were followed, since one hot loop proves little */
};

/* Decodes the sample with no code but this region's, so that the result is about it alone. */
static struct agreement try_shift(struct search *search, const struct sl_region *region,
                                  uint64_t shift)
{
    struct sl_region moved = *region;
    struct sl_code code = {.regions = {&moved, 1, 1}};
    struct sl_trial trial = search->trial;

    moved.first += shift;
    moved.last += shift;
    trial.chooser = (struct sl_chooser){.user = &code};
    trial.size = (size_t)SL_MIN(2 * sl_sync_distance(search->exam, trial.source), SIZE_MAX / 4) +
                 TRIAL_BYTES;
    sl_graph_clear(trial.graph);

    struct agreement agreement = {sl_trial_run(&trial, config_of(search), UINT64_MAX), 0};
    for (uint32_t block = SL_BLOCK_FIRST_REAL; block < trial.graph->block_count; block++) {
        const struct sl_range *range = &trial.graph->ranges[(size_t)block * 2];
        agreement.blocks += range->instructions && range->waypoint;
    }
    sl_graph_clear(trial.graph);
    return agreement;
}

static bool runs_cleanly(const struct agreement *agreement, uint64_t least_blocks)
{
    return agreement->blocks >= least_blocks + agreement->score.code_faults * 2 * CLEAN_RUN;
}

static int by_address(const void *left, const void *right)
{
    const struct sl_target *a = left, *b = right;
    return SL_COMPARE(a->address, b->address);
}

/* One contradiction can lose a long run of trace, so few of them need not mean that all is well. */
static bool is_trusted(const struct sl_exam *exam, const struct sl_image *image)
{
    const struct sl_image_survey *seen = image ? &exam->survey.images[image->index] : NULL;

    return seen && seen->branches >= TRUSTED_BRANCHES && !sl_image_is_suspect(seen) &&
           (!seen->contradictions || sl_lost_to_faults(&exam->survey) < exam->survey.sum.ranges);
}

/* Without code, the blocks of the graph are just the addresses that the trace gives. */
static bool gather_targets(struct search *search)
{
    struct sl_trial trial = search->trial;
    struct sl_graph *graph = trial.graph;

    search->targets.count = 0;
    trial.chooser = (struct sl_chooser){0};
    sl_graph_clear(graph);
    sl_trial_run(&trial, config_of(search), UINT64_MAX);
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

    sl_point_at(finding, search->trouble.offset);
    sl_say(&finding->evidence,
           "At 0x%" PRIx64 ", %s explains %" PRIu64
           " instructions of a sample and is contradicted %" PRIu64 " times. Moved %s by 0x%" PRIx64
           " it explains %" PRIu64 " and is contradicted %" PRIu64
           " times, and %u of %u traced addresses land just after a call or a jump.",
           region->first, region->image->name, before->instructions, before->code_faults,
           is_down ? "down" : "up", is_down ? -placement.shift : placement.shift,
           after->instructions, after->code_faults, placement.votes, placement.voters);
    search->finding = search->exam->diagnosis->findings.count;
    search->moved[region->image->index] = true;
    search->shift = placement.shift;
    sl_move_image(search->exam, finding, region, placement.shift);
}

static bool is_landslide(struct sl_placement placement)
{
    return placement.votes >= LANDSLIDE && placement.votes * 3 >= placement.voters * 2;
}

/* True if it moved the region's image. */
static bool relocate(struct search *search, const struct sl_region *region)
{
    struct sl_placement placements[SL_PLACEMENTS], best = {0};
    struct sl_score after = {0};

    search->exam->out_of_memory |=
        !sl_locate_region(region, search->trouble.gap.address, search->targets.items,
                          search->targets.count, placements);
    for (const struct sl_placement *next = placements; next < placements + SL_PLACEMENTS; next++) {
        if (!next->shift && is_landslide(*next))
            return false;
        if (next->votes < 2 || next->votes * 4 < next->voters || next->votes * 2 < best.votes ||
            !next->shift)
            continue;

        struct agreement there = try_shift(search, region, next->shift);
        bool fits = runs_cleanly(&there, next->shift % PAGE ? 2 * CLEAN_RUN : CLEAN_RUN / 2) ||
                    (is_landslide(*next) && next->votes >= 2 * LANDSLIDE);
        if (fits && (!best.votes || there.score.cost < after.cost)) {
            best = *next;
            after = there.score;
        }
    }

    struct sl_score before = best.votes ? try_shift(search, region, 0).score : after;
    if (after.instructions <= before.instructions * 3 / 2 &&
        after.code_faults * 4 >= before.code_faults) {
        search->budget -= SL_MIN(search->budget, region->last - region->first);
        return false;
    }
    report(search, region, best, &before, &after);
    return true;
}

/* The main region of an image that may yet move, or NULL. */
static const struct sl_region *candidate(const struct search *search, const struct sl_image *image)
{
    if (search->moved[image->index] || is_trusted(search->exam, image))
        return NULL;
    return sl_main_region(search->exam->capture, image);
}

/* Contradicted images go first: an idle one may well hold a copy of the same code. */
static bool relocate_any(struct search *search)
{
    for (int contradicted = 1; contradicted >= 0; contradicted--) {
        SL_EACH (image, search->exam->capture->images) {
            const struct sl_region *region = candidate(search, *image);
            if (region && search->budget &&
                !search->exam->survey.images[(*image)->index].contradictions == !contradicted &&
                relocate(search, region))
                return true;
        }
    }
    return false;
}

static bool hides_moved_code(const struct search *search, const struct sl_region *region)
{
    const struct sl_capture *capture = search->exam->capture;

    SL_EACH (image, capture->images) {
        const struct sl_region *other =
            search->moved[(*image)->index] ? sl_main_region(capture, *image) : NULL;
        if (!other || other->first > region->last || region->first > other->last)
            continue;
        if (sl_image_at(capture, search->trial.source, SL_MAX(other->first, region->first)) ==
            region->image)
            return true;
    }
    return false;
}

static bool has_target_in(const struct search *search, uint64_t first, uint64_t last)
{
    SL_EACH (target, search->targets)
        if (target->address >= first && target->address <= last)
            return true;
    return false;
}

/* Images that were loaded together move together, even those too little used to have a vote. */
static bool move_along(struct search *search)
{
    bool any = false;

    SL_EACH (image, search->exam->capture->images) {
        const struct sl_region *region = search->finding ? candidate(search, *image) : NULL;
        struct agreement there = {0};
        if (!region)
            continue;
        if (has_target_in(search, region->first + search->shift, region->last + search->shift))
            there = try_shift(search, region, search->shift);
        if (there.score.instructions ? !runs_cleanly(&there, 0) : !hides_moved_code(search, region))
            continue;
        sl_move_image(search->exam, latest_finding(search), region, search->shift);
        any = search->moved[(*image)->index] = true;
    }
    return any;
}

static bool has_failed(const struct search *search, const struct sl_element *trouble,
                       uint64_t reach)
{
    for (size_t i = 0; i < search->failure_count; i++)
        if (trouble->gap.address - search->failures[i] + reach < 2 * reach)
            return true;
    return false;
}

static const struct sl_element *busiest_page(const struct search *search, uint64_t reach)
{
    const struct sl_sign *busiest = NULL;

    SL_EACH (sign, search->exam->survey.signs)
        if (sign->kind == SL_SIGN_NEW_PAGE && sign->visits > (busiest ? busiest->visits : 0) &&
            !has_failed(search, &sign->element, reach))
            busiest = sign;
    return busiest ? &busiest->element : NULL;
}

/* The first contradiction in the most contradicted image, or else the most visited page without
 * code. NULL if there is none, or no image that could move. */
static const struct sl_element *find_trouble(const struct search *search)
{
    const struct sl_survey *survey = &search->exam->survey;
    const struct sl_image_survey *worst = NULL;
    bool any_candidate = false;

    SL_EACH (image, search->exam->capture->images) {
        const struct sl_image_survey *seen = &survey->images[(*image)->index];
        if (!candidate(search, *image))
            continue;
        any_candidate = true;
        if (seen->contradictions > (worst ? worst->contradictions : 0) &&
            !has_failed(search, &seen->first, NEAR))
            worst = seen;
    }
    if (worst || !any_candidate)
        return worst ? &worst->first : NULL;

    /* A kernel without an image has many pages, and must not use up the rounds. */
    const struct sl_element *elsewhere =
        search->failure_count < MOST_FAILURES / 2 ? busiest_page(search, FAR) : NULL;
    return elsewhere ? elsewhere : busiest_page(search, NEAR);
}

static enum sl_status search_round(struct search *search)
{
    struct sl_exam *exam = search->exam;
    struct sl_samples *samples =
        sl_prepare_trial(exam, search->trouble.source, search->trouble.offset, &search->trial);
    bool gathered = samples && gather_targets(search);
    bool moved = gathered && move_along(search);

    if (gathered && !moved && relocate_any(search) && !exam->out_of_memory) {
        move_along(search);
        moved = true;
    }
    sl_graph_clear(exam->graph);
    sl_samples_free(samples);
    if (!gathered || exam->out_of_memory)
        return SL_ERR_MEMORY;
    if (moved)
        return sl_measure_repair(exam, latest_finding(search));
    search->failures[search->failure_count++] = search->trouble.gap.address;
    return SL_OK;
}

enum sl_status sl_check_image_addresses(struct sl_exam *exam)
{
    struct search search = {exam, calloc(exam->capture->images.count + 1, sizeof(bool)),
                            .budget = SEARCH_BUDGET};
    enum sl_status status = search.moved ? SL_OK : SL_ERR_MEMORY;

    if (!exam->survey.contradicted.count && !exam->survey.result.misses.count)
        search.budget = 0;
    for (int round = 0; round < MOST_ROUNDS && status == SL_OK; round++) {
        const struct sl_element *trouble =
            search.budget && search.failure_count < MOST_FAILURES ? find_trouble(&search) : NULL;
        if (!trouble)
            break;
        search.trouble = *trouble;
        status = search_round(&search);
    }
    free(search.targets.items);
    free(search.moved);
    return status;
}
