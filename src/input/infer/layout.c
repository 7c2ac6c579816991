#include "input/infer/layout.h"

#include "frame/frame.h"
#include "input/infer/frame_model.h"
#include "input/infer/salvage.h"
#include "util/error.h"
#include "util/string.h"

#include <stdlib.h>

enum {
    WINDOW = 8192,
    LEAST_SPANS = 4,
    CLEAR_WIN = 64,
    NEGLIGIBLE = 128 /* one bad packet and one trace ID */
};

static const unsigned swap_sizes[] = {0, 4, 8, 2};

struct search {
    struct sl_parser_set *parsers;
    const struct sl_settings *stated;
    struct sl_layout_fit best;
};

/* A part word at the end is left as it is. */
static void swap_words(uint8_t *out, const uint8_t *in, size_t size, unsigned word)
{
    size_t whole = size - size % word;

    for (size_t i = 0; i < size; i++)
        out[i] = in[i < whole ? i ^ (word - 1) : i];
}

static bool is_same(struct sl_layout a, struct sl_layout b)
{
    return a.framing == b.framing && a.frame_offset == b.frame_offset && a.swap_size == b.swap_size;
}

static bool is_from_port(struct sl_layout layout)
{
    return layout.framing == SL_FRAMING_TPIU || layout.framing == SL_FRAMING_DSTREAM;
}

static bool is_allowed(const struct sl_settings *stated, struct sl_layout layout)
{
    return !stated || ((!stated->has_framing || stated->framing == layout.framing) &&
                       (!stated->has_swap_size || stated->swap_size == layout.swap_size) &&
                       (!stated->has_frame_offset || stated->frame_offset == layout.frame_offset));
}

static struct sl_fragment swapped_window(struct sl_fragment window, unsigned swap_size,
                                         uint8_t copy[WINDOW])
{
    if (swap_size) {
        swap_words(copy, window.data, window.size, swap_size);
        window.data = copy;
    }
    return window;
}

static struct sl_parsing judge(struct search *search, struct sl_layout layout, uint64_t bound)
{
    uint8_t copy[WINDOW];
    struct sl_fragment window = swapped_window(search->best.window, layout.swap_size, copy);
    unsigned skipped = layout.frame_offset % SL_DSTREAM_RECORD;
    struct sl_parsing parsing = sl_judge_parsing(
        search->parsers, sl_fragment_part(window, skipped, SIZE_MAX), layout.framing, bound);
    if (layout.framing == SL_FRAMING_FRAMES && window.size < WINDOW)
        parsing.cost += SL_MIN(skipped, window.size) + (window.size - skipped) % SL_FRAME_SIZE;
    return parsing;
}

/* Where both parse, a wrong layout still breaks some sync packets. */
static void challenge(struct search *search, struct sl_layout layout)
{
    struct sl_layout_fit *best = &search->best;
    if (!is_allowed(search->stated, layout) || is_same(layout, best->layout))
        return;

    uint64_t bound = best->parsing.bytes ? best->parsing.cost : UINT64_MAX;
    struct sl_parsing parsing = judge(search, layout, bound);
    bool wins = parsing.cost == bound ? parsing.syncs > best->parsing.syncs : parsing.cost < bound;
    if (parsing.bytes && wins &&
        (parsing.syncs || !best->parsing.syncs || !sl_layout_is_plausible(best))) {
        best->layout = layout;
        best->parsing = parsing;
    }
}

static void try_framings(struct search *search, unsigned swap_size)
{
    static const enum sl_framing framings[] = {SL_FRAMING_FRAMES, SL_FRAMING_TPIU,
                                               SL_FRAMING_DSTREAM, SL_FRAMING_RAW};
    const struct sl_settings *stated = search->stated;
    unsigned offset = stated && stated->has_frame_offset ? stated->frame_offset : 0;

    for (size_t i = 0; i < SL_COUNT_OF(framings); i++)
        challenge(search, (struct sl_layout){framings[i], offset, swap_size});
    for (offset = 1; offset < SL_FRAME_SIZE; offset++)
        challenge(search, (struct sl_layout){SL_FRAMING_FRAMES, offset, swap_size});
}

struct sl_layout_fit sl_find_layout(struct sl_parser_set *parsers, struct sl_fragment bytes,
                                    size_t start, struct sl_layout held,
                                    const struct sl_settings *stated)
{
    struct search search = {.parsers = parsers, .stated = stated, .best.layout = held};
    struct sl_layout_fit *best = &search.best;

    bytes = sl_fragment_part(bytes, start - start % SL_DSTREAM_RECORD, SIZE_MAX);
    best->window = sl_fragment_part(bytes, sl_leading_zeros(bytes), WINDOW);
    best->as_held = best->parsing = judge(&search, held, UINT64_MAX);
    for (size_t i = 0; i < SL_COUNT_OF(swap_sizes); i++)
        if (!i || best->parsing.cost > NEGLIGIBLE || !best->parsing.syncs)
            try_framings(&search, swap_sizes[i]);
    return *best;
}

