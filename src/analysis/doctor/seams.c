/* Finds places where the trace goes wrong once, in code that otherwise agrees with it: the bytes
 * after such a seam do not follow from those before. */
#include "analysis/doctor/syncs.h"
#include "analysis/doctor/wraps.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAD = 256,           /* bytes by which one sign may come before the next of the same cause */
    ASTRAY_BRANCHES = 12, /* that a flow gone astray follows, at most, for each contradiction */
    LISTED_SEAMS = 4,
    RHYTHM_SYNCS = 6
};

/* The signs of one source from a fault to the sync packet that ends its effects. */
struct incident {
    const struct sl_sign *first; /* that is a fault */
    uint64_t last_offset;
    bool is_in_bytes; /* no code, however wrong, would explain it */
    bool is_sequel;   /* it follows straight on from the last one */
};

struct seam {
    const struct sl_sign *sign; /* the earliest, in any source */
    uint64_t last_offset;
    unsigned sources;
};

typedef SL_ARRAY(struct seam) seam_list;

static bool is_fault(const struct sl_sign *sign)
{
    return sign->kind <= SL_SIGN_TIME_REVERSAL;
}

/* Wrong code can send the flow elsewhere before it is first contradicted itself. */
static bool meets_wrong_image(const struct sl_exam *exam, const struct incident *incident)
{
    const struct sl_element *gap = &incident->first->element;

    SL_EACH (image, exam->capture->images) {
        const struct sl_image_survey *seen = &exam->survey.images[(*image)->index];
        if (seen->contradictions > 2 && seen->branches < seen->contradictions * ASTRAY_BRANCHES &&
            seen->first.source == gap->source && seen->first.offset - gap->offset < LEAD)
            return true;
    }
    return false;
}

/* Code that is patched, or wrong altogether, is contradicted each time it runs. */
static bool blames_code(const struct sl_exam *exam, const struct incident *incident)
{
    const struct sl_survey *survey = &exam->survey;
    const struct sl_element *gap = &incident->first->element;
    const struct sl_image *image = incident->first->image;

    if (incident->is_in_bytes)
        return false;
    if (incident->is_sequel || meets_wrong_image(exam, incident) ||
        gap->offset < survey->sources[gap->source].first_context + LEAD / 2)
        return true;

    uint64_t within = 0, in_image = 0;
    SL_EACH (sign, survey->signs) {
        const struct sl_element *other = &sign->element;
        if (sign->kind != SL_SIGN_CONTRADICTION || other->source != gap->source ||
            other->offset < gap->offset || other->offset > incident->last_offset)
            continue;
        within += other->gap.address == gap->gap.address;
        in_image += image && sign->image == image;
    }

    const uint64_t *in_all = sl_map_find(&survey->contradicted, gap->gap.address >> 1);
    if (!in_all || *in_all > within)
        return true;
    if (!image)
        return false;

    /* How the image fares apart from this incident. */
    struct sl_image_survey rest = survey->images[image->index];
    rest.contradictions -= SL_MIN(rest.contradictions, in_image);
    if (rest.contradictions && sl_image_is_suspect(&rest))
        return true;
    return rest.branches < in_image * ASTRAY_BRANCHES;
}

/* A state or an address that is seen only here is a sign too, and often the first. */
static const struct sl_sign *earliest_sign(const struct sl_exam *exam,
                                           const struct incident *incident, uint64_t reach)
{
    const struct sl_element *fault = &incident->first->element;

    SL_EACH (sign, exam->survey.signs) {
        const struct sl_element *element = &sign->element;
        if (sign == incident->first)
            break;
        if (!is_fault(sign) && sign->kind != SL_SIGN_RESTART && element->source == fault->source &&
            element->offset + LEAD >= fault->offset &&
            sign->last_offset <= incident->last_offset + reach && element->offset > LEAD)
            return sign;
    }
    return incident->first;
}

