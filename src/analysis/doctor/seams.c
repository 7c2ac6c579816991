/* Finds places where the trace goes wrong once, in code that otherwise agrees with it: the bytes
 * after such a seam do not follow from those before. */
#include "analysis/doctor/syncs.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    JOIN_BYTES = 4096,
    LONGEST_TAIL = 2 << 20,
    SYNC_SEQUENCE = 40,
    LEAD = 256,
    LISTED_SEAMS = 4,
    CONFIRMING_RANGES = 32,
    SEAMLESS_RANGES = 96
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

/* Code that is patched, or wrong altogether, is contradicted each time it runs. */
static bool blames_code(const struct sl_exam *exam, const struct incident *incident)
{
    const struct sl_survey *survey = &exam->survey;
    const struct sl_element *gap = &incident->first->element;
    const struct sl_image *image = sl_image_at(exam->capture, gap->source, gap->gap.address);

    if (incident->is_in_bytes)
        return false;
    if (incident->is_sequel)
        return true;

    uint64_t within = 0, in_image = 0;
    SL_EACH (sign, survey->signs) {
        const struct sl_element *other = &sign->element;
        if (sign->kind != SL_SIGN_CONTRADICTION || other->source != gap->source ||
            other->offset < gap->offset || other->offset > incident->last_offset)
            continue;
        within += other->gap.address == gap->gap.address;
        in_image += image && sl_image_at(exam->capture, gap->source, other->gap.address) == image;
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
    return rest.branches < in_image * 12;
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
        if (!is_fault(sign) && element->source == fault->source &&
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

static bool may_wrap(const struct sl_exam *exam, uint32_t source)
{
    return sl_buffer_of(exam, source)->fragments.count == 1 &&
           !exam->capture->sources.items[source].chooser.choose &&
           !exam->survey.sources[source].totals.gaps_by_reason[SL_GAP_BARRIER];
}

enum answer { UNKNOWN, NO, YES };

static enum answer ends_before_it_begins(const struct sl_exam *exam, const struct sl_buffer *buffer,
                                         const struct sl_source_survey **witness)
{
    bool has_time = false;

    for (uint32_t i = 0; i < exam->capture->sources.count; i++) {
        const struct sl_source_survey *seen = &exam->survey.sources[i];
        if (sl_buffer_of(exam, i) != buffer)
            continue;
        has_time |= seen->first_time != seen->last_time;
        if (seen->last_time < seen->first_time)
            *witness = seen;
    }
    return *witness ? YES : has_time ? NO : UNKNOWN;
}

/* Decodes across the join that rotating the buffer would make, up to the next sync packet. */
static enum answer try_join(const struct sl_capture_source *source, struct sl_trial trial,
                            size_t joint, uint64_t least_ranges)
{
    const struct sl_sample *sample = trial.sample;
    size_t next_sync = sl_find_sync(sample, joint);

    if (!sample->has_sync || sample->sync_index >= joint)
        return UNKNOWN;
    if (next_sync < joint + SL_FRAME_SIZE)
        return NO; /* the trace starts at the base */

    trial.size = joint - sample->sync_index;
    struct sl_score before = sl_trial_run(&trial, &source->config, UINT64_MAX);
    trial.size = next_sync + SYNC_SEQUENCE - sample->sync_index;
    struct sl_score across = sl_trial_run(&trial, &source->config, UINT64_MAX);

    if (sl_score_faults(&across) > sl_score_faults(&before))
        return NO;
    return across.ranges > before.ranges + least_ranges ? YES : UNKNOWN;
}

static enum answer end_joins_start(struct sl_exam *exam, uint32_t index, uint64_t least_ranges)
{
    const struct sl_buffer *buffer = sl_buffer_of(exam, index);
    const struct sl_capture_source *source = &exam->capture->sources.items[index];
    struct sl_fragment whole = buffer->fragments.items[0];
    size_t tail =
        (size_t)SL_MIN(SL_MIN(sl_sync_distance(exam, index) * 2, LONGEST_TAIL), whole.size);
    struct sl_fragment parts[] = {
        sl_fragment_part(whole, (whole.size - tail) / SL_FRAME_SIZE * SL_FRAME_SIZE, SIZE_MAX),
        sl_fragment_part(whole, 0, JOIN_BYTES)};
    struct sl_buffer joined = {.framing = buffer->framing, .fragments = {parts, 2, 2}};
    unsigned id = sl_sample_id(buffer->framing, &source->config);
    struct sl_samples *end = sl_samples_of(parts[0], buffer->framing, SIZE_MAX / 2);
    struct sl_samples *both =
        sl_samples_take(&joined, (struct sl_sampling){0, UINT64_MAX, SIZE_MAX / 2});
    enum answer answer = UNKNOWN;

    if (end && both)
        answer = try_join(source,
                          (struct sl_trial){exam->graph, &both->by_id[id],
                                            .chooser = source->chooser, .source = index},
                          (size_t)end->by_id[id].total, least_ranges);
    exam->out_of_memory |= !end || !both;
    sl_samples_free(end);
    sl_samples_free(both);
    return answer;
}

static void explain_wrap(struct sl_finding *finding)
{
    finding->cause = SL_CAUSE_UNROTATED_WRAP;
    sl_say(&finding->fix,
           "Read from the write pointer (RWP) on, as the kernel's device does. For this file: "
           "`(tail -c +%" PRIu64 " FILE; head -c %" PRIu64 " FILE) > rotated.bin`.",
           finding->offset / 16 * 16 + 1, finding->offset / 16 * 16);
}

static void explain_loss(struct sl_finding *finding, bool is_framed)
{
    finding->cause = is_framed ? SL_CAUSE_MISSING_BARRIER : SL_CAUSE_BYTES_LOST;
    sl_say(&finding->fix,
           "What was lost cannot be restored; `sightline decode` reports a gap there. %s",
           is_framed ? "When joining reads, put four FSYNC words (ff ff ff 7f) between them."
                     : "Copy the file in binary mode, or lower the port's rate.");
}

static void name_cause(struct sl_exam *exam, struct sl_finding *finding, uint32_t source,
                       bool is_single)
{
    const struct sl_source_survey *witness = NULL;
    const struct sl_buffer *buffer = finding->buffer;
    bool is_framed = buffer->framing != SL_FRAMING_RAW;
    enum answer backwards = is_single ? ends_before_it_begins(exam, buffer, &witness) : NO;
    enum answer joins =
        backwards == UNKNOWN ? end_joins_start(exam, source, CONFIRMING_RANGES) : NO;

    if (backwards == YES) {
        sl_say(&finding->evidence,
               " The buffer ends at time %" PRIu64 ", before it begins at %" PRIu64 ".",
               witness->last_time, witness->first_time);
        explain_wrap(finding);
    } else if (joins == YES) {
        sl_say(&finding->evidence, " The end of the buffer runs on into its start without a flaw.");
        explain_wrap(finding);
    } else if (buffer->framing == SL_FRAMING_FRAMES && sl_buffer_size(buffer) % SL_FRAME_SIZE) {
        sl_say(&finding->evidence, " The file is not a whole number of frames.");
        explain_loss(finding, false);
    } else {
        explain_loss(finding, is_framed);
        sl_say(&finding->evidence, is_framed
                                       ? " Frames stay aligned, so whole frames are missing."
                                       : " Without frames, a joined read looks just the same.");
        finding->alternatives = 1U << (is_framed ? SL_CAUSE_BYTES_LOST : SL_CAUSE_MISSING_BARRIER) |
                                (joins == UNKNOWN) << SL_CAUSE_UNROTATED_WRAP;
    }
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
    name_cause(exam, finding, first->source, seams->count <= 2 && may_wrap(exam, first->source));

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
    if (!sl_syncs_are_out_of_step(exam, source, seam.sign->element.offset) &&
        !(may_wrap(exam, source) && end_joins_start(exam, source, SEAMLESS_RANGES) == YES))
        return true;
    return SL_APPEND(*seams, seam);
}

/* If the oldest trace is the very start, the seam is clean: it shows only as a late start, after
 * bytes that follow on from the end. */
static bool find_seamless_wrap(struct sl_exam *exam, uint32_t index)
{
    const struct sl_capture_source *source = &exam->capture->sources.items[index];
    const struct sl_source_survey *seen = &exam->survey.sources[index];
    const struct sl_buffer *buffer = sl_buffer_of(exam, index);
    bool is_aarch32 = source->config.protocol < SL_PROTOCOL_ETM4; /* its first sync is a trace-on */
    uint64_t start = is_aarch32 ? seen->last_trace_on : seen->first_trace_on;

    if (!may_wrap(exam, index) || !seen->totals.unsynced_bytes || !start ||
        seen->first_fault != UINT64_MAX ||
        (seen->totals.elements[SL_ELEMENT_TRACE_ON] != 1U + is_aarch32 &&
         (is_aarch32 || seen->totals.syncs > 1)))
        return false;

    uint64_t lead = start - SL_MIN(start, 2 * SYNC_SEQUENCE);
    uint64_t sync = sl_next_sync(exam, index, lead).offset;
    if (sync == lead || sync > start || end_joins_start(exam, index, SEAMLESS_RANGES) != YES)
        return false;

    struct sl_finding *finding = sl_find_in(exam, SL_CAUSE_UNROTATED_WRAP, index);
    sl_point_at(finding, sync);
    sl_say(&finding->evidence,
           "The trace starts at offset %" PRIu64
           ", and the end of the buffer runs on into the bytes before that without a flaw.",
           finding->offset);
    explain_wrap(finding);
    finding->cost = (struct sl_cost){seen->totals.unsynced_bytes, seen->totals.bytes, "bytes"};

    struct sl_spoilt seam = {buffer, finding->offset, finding->offset,
                             exam->diagnosis->findings.count};
    exam->out_of_memory |= !SL_APPEND(exam->spoilt, seam);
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
            if (sl_buffer_of(exam, i) == buffer && find_seamless_wrap(exam, i))
                break;
    }
    free(seams.items);
    return SL_OK;
}

/* Splits the buffer's last fragment at the frame that holds the offset. */
static bool split_at(struct sl_buffer *buffer, uint64_t offset)
{
    struct sl_fragment *last = &SL_LAST(buffer->fragments);
    size_t kept = (size_t)(offset - SL_MIN(offset, last->offset));

    kept -= buffer->framing == SL_FRAMING_FRAMES ? kept % SL_FRAME_SIZE : 0;
    struct sl_fragment rest = sl_fragment_part(*last, kept, SIZE_MAX);
    if (!kept || !rest.size)
        return true;
    last->size = kept;
    rest.start = SL_FRAGMENT_AFTER_LOSS;
    return SL_APPEND(buffer->fragments, rest);
}

static void rotate(struct sl_buffer *buffer)
{
    struct sl_fragment *parts = buffer->fragments.items, newer = parts[0];

    parts[0] = parts[1];
    parts[1] = newer;
    parts[0].start = SL_FRAGMENT_CONTINUES;
}

/* A mark makes decoders wait for a sync packet, so where those are rare it would do more harm. */
enum sl_status sl_mend_seams(struct sl_exam *exam)
{
    bool mended = false;

    SL_EACH (spoilt, exam->spoilt) {
        struct sl_finding *finding =
            spoilt->finding ? &exam->diagnosis->findings.items[spoilt->finding - 1] : NULL;
        struct sl_buffer *buffer =
            &exam->capture->buffers.items[spoilt->buffer - exam->capture->buffers.items];
        size_t count = buffer->fragments.count;

        if (!finding || buffer->framing == SL_FRAMING_DSTREAM ||
            exam->capture->sources.items[0].chooser.choose ||
            (finding->cause == SL_CAUSE_UNROTATED_WRAP
                 ? count > 1
                 : finding->cost.lost > finding->cost.total / 4))
            continue;
        if (!split_at(buffer, spoilt->first))
            return SL_ERR_MEMORY;
        if (buffer->fragments.count == count)
            continue;
        mended = true;
        if (finding->cause == SL_CAUSE_UNROTATED_WRAP) {
            rotate(buffer);
            sl_say(&finding->change, "rotated the buffer to start at offset %" PRIu64,
                   buffer->fragments.items[0].offset);
        } else if (!finding->change.text) {
            sl_say(&finding->change, "marked the loss, so that no decode runs across it");
        }
    }
    return mended ? sl_survey_take(&exam->survey, exam->capture) : SL_OK;
}