/* Frames in memory hold FSYNCs only four at a time, as a barrier. */
static bool starts_like_a_port(struct sl_fragment bytes)
{
    struct sl_fragment head = sl_fragment_part(bytes, 0, WINDOW);
    struct sl_fragment rest = sl_fragment_part(head, sl_find_fsync(head), SIZE_MAX);
    size_t run = 0;

    while (rest.size - run >= 4 && sl_load32(rest.data + run) == SL_FSYNC)
        run += 4;
    return run && run != SL_FRAME_SIZE;
}

/* A port's frames lie whole between FSYNCs, however many bytes were lost elsewhere. DSTREAM's
 * footers add half a frame. Returns SL_FRAMING_FRAMES if the bytes are from neither. */
static enum sl_framing framing_by_fsyncs(struct sl_fragment bytes)
{
    size_t spans = 0, whole = 0, with_footer = 0;

    for (size_t at = sl_find_fsync(bytes), size; at < bytes.size; at += 4 + size) {
        struct sl_fragment rest = sl_fragment_part(bytes, at + 4, SIZE_MAX);
        size_t in_frames = size = sl_find_fsync(rest);
        if (!size || size == rest.size)
            continue;
        for (size_t i = 0; i + 1 < size; i++)
            in_frames -= sl_load16(rest.data + i) == SL_HSYNC ? 2 : 0;
        spans++;
        whole += in_frames % SL_FRAME_SIZE == 0;
        with_footer += in_frames % SL_FRAME_SIZE == SL_DSTREAM_RECORD - SL_DSTREAM_DATA;
    }
    if (whole + with_footer < SL_MAX(LEAST_SPANS, spans / 3) || !starts_like_a_port(bytes))
        return SL_FRAMING_FRAMES;
    return with_footer * 4 > SL_MIN(spans, bytes.size / SL_DSTREAM_RECORD) ? SL_FRAMING_DSTREAM
                                                                           : SL_FRAMING_TPIU;
}

/* Sound frames are found among swapped bytes too, and their packets are not much worse. */
static uint64_t handicapped_cost(const struct sl_layout_fit *fit)
{
    return fit->parsing.cost * (fit->layout.swap_size ? 2 : 1);
}

/* Judges the window by its sound frames alone, and takes their layout if that is better. Returns
 * whether there is no need to look further. */
static bool challenge_with_slips(struct search *search, unsigned swap_size)
{
    struct sl_layout_fit *best = &search->best, fit = *best;
    uint8_t copy[WINDOW];
    struct sl_fragment window = swapped_window(best->window, swap_size, copy);
    struct sl_layout layout = {.framing = framing_by_fsyncs(window), .swap_size = swap_size};
    bool is_port = is_from_port(layout);
    struct sl_salvage salvage = {0};

    if (!swap_size && is_same(layout, best->layout) && sl_layout_is_plausible(best))
        return true;
    if (!is_port && is_from_port(best->layout) && sl_layout_is_plausible(best))
        return true;
    if (!sl_resembles_frames(window.data, window.size))
        return false;
    if (!sl_salvage(&salvage, window, layout.framing))
        search->parsers->out_of_memory = true;
    if (!is_port)
        layout.frame_offset = salvage.first_offset;
    if (search->stated && search->stated->has_frame_offset)
        layout.frame_offset = search->stated->frame_offset;

    bool is_intact = !salvage.slipped && is_same(layout, best->layout);
    bool is_fair = !salvage.met_noise || !sl_layout_is_plausible(best); /* it left the noise out */
    if ((salvage.slipped || is_port) && is_fair && salvage.frames.count * 2 > window.size &&
        is_allowed(search->stated, layout)) {
        fit.layout = layout;
        fit.parsing =
            sl_judge_parsing(search->parsers, sl_salvaged(&salvage), SL_FRAMING_FRAMES, UINT64_MAX);
        fit.parsing.cost = fit.parsing.cost * window.size / salvage.frames.count;
        fit.is_marked = is_port;
        if (fit.is_marked ||
            (handicapped_cost(&fit) < handicapped_cost(best) && sl_layout_is_plausible(&fit)))
            *best = fit;
    }
    free(salvage.frames.items);
    return is_intact || best->is_marked;
}

