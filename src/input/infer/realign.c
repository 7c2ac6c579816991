/* Why it costs sound trace next to nothing: a slip lasts to the end of the buffer, so a few probes
 * find it. Only when one fails is the stretch before it read closely. An alignment is given up only
 * for another under which the sources' own parsers find the same bytes clean. */
#include "input/infer/realign.h"

#include <stdlib.h>

enum {
    WINDOW = SL_ALIGNMENT_WINDOW,
    PROBES = 16,
    BYTES_PER_PROBE = 512 << 10,
    PROBES_AFTER_SLIP = 256, /* where there is one there are more, and two can undo each other */
    STRIDE_AFTER_SLIP = 8 * WINDOW,
    CLEAN_COST = 128,
    LEAST_CLEAN_BYTES = 48,
    CLEAR_WIN = 150
};

enum verdict { ALIGNED, SLIPPED, UNCLEAR };

struct scan {
    struct sl_parser_set *parsers;
    struct sl_buffer *buffer;
    struct sl_fragment whole;
    size_t end;     /* of the bytes that are not zero */
    unsigned shift; /* frames start at this offset, modulo their size */
    size_t good;    /* where a window last began that was clean with `shift` */
    bool wants_only_first;
};

static size_t next_frame(size_t at, unsigned shift)
{
    return at + (shift - at) % SL_FRAME_SIZE;
}

static struct sl_parsing judge(const struct scan *scan, size_t at, size_t size, unsigned shift,
                               uint64_t bound)
{
    return sl_judge_parsing(scan->parsers,
                            sl_fragment_part(scan->whole, next_frame(at, shift), size),
                            SL_FRAMING_FRAMES, bound);
}

static bool is_clean(struct sl_parsing parsing)
{
    return parsing.cost <= CLEAN_COST && parsing.first_sign == UINT64_MAX && parsing.bytes;
}

static enum verdict probe(const struct scan *scan, size_t at, unsigned *found)
{
    struct sl_parsing held = judge(scan, at, WINDOW, scan->shift, UINT64_MAX);
    if (held.cost <= CLEAN_COST)
        return is_clean(held) ? ALIGNED : UNCLEAR;

    /* Where several are clean, a wider window may tell them apart. */
    uint64_t best = UINT64_MAX;
    for (unsigned shift = 0; shift < SL_FRAME_SIZE; shift++) {
        struct sl_parsing other = judge(scan, at, WINDOW, shift, CLEAN_COST);
        if (other.cost > CLEAN_COST || other.bytes < LEAST_CLEAN_BYTES ||
            other.cost + CLEAR_WIN > held.cost)
            continue;

        uint64_t cost = other.cost + judge(scan, at, 4 * WINDOW, shift, UINT64_MAX).cost;
        if (cost < best) {
            best = cost;
            *found = shift;
        }
    }
    return best == UINT64_MAX ? UNCLEAR : SLIPPED;
}

/* The slip lies after the last thing wrong under the new alignment, and before the first thing
 * wrong under the old. Cutting at the earlier end keeps spoilt frames from being decoded. */
static bool split(struct scan *scan, size_t at, unsigned shift)
{
    struct sl_buffer *buffer = scan->buffer;
    struct sl_fragment *last = &SL_LAST(buffer->fragments);
    size_t size = at + WINDOW - scan->good, start = (size_t)(last->offset - scan->whole.offset);
    uint64_t sign = judge(scan, scan->good, size, scan->shift, UINT64_MAX).first_sign;
    uint64_t settled =
        judge(scan, scan->good, at - scan->good + WINDOW / 2, shift, UINT64_MAX).last_sign;
    size_t cut = (size_t)(SL_MAX(SL_MIN(sign, settled), last->offset) - scan->whole.offset);

    cut = settled ? cut : SL_MAX(start, scan->good);
    struct sl_fragment rest = sl_fragment_part(scan->whole, next_frame(cut, shift), SIZE_MAX);
    struct sl_slip slip = {.sign = SL_MIN(sign, scan->whole.offset + at + WINDOW),
                           .resume = rest.offset,
                           .shift = (uint8_t)((shift - scan->shift) % SL_FRAME_SIZE),
                           .at_start = cut < SL_FRAME_SIZE * 4};

    scan->shift = shift;
    if (slip.at_start) {
        *last = sl_fragment_part(scan->whole, shift, SIZE_MAX);
        slip.resume = last->offset;
        return SL_APPEND(buffer->slips, slip);
    }
    last->size = (cut - start) - (cut - start) % SL_FRAME_SIZE;
    rest.start = SL_FRAGMENT_AFTER_SLIP;
    return SL_APPEND(buffer->slips, slip) && SL_APPEND(buffer->fragments, rest);
}

