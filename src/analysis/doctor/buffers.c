/* Checks of a buffer as a whole: is there trace, and how does it lie in the file? */
#include "analysis/doctor/syncs.h"
#include "input/infer/layout.h"
#include "input/infer/realign.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FSYNC_REACH = 256, LISTED_SLIPS = 4 };

/* Zeros, padding frames and sync words are made of four values. */
bool sl_is_blank(const struct sl_buffer *buffer)
{
    SL_EACH (fragment, buffer->fragments)
        for (size_t i = 0; i < fragment->size; i++)
            if (fragment->data[i] > 1 && (fragment->data[i] & 0x7f) != 0x7f)
                return false;
    return true;
}

static void report_empty(struct sl_exam *exam, const struct sl_buffer *buffer, bool is_note)
{
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_EMPTY_BUFFER, buffer);
    uint64_t size = buffer ? sl_buffer_size(buffer) : 0;

    finding->is_note = is_note;
    if (size) {
        sl_point_at(finding, buffer->fragments.items[0].offset);
        sl_say(&finding->evidence, "All %" PRIu64 " bytes of %s are zeros, padding or sync words.",
               size, buffer->path);
    } else {
        sl_say(&finding->evidence, "%s has no trace bytes at all.",
               buffer ? buffer->path : exam->capture->path);
    }
    sl_say(&finding->fix,
           "Capture again. Enable the sink before the source (`echo 1 > enable_sink`, then `echo 1 "
           "> enable_source`), check that the filters include code that runs on a traced core, "
           "and stop the source before reading the sink.");
}

enum sl_status sl_check_emptiness(struct sl_exam *exam)
{
    const struct sl_capture *capture = exam->capture;
    size_t blank = 0;

    SL_EACH (buffer, capture->buffers)
        blank += sl_is_blank(buffer);
    if (blank == capture->buffers.count)
        report_empty(exam, capture->buffers.items, false);
    else if (capture->snapshot) /* a recording has a buffer for every idle CPU */
        SL_EACH (buffer, capture->buffers)
            if (sl_is_blank(buffer))
                report_empty(exam, buffer, true);
    return SL_OK;
}

/* Frames have room for the sources that an unformatted buffer had to leave out. */
static bool admit_left_out(struct sl_exam *exam, const struct sl_buffer *buffer)
{
    struct sl_capture *capture = exam->capture;

    for (size_t i = 0; i < capture->left_out.count;) {
        const struct sl_capture_source *source = &capture->left_out.items[i];
        if (!sl_writes_to(exam, source, buffer) ||
            sl_is_declared(exam, buffer, source->config.trace_id))
            i++;
        else if (!sl_capture_take_in(capture, i))
            return false;
    }
    return true;
}

/* An unformatted buffer has one source: keeps the one that explains it best. */
static bool keep_best_source(struct sl_exam *exam, const struct sl_buffer *buffer)
{
    struct sl_capture *capture = exam->capture;
    uint64_t best_cost = UINT64_MAX;
    size_t best = 0;

    for (uint32_t i = 0; i < capture->sources.count; i++) {
        struct sl_trial trial;
        if (!sl_writes_to(exam, &capture->sources.items[i], buffer))
            continue;

        struct sl_samples *samples = sl_prepare_trial(exam, i, UINT64_MAX, &trial);
        if (!samples)
            return false;
        uint64_t cost = sl_trial_run(&trial, &capture->sources.items[i].config, best_cost).cost;
        best = cost < best_cost ? i : best;
        best_cost = SL_MIN(cost, best_cost);
        sl_samples_free(samples);
    }
    for (size_t i = capture->sources.count; i--;)
        if (i != best && sl_writes_to(exam, &capture->sources.items[i], buffer) &&
            !sl_capture_leave_out(capture, i))
            return false;
    return true;
}

static void say_comparison(struct sl_finding *finding, const struct sl_layout_fit *fit)
{
    sl_say(&finding->evidence,
           " the first %zu bytes from offset %" PRIu64 " give %" PRIu64 " bytes of valid packets, "
           "with %" PRIu64 " sync packets. As declared they give %" PRIu64 ", with %" PRIu64 ".",
           fit->window.size, fit->window.offset, fit->parsing.bytes, fit->parsing.syncs,
           fit->as_held.bytes, fit->as_held.syncs);
    sl_point_at(finding, fit->as_held.first_sign == UINT64_MAX ? fit->window.offset
                                                               : fit->as_held.first_sign);
}