static bool add_seam(struct sl_exam *exam, const struct incident *incident, seam_list *seams)
{
    const struct sl_element *fault = incident->first ? &incident->first->element : NULL;

    if (!fault || sl_is_spoilt(exam, fault->source, fault->offset, fault->offset) ||
        blames_code(exam, incident))
        return true;

    uint64_t reach = sl_sync_distance(exam, fault->source);
    struct seam seam = {earliest_sign(exam, incident, reach), incident->last_offset + reach, 1};
    return SL_APPEND(*seams, seam);
}

static bool find_seams_of(struct sl_exam *exam, uint32_t source, seam_list *seams)
{
    uint64_t reach = sl_sync_distance(exam, source) * 5 / 4;
    struct incident incident = {0};

    SL_EACH (sign, exam->survey.signs) {
        if (sign->element.source != source || !is_fault(sign))
            continue;
        if (!incident.first || sign->element.offset > incident.first->element.offset + reach) {
            if (!add_seam(exam, &incident, seams))
                return false;
            incident = (struct incident){
                .first = sign,
                .is_sequel = incident.first && sign->element.offset < incident.last_offset + LEAD};
        }
        if (sign->kind != SL_SIGN_CONTRADICTION && !incident.is_in_bytes &&
            blames_code(exam, &incident))
            incident.first = sign;
        incident.last_offset = sign->element.offset;
        incident.is_in_bytes |= sign->kind != SL_SIGN_CONTRADICTION;
    }
    return add_seam(exam, &incident, seams);
}

static int by_offset(const void *left, const void *right)
{
    const struct seam *a = left, *b = right;
    return SL_COMPARE(a->sign->element.offset, b->sign->element.offset);
}

/* One seam in a buffer shows in each of its sources. */
static void join_seams(seam_list *seams)
{
    size_t kept = 0;

    SL_SORT(*seams, by_offset);
    SL_EACH (seam, *seams) {
        struct seam *last = kept ? &seams->items[kept - 1] : NULL;
        if (last && seam->sign->element.offset <= last->last_offset) {
            last->sources += seam->sign->element.source != last->sign->element.source;
            last->last_offset = SL_MAX(last->last_offset, seam->last_offset);
        } else {
            seams->items[kept++] = *seam;
        }
    }
    seams->count = kept;
}

static void say_sign(struct sl_phrase *phrase, const struct sl_sign *sign)
{
    const struct sl_element *element = &sign->element;

    if (sign->kind == SL_SIGN_TIME_REVERSAL)
        sl_say(phrase, "at offset %" PRIu64 ", time runs back from %" PRIu64 " to %" PRIu64,
               element->offset, sign->earlier_time, element->timestamp);
    else if (sign->kind == SL_SIGN_NEW_STATE)
        sl_say(phrase, "at offset %" PRIu64 ", the core enters a state that it is in nowhere else",
               element->offset);
    else if (sign->kind == SL_SIGN_NEW_PAGE)
        sl_say(phrase,
               "at offset %" PRIu64 ", execution jumps to 0x%" PRIx64
               ", which has no code and is reached nowhere else",
               element->offset, element->gap.address);
    else
        sl_say_gap(phrase, element);
}

static void report_seams(struct sl_exam *exam, const seam_list *seams)
{
    const struct sl_element *first = &seams->items[0].sign->element;
    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_BYTES_LOST, first->source);
    const struct sl_buffer *buffer = finding->buffer;
    size_t listed = SL_MIN(seams->count, LISTED_SEAMS);

    sl_point_at(finding, first->offset);
    sl_say(&finding->evidence, "ID 0x%02x is sound until, ", first->trace_id);
    say_sign(&finding->evidence, seams->items[0].sign);
    sl_say(&finding->evidence, ". The damage lies at or shortly before that offset%s.",
           seams->items[0].sources > 1 ? ", and other sources break there too" : "");
    if (seams->count > 1)
        sl_say(&finding->evidence, " It happens %zu times in all; next at", seams->count);
    for (size_t i = 1; i < listed; i++)
        sl_say(&finding->evidence, " %" PRIu64 "%s", seams->items[i].sign->element.offset,
               i + 1 < listed ? "," : ".");
    sl_name_seam(exam, finding, first->source, seams->count <= 2);

    finding->cost = sl_cost_of_break(exam, buffer, first->offset);
    finding->cost.lost = SL_MIN(finding->cost.lost * seams->count, finding->cost.total);
    SL_EACH (seam, *seams) {
        struct sl_spoilt spoilt = {buffer, seam->sign->element.offset, seam->last_offset,
                                   exam->diagnosis->findings.count};
        exam->out_of_memory |= !SL_APPEND(exam->spoilt, spoilt);
    }
}