/* If bytes were lost inside the window, no layout fits all of it, and a wrong one can do best.
 * Returns the fit of the frames that are sound, if that is better. */
static struct sl_layout_fit allow_for_slips(struct sl_parser_set *parsers,
                                            const struct sl_layout_fit *fit,
                                            const struct sl_settings *stated)
{
    struct search search = {parsers, stated, *fit};
    unsigned first = fit->layout.swap_size;
    bool settled = fit->parsing.cost <= NEGLIGIBLE || challenge_with_slips(&search, first);

    for (size_t i = 0; i < SL_COUNT_OF(swap_sizes) && !settled; i++)
        if (swap_sizes[i] != first)
            settled = challenge_with_slips(&search, swap_sizes[i]) ||
                      search.best.parsing.cost <= NEGLIGIBLE;
    return search.best;
}

bool sl_infer_layout(struct sl_parser_set *parsers, struct sl_fragment bytes,
                     const struct sl_settings *stated, struct sl_layout *layout)
{
    /* The first trace may be spoilt, as by noise while a probe locks on. */
    for (size_t start = 0; start < bytes.size; start += SL_MAX(bytes.size / 4, WINDOW / 2)) {
        struct sl_layout_fit fit = sl_find_layout(parsers, bytes, start, *layout, stated);

        fit = allow_for_slips(parsers, &fit, stated);
        if (sl_layout_is_plausible(&fit)) {
            *layout = fit.layout;
            return true;
        }
    }
    return false;
}

bool sl_layout_is_plausible(const struct sl_layout_fit *fit)
{
    const struct sl_parsing *parsing = &fit->parsing;
    uint64_t unexplained =
        (parsing->cost - SL_MIN(parsing->cost, NEGLIGIBLE)) / SL_UNEXPLAINED_COST;

    /* A buffer that never filled may hold noise after its trace. */
    return fit->is_marked ||
           (parsing->bytes &&
            unexplained <= (parsing->syncs ? parsing->bytes * 3 : parsing->bytes / 4));
}

bool sl_layout_wins_clearly(const struct sl_layout_fit *fit)
{
    return sl_layout_is_plausible(fit) && fit->parsing.syncs >= fit->as_held.syncs &&
           (!fit->as_held.bytes || fit->parsing.cost * 2 + CLEAR_WIN < fit->as_held.cost);
}

bool sl_recognise_port(struct sl_capture *capture, struct sl_buffer *buffer)
{
    const struct sl_settings unshifted = {.has_frame_offset = true, .has_swap_size = true};
    struct sl_layout declared = {.framing = buffer->framing};

    if (buffer->framing == SL_FRAMING_RAW || !buffer->fragments.count ||
        !starts_like_a_port(buffer->fragments.items[0]))
        return true;

    struct sl_parser_set parsers = {0};
    struct sl_layout_fit fit =
        sl_find_layout(&parsers, buffer->fragments.items[0], 0, declared, &unshifted);
    bool failed = sl_parser_set_release(&parsers);

    enum sl_framing found = fit.layout.framing;
    if (failed || !is_from_port(fit.layout) || found == declared.framing ||
        !sl_layout_wins_clearly(&fit))
        return !failed;
    buffer->framing = found;
    if (!capture->inferred)
        capture->inferred = sl_format("--framing %s", sl_framing_name(found));
    return capture->inferred;
}

static enum sl_status swap_fragment(struct sl_capture *capture, struct sl_fragment *fragment,
                                    unsigned word, struct sl_error *error)
{
    uint8_t chunk[WINDOW];
    struct sl_file copy;
    FILE *scratch;

    SL_TRY(sl_scratch_open(&scratch, error));
    for (size_t at = 0; at < fragment->size; at += sizeof chunk) {
        size_t size = SL_MIN(fragment->size - at, sizeof chunk);
        swap_words(chunk, fragment->data + at, size, word);
        fwrite(chunk, 1, size, scratch);
    }
    SL_TRY(sl_capture_map_scratch(capture, scratch, &copy, error));
    fragment->data = copy.data;
    return SL_OK;
}

enum sl_status sl_apply_layout(struct sl_capture *capture, struct sl_buffer *buffer,
                               struct sl_layout layout, struct sl_error *error)
{
    buffer->framing = layout.framing;
    SL_EACH (fragment, buffer->fragments)
        if (layout.swap_size && fragment->size)
            SL_TRY(swap_fragment(capture, fragment, layout.swap_size, error));
    if (buffer->fragments.count)
        buffer->fragments.items[0] =
            sl_fragment_part(buffer->fragments.items[0], layout.frame_offset, SIZE_MAX);
    return SL_OK;
}