static void report_swap(struct sl_exam *exam, const struct sl_buffer *buffer,
                        const struct sl_layout_fit *fit)
{
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_BYTE_SWAPPED, buffer);
    unsigned size = fit->layout.swap_size;

    sl_say(&finding->evidence, "With the bytes of each %u-bit word reversed,", size * 8);
    say_comparison(finding, fit);
    sl_say(&finding->fix,
           "Add `--swap-bytes %u`, and store words low byte first in the tool that "
           "read the sink.",
           size);
    sl_say(&finding->change, "reversed the bytes of each %u-bit word", size * 8);
}

static void report_framing(struct sl_exam *exam, const struct sl_buffer *buffer,
                           const struct sl_layout_fit *fit)
{
    static const char *const descriptions[SL_FRAMING_COUNT] = {
        [SL_FRAMING_RAW] = "one source's unformatted bytes",
        [SL_FRAMING_FRAMES] = "16-byte frames",
        [SL_FRAMING_TPIU] = "a trace port's frames and sync words",
        [SL_FRAMING_DSTREAM] = "DSTREAM records"};
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_WRONG_FRAMING, buffer);
    const char *name = sl_framing_name(fit->layout.framing);

    sl_say(&finding->evidence, "The buffer is declared as %s. Read as %s,",
           descriptions[buffer->framing], descriptions[fit->layout.framing]);
    say_comparison(finding, fit);
    sl_say(&finding->fix, "Add `--framing %s`.", name);
    sl_say(&finding->change, "changed the framing from %s to %s", sl_framing_name(buffer->framing),
           name);
}

static struct sl_finding *report_misalignment(struct sl_exam *exam, const struct sl_buffer *buffer,
                                              uint64_t offset)
{
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_FRAME_MISALIGNED, buffer);

    sl_point_at(finding, 0);
    sl_say(&finding->evidence,
           "Frames parse cleanly only from offset %" PRIu64 " on, so either %" PRIu64
           " bytes were put in front, such as a length, or %" PRIu64 " were cut off.",
           offset, offset, SL_FRAME_SIZE - offset % SL_FRAME_SIZE);
    sl_say(&finding->fix,
           "Add `--frame-offset %" PRIu64 "`, or drop those bytes with `tail -c +%" PRIu64 "`.",
           offset, offset + 1);
    sl_say(&finding->change, "dropped the %" PRIu64 " bytes before the first frame", offset);
    return finding;
}

static bool is_clearly_better(const struct sl_layout_fit *fit, const struct sl_buffer *buffer)
{
    bool only_shifts = fit->layout.framing == buffer->framing && !fit->layout.swap_size;

    if (only_shifts && (buffer->slips.count || !fit->layout.frame_offset))
        return false;
    return sl_layout_wins_clearly(fit);
}

/* A port that seldom sends FSYNC looks like frames that slip now and then. */
static size_t where_to_look(const struct sl_buffer *buffer, struct sl_fragment whole)
{
    SL_EACH (slip, buffer->slips) {
        size_t start = (size_t)(slip->sign - SL_MIN(slip->sign, whole.offset + FSYNC_REACH));
        struct sl_fragment near = sl_fragment_part(whole, start, 2 * FSYNC_REACH);
        if (sl_find_fsync(near) < near.size)
            return start;
    }
    return 0;
}

static struct sl_fragment longest_fragment(const struct sl_buffer *buffer)
{
    struct sl_fragment longest = {0};

    SL_EACH (fragment, buffer->fragments)
        if (fragment->size > longest.size && fragment->start != SL_FRAGMENT_AFTER_LOSS &&
            (!longest.size || fragment->start != SL_FRAGMENT_CONTINUES))
            longest = *fragment;
    return buffer->slips.count ? buffer->unsplit
           : longest.size      ? longest
                               : buffer->fragments.items[0];
}

static enum sl_status check_layout(struct sl_exam *exam, struct sl_buffer *buffer)
{
    struct sl_fragment whole = longest_fragment(buffer);
    struct sl_layout declared = {.framing = buffer->framing};
    struct sl_layout_fit fit =
        sl_find_layout(&exam->parsers, whole, where_to_look(buffer, whole), declared, NULL);

    if (!is_clearly_better(&fit, buffer))
        return SL_OK;
    if (fit.layout.swap_size)
        report_swap(exam, buffer, &fit);
    if (fit.layout.framing != buffer->framing)
        report_framing(exam, buffer, &fit);
    if (fit.layout.frame_offset)
        report_misalignment(exam, buffer, fit.layout.frame_offset);