/* A torn address leads out of the code, and stays there until a full one comes. Such a stay is a
 * seam if it is the only one, and the sync packets around it are out of step. */
static bool find_phantom_stay(struct sl_exam *exam, uint32_t source, seam_list *seams)
{
    uint64_t reach = sl_sync_distance(exam, source) * 5 / 4;
    struct seam seam = {.sources = 1};

    SL_EACH (sign, exam->survey.signs) {
        if (sign->element.source != source || sign->kind != SL_SIGN_NEW_PAGE)
            continue;
        seam.sign = seam.sign ? seam.sign : sign;
        seam.last_offset = SL_MAX(seam.last_offset, sign->last_offset);
    }
    if (!seam.sign || seam.last_offset - seam.sign->element.offset > reach ||
        sl_is_spoilt(exam, source, seam.sign->element.offset, seam.sign->element.offset))
        return true;

    struct sl_misstep misstep;
    uint64_t offset = seam.sign->element.offset;
    bool is_out_of_step = sl_find_misstep(exam, source, offset, &misstep) &&
                          misstep.first <= offset && offset <= misstep.last;
    if (!is_out_of_step && !sl_wraps_around(exam, source))
        return true;
    return SL_APPEND(*seams, seam);
}

/* Without code to contradict, a seam may show in nothing but the rhythm of the sync packets. */
static bool find_seam_by_rhythm(struct sl_exam *exam, uint32_t source)
{
    const struct sl_totals *totals = &exam->survey.sources[source].totals;
    struct sl_misstep misstep;

    if (totals->atoms_lost <= totals->ranges || totals->syncs < RHYTHM_SYNCS ||
        sl_buffer_of(exam, source)->slips.count || !sl_find_misstep(exam, source, 0, &misstep))
        return false;

    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_BYTES_LOST, source);
    sl_point_at(finding, misstep.first);
    sl_say(&finding->evidence,
           "ID 0x%02x sends a sync packet about every %zu bytes, but those at offsets %" PRIu64
           " and %" PRIu64 " are %zu apart, with no overflow or restart to account for it. The "
           "damage lies between them.",
           finding->trace_id, misstep.period, misstep.first, misstep.last, misstep.bytes);
    sl_name_seam(exam, finding, source, true);
    finding->cost = (struct sl_cost){misstep.bytes, totals->bytes, "bytes"};
    return true;
}

enum sl_status sl_check_seams(struct sl_exam *exam)
{
    seam_list seams = {0};

    SL_EACH (buffer, exam->capture->buffers) {
        seams.count = 0;
        for (uint32_t i = 0; i < exam->capture->sources.count; i++)
            if (sl_buffer_of(exam, i) == buffer &&
                !(exam->survey.sources[i].first_fault == UINT64_MAX
                      ? find_phantom_stay
                      : find_seams_of)(exam, i, &seams))
                exam->out_of_memory = true;
        join_seams(&seams);
        if (seams.count)
            report_seams(exam, &seams);
        for (uint32_t i = 0; !seams.count && i < exam->capture->sources.count; i++)
            if (sl_buffer_of(exam, i) == buffer &&
                (sl_find_seamless_wrap(exam, i) || find_seam_by_rhythm(exam, i)))
                break;
    }
    free(seams.items);
    return SL_OK;
}