/* Slips that undo each other are too rare to spend much of a short run on. */
static bool is_aligned_throughout(const struct scan *scan)
{
    size_t last = scan->end - SL_MIN(scan->end, WINDOW);
    size_t probes = SL_MIN(last / BYTES_PER_PROBE + 1, PROBES);

    for (size_t i = 1; i <= probes; i++)
        if (!is_clean(judge(scan, last / probes * i, WINDOW, 0, CLEAN_COST)))
            return false;
    return true;
}

static bool scan_buffer(struct scan *scan, bool start_is_known)
{
    size_t last = scan->end - SL_MIN(scan->end, WINDOW);
    size_t stride = SL_MAX(last / PROBES, WINDOW), close_until = 0;

    for (size_t at = 0, step; !scan->parsers->out_of_memory; at = SL_MIN(at + step, last)) {
        unsigned shift = 0;
        enum verdict verdict = start_is_known && !at ? UNCLEAR : probe(scan, at, &shift);

        if (verdict == SLIPPED && at > close_until && at - scan->good > WINDOW) {
            close_until = at;
            at = scan->good;
        } else if (verdict == SLIPPED) {
            if (!split(scan, at, shift))
                return false;
            stride = SL_MIN(SL_MAX(last / PROBES_AFTER_SLIP, WINDOW), STRIDE_AFTER_SLIP);
            scan->good = at;
        } else if (verdict == ALIGNED) {
            scan->good = at;
        }
        if (at == last || (scan->wants_only_first && scan->buffer->slips.count))
            break;
        step = at < close_until ? SL_MIN(WINDOW / 2, close_until - at) : stride;
    }
    return !scan->parsers->out_of_memory;
}

enum sl_status sl_realign(const struct sl_capture *capture, struct sl_buffer *buffer,
                          bool start_is_known)
{
    if (buffer->framing != SL_FRAMING_FRAMES || buffer->fragments.count != 1 || buffer->live.read)
        return SL_OK;

    struct sl_parser_set parsers = {0};
    struct scan scan = {.parsers = &parsers, .buffer = buffer, .whole = buffer->fragments.items[0]};
    scan.end = sl_size_without_padding(scan.whole);
    buffer->unsplit = scan.whole;
    SL_EACH (source, capture->sources) {
        if (&capture->buffers.items[source->buffer] != buffer)
            continue;
        if (source->chooser.choose)
            return SL_OK; /* it knows fragments by number; and a recorder copies whole frames */
        parsers.by_id[source->config.trace_id % SL_TRACE_IDS] = &source->config;
    }

    bool done =
        (!buffer->is_torn && is_aligned_throughout(&scan)) || scan_buffer(&scan, start_is_known);
    return sl_parser_set_release(&parsers) || !done ? SL_ERR_MEMORY : SL_OK;
}

static struct sl_outlook outlook_of(struct scan *scan, bool start_is_known)
{
    const struct sl_buffer *buffer = scan->buffer;
    size_t size = SL_MIN(scan->end, 3 * WINDOW); /* one window out of step can be clean by luck */
    struct sl_parsing latest = judge(scan, scan->end - size, size, 0, UINT64_MAX);

    if (is_clean(latest))
        return (struct sl_outlook){0};
    if (!scan_buffer(scan, start_is_known) || !buffer->slips.count)
        return (struct sl_outlook){
            .doubt_end = latest.first_sign == UINT64_MAX ? 0 : (size_t)latest.last_sign + 1};
    return (struct sl_outlook){.has_slip = true,
                               .cut = buffer->slips.items->at_start ? 0
                                                                    : buffer->fragments.items->size,
                               .resume = (size_t)buffer->slips.items->resume};
}

struct sl_outlook sl_look_for_slip(const struct sl_capture *capture, struct sl_file bytes,
                                   bool start_is_known)
{
    struct sl_buffer buffer = {0};
    struct sl_parser_set parsers = {0};
    struct scan scan = {.parsers = &parsers,
                        .buffer = &buffer,
                        .whole = {.data = bytes.data, .size = bytes.size},
                        .wants_only_first = true};
    struct sl_outlook outlook = {0};

    scan.end = sl_size_without_padding(scan.whole);
    SL_EACH (source, capture->sources)
        parsers.by_id[source->config.trace_id % SL_TRACE_IDS] = &source->config;
    if (scan.end && SL_APPEND(buffer.fragments, scan.whole))
        outlook = outlook_of(&scan, start_is_known);
    free(buffer.fragments.items);
    free(buffer.slips.items);
    sl_parser_set_release(&parsers);
    return outlook;
}

void sl_forget_slips(struct sl_buffer *buffer)
{
    if (!buffer->slips.count)
        return;
    buffer->slips.count = 0;
    buffer->fragments.count = 1;
    buffer->fragments.items[0] = buffer->unsplit;
}