    sl_forget_slips(buffer);
    SL_TRY(sl_apply_layout(exam->capture, buffer, fit.layout, exam->error));
    if (exam->out_of_memory || !(buffer->framing == SL_FRAMING_RAW ? keep_best_source(exam, buffer)
                                                                   : admit_left_out(exam, buffer)))
        return SL_ERR_MEMORY;
    SL_TRY(sl_realign(exam->capture, buffer, true));
    return sl_measure_repair(exam, &SL_LAST(exam->diagnosis->findings));
}

static bool holds_mtb(const struct sl_exam *exam, const struct sl_buffer *buffer)
{
    SL_EACH (source, exam->capture->sources)
        if (sl_writes_to(exam, source, buffer) && source->config.protocol == SL_PROTOCOL_MTB)
            return true;
    return false;
}

static void report_unknown(struct sl_exam *exam, const struct sl_buffer *buffer)
{
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_NOT_TRACE, buffer);

    sl_point_at(finding, buffer->fragments.items[0].offset);
    sl_say(&finding->evidence,
           "No framing, alignment, byte order and protocol parses them. The "
           "sink may never have been written, or the file may not be its dump.");
    sl_say(&finding->fix, "Capture again. If it is trace, say which kind, as in `--protocol etm4 "
                          "--framing coresight --id 0x10`; an MTB dump needs `--protocol mtb`.");
    finding->cost = (struct sl_cost){sl_buffer_size(buffer), sl_buffer_size(buffer), "bytes"};
}

enum sl_status sl_check_layouts(struct sl_exam *exam)
{
    SL_EACH (buffer, exam->capture->buffers) {
        if (sl_is_blank(buffer) || holds_mtb(exam, buffer))
            continue;
        if (exam->capture->sources.count)
            SL_TRY(check_layout(exam, buffer));
        else
            report_unknown(exam, buffer);
    }
    return SL_OK;
}

static void report_slip(struct sl_exam *exam, const struct sl_buffer *buffer,
                        const struct sl_slip *slip, size_t count)
{
    struct sl_finding *finding = sl_find(exam, SL_CAUSE_BYTES_LOST, buffer);

    sl_point_at(finding, slip->sign);
    sl_say(&finding->evidence,
           "Frames stop parsing at offset %" PRIu64 " and go on cleanly at another alignment, so "
           "%u bytes were lost just before it, give or take whole frames, or %u were added.",
           slip->sign, SL_FRAME_SIZE - slip->shift, slip->shift);
    if (count > 1)
        sl_say(&finding->evidence, " Alignment changes %zu times in all; next at", count);
    for (size_t i = 1; i < SL_MIN(count, LISTED_SLIPS); i++)
        sl_say(&finding->evidence, " %" PRIu64 "%s", slip[i].sign,
               i + 1 < SL_MIN(count, LISTED_SLIPS) ? "," : ".");
    sl_say(&finding->fix, "The bytes cannot be restored; `sightline decode` reports a gap and goes "
                          "on. Copy the file in binary mode, or lower the port's rate.");
    sl_say(&finding->change, "cut the spoilt frames and marked the loss");
    finding->cost = sl_cost_of_break(exam, buffer, slip->resume);
    finding->cost.lost = SL_MIN(finding->cost.lost * count, finding->cost.total);
}

/* Slips were found when the capture was opened, unless wrong settings hid them. */
enum sl_status sl_check_slips(struct sl_exam *exam)
{
    SL_EACH (buffer, exam->capture->buffers) {
        if (!buffer->slips.count && exam->diagnosis->findings.count) {
            SL_TRY(sl_realign(exam->capture, buffer, true));
            if (buffer->slips.count)
                SL_TRY(sl_survey_take(&exam->survey, exam->capture));
        }

        size_t at_start = buffer->slips.count && buffer->slips.items[0].at_start;
        if (at_start)
            report_misalignment(exam, buffer, buffer->slips.items[0].resume)->cost =
                (struct sl_cost){buffer->slips.items[0].resume, buffer->unsplit.size, "bytes"};
        if (buffer->slips.count > at_start)
            report_slip(exam, buffer, &buffer->slips.items[at_start],
                        buffer->slips.count - at_start);
        SL_EACH (slip, buffer->slips) {
            struct sl_spoilt spoilt = {buffer, slip->resume - SL_MIN(slip->resume, FSYNC_REACH),
                                       slip->sign + FSYNC_REACH, 0};
            exam->out_of_memory |= !SL_APPEND(exam->spoilt, spoilt);
        }
    }
    return SL_OK;
}
