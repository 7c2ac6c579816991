#include "analysis/doctor/survey.h"

#include "analysis/losses.h"
#include "pipeline/walk.h"

#include <stdlib.h>

enum { KEPT_SIGNS = 1024, KEPT_ADDRESSES = 1 << 16, PAGE_BITS = 16 };

void sl_survey_release(struct sl_survey *survey)
{
    free(survey->sources);
    free(survey->images);
    free(survey->signs.items);
    sl_map_release(&survey->visited);
    sl_map_release(&survey->contradicted);
    sl_result_release(&survey->result);
    *survey = (struct sl_survey){0};
}

uint64_t sl_lost_to_faults(const struct sl_survey *survey)
{
    uint64_t lost = survey->sum.atoms_lost;

    SL_EACH (miss, survey->result.misses)
        lost -= SL_MIN(lost, miss->atoms_lost);
    return lost;
}

static const struct sl_image *image_in(const struct sl_code *code, uint64_t address,
                                       unsigned spaces)
{
    const struct sl_region *region = sl_code_find(code, address, spaces);
    return region && region->bytes ? region->image : NULL;
}

const struct sl_image *sl_image_at(const struct sl_capture *capture, uint32_t source,
                                   uint64_t address)
{
    const struct sl_chooser *chooser = &capture->sources.items[source].chooser;
    const struct sl_image *image = NULL;

    if (!chooser->choose)
        return image_in(chooser->user, address, SL_SPACE_ANY);
    for (size_t i = 0; !image && i < capture->code_maps.count; i++)
        image = image_in(capture->code_maps.items[i], address, SL_SPACE_ANY);
    return image;
}

/* Fragments lie in any order in their file, but a source's elements go through them in turn. */
static uint32_t fragment_at(const struct sl_buffer *buffer, uint32_t latest, uint64_t offset)
{
    for (size_t i = 0; i < buffer->fragments.count; i++) {
        size_t index = (latest + i) % buffer->fragments.count;
        if (offset - buffer->fragments.items[index].offset < buffer->fragments.items[index].size)
            return (uint32_t)index;
    }
    return latest;
}

static const struct sl_image *contradicted_image(struct sl_source_survey *seen,
                                                 const struct sl_capture *capture,
                                                 const struct sl_element *gap)
{
    const struct sl_capture_source *source = &capture->sources.items[gap->source];
    const struct sl_code *code = sl_fixed_code(source->chooser);

    if (source->chooser.choose) {
        seen->fragment =
            fragment_at(&capture->buffers.items[source->buffer], seen->fragment, gap->offset);
        struct sl_moment moment = {&seen->context, seen->latest_time, seen->turn, gap->source,
                                   seen->fragment};
        code = source->chooser.choose(source->chooser.user, &moment).code;
    }
    return image_in(code, gap->gap.address, SL_SPACE_ANY);
}

static bool add_sign(struct sl_survey *survey, enum sl_sign_kind kind,
                     const struct sl_element *element)
{
    struct sl_source_survey *source = &survey->sources[element->source];
    struct sl_sign sign = {kind, *element, source->latest_time, element->offset, 1, NULL};

    if (kind <= SL_SIGN_TIME_REVERSAL)
        source->first_fault = SL_MIN(source->first_fault, element->offset);
    return source->counts[kind]++ >= KEPT_SIGNS || SL_APPEND(survey->signs, sign);
}

static bool note_visit(struct sl_survey *survey, enum sl_sign_kind kind, uint64_t place,
                       const struct sl_element *element)
{
    uint64_t key = place << 16 | (uint16_t)(element->source << 1 | (kind == SL_SIGN_NEW_PAGE));
    uint64_t *slot = sl_map_find(&survey->visited, key);

    if (slot) {
        survey->signs.items[*slot - 1].last_offset = element->offset;
        survey->signs.items[*slot - 1].visits++;
        return true;
    }
    if (survey->sources[element->source].counts[kind] >= KEPT_SIGNS || key == SL_MAP_NO_KEY)
        return true;
    if (!add_sign(survey, kind, element) || !(slot = sl_map_at(&survey->visited, key)))
        return false;
    *slot = survey->signs.count;
    return true;
}

static bool note_contradiction(struct sl_survey *survey, const struct sl_capture *capture,
                               const struct sl_element *element)
{
    uint64_t key = element->gap.address >> 1;
    const struct sl_image *image =
        contradicted_image(&survey->sources[element->source], capture, element);
    size_t kept = survey->signs.count;
    uint64_t *count = sl_map_find(&survey->contradicted, key);

    if (!count && survey->contradicted.count < KEPT_ADDRESSES &&
        !(count = sl_map_at(&survey->contradicted, key)))
        return false;
    if (count)
        ++*count;
    if (image) {
        struct sl_image_survey *seen = &survey->images[image->index];
        if (!seen->contradictions++)
            seen->first = *element;
    }
    if (!add_sign(survey, SL_SIGN_CONTRADICTION, element))
        return false;
    if (survey->signs.count > kept)
        SL_LAST(survey->signs).image = image;
    return true;
}

static bool note_gap(struct sl_survey *survey, const struct sl_capture *capture,
                     const struct sl_element *element)
{
    struct sl_source_survey *source = &survey->sources[element->source];
    const struct sl_gap *gap = &element->gap;

    if (gap->reason == SL_GAP_OVERFLOW)
        source->first_overflow = SL_MIN(source->first_overflow, element->offset);
    switch (sl_fault_of(gap->reason)) {
    case SL_FAULT_PACKET: return add_sign(survey, SL_SIGN_BAD_PACKET, element);
    case SL_FAULT_CODE: return note_contradiction(survey, capture, element);
    case SL_FAULT_NO_CODE:
        return note_visit(survey, SL_SIGN_NEW_PAGE, gap->address >> PAGE_BITS, element);
    default: return gap->reason == SL_GAP_NO_ADDRESS || add_sign(survey, SL_SIGN_RESTART, element);
    }
}

static bool note_time(struct sl_survey *survey, const struct sl_element *element)
{
    struct sl_source_survey *source = &survey->sources[element->source];
    uint64_t time = element->timestamp;

    if (!time)
        return true;

    bool noted = time >= source->latest_time || add_sign(survey, SL_SIGN_TIME_REVERSAL, element);
    source->first_time = source->first_time ? source->first_time : time;
    source->last_time = source->latest_time = time;
    return noted;
}

static uint64_t state_of(const struct sl_context *context)
{
    return (uint64_t)context->security << 4 | context->exception_level << 1 | context->is_64bit;
}

static bool note_element(struct sl_survey *survey, const struct sl_capture *capture,
                         const struct sl_element *element)
{
    struct sl_source_survey *source = &survey->sources[element->source];

    switch (element->kind) {
    case SL_ELEMENT_GAP: return note_gap(survey, capture, element);
    case SL_ELEMENT_TRACE_ON:
        source->first_trace_on = source->first_trace_on ? source->first_trace_on : element->offset;
        source->last_trace_on = source->turn = element->offset;
        return add_sign(survey, SL_SIGN_RESTART, element);
    case SL_ELEMENT_TIMESTAMP: return note_time(survey, element);
    case SL_ELEMENT_CONTEXT:
        source->first_context = source->first_context ? source->first_context : element->offset;
        source->context = element->context;
        source->turn = element->offset;
        return note_visit(survey, SL_SIGN_NEW_STATE, state_of(&element->context), element);
    default: /* after a break, a timestamp may lack its high bits */
        if (element->unsync_reason == SL_UNSYNC_RESET)
            source->latest_time = 0;
        return true;
    }
}

struct branch_counter {
    struct sl_survey *survey;
    struct sl_count_taker next;
};

static bool count_branches(void *user, struct sl_result *result)
{
    const struct branch_counter *counter = user;

    SL_EACH (count, result->ranges) {
        const struct sl_image *image =
            count->range.waypoint
                ? image_in(count->place.code, count->range.start, count->place.spaces)
                : NULL;
        if (image)
            counter->survey->images[image->index].branches += count->hits[0] + count->hits[1];
    }

    bool ok = sl_result_offer(result, counter->next);
    result->ranges.count = 0;
    return ok;
}

static enum sl_status walk_all(struct sl_survey *survey, const struct sl_job *given)
{
    struct branch_counter counter = {survey, given->taker};
    struct sl_job job = *given;
    struct sl_walk *walk;
    struct sl_batch batch;

    job.taker = (struct sl_count_taker){count_branches, &counter};
    job.options.kinds = SL_KIND_BIT(SL_ELEMENT_GAP) | SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) |
                        SL_KIND_BIT(SL_ELEMENT_CONTEXT) | SL_KIND_BIT(SL_ELEMENT_UNSYNCED) |
                        SL_KIND_BIT(SL_ELEMENT_TRACE_ON);
    job.options.sums_cycles = !given->taker.take;
    enum sl_status status = sl_walk_new(&job, &walk);
    if (status != SL_OK)
        return status;

    while (status == SL_OK && (status = sl_walk_next(walk, &batch)) == SL_OK)
        SL_EACH (event, batch.trail->events)
            if (!note_element(survey, job.capture, &event->element))
                status = SL_ERR_MEMORY;
    if (status == SL_END)
        status = sl_walk_take_result(walk, &survey->result);
    sl_walk_free(walk);
    return status;
}

enum sl_status sl_survey_job(struct sl_survey *survey, const struct sl_job *job)
{
    const struct sl_capture *capture = job->capture;

    sl_survey_release(survey);
    survey->sources = calloc(capture->sources.count + 1, sizeof *survey->sources);
    survey->images = calloc(capture->images.count + 1, sizeof *survey->images);
    if (!survey->sources || !survey->images)
        return SL_ERR_MEMORY;
    for (size_t i = 0; i < capture->sources.count; i++)
        survey->sources[i].first_fault = survey->sources[i].first_overflow = UINT64_MAX;
    if (!capture->sources.count)
        return sl_result_init(&survey->result, 0) ? SL_OK : SL_ERR_MEMORY;

    enum sl_status status = walk_all(survey, job);
    if (status != SL_OK)
        return status;
    for (size_t i = 0; i < capture->sources.count; i++)
        survey->sources[i].totals = survey->result.sources[i].totals;
    survey->sum = sl_sum_totals(capture, &survey->result);
    return SL_OK;
}

enum sl_status sl_survey_take(struct sl_survey *survey, const struct sl_capture *capture)
{
    struct sl_job job = sl_job_default(capture);
    return sl_survey_job(survey, &job);
}
