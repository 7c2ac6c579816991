#include "input/infer/layout.h"

#include "frame/frame.h"
#include "util/error.h"
#include "util/string.h"

enum {
    WINDOW = 8192,
    PART = 1024,
    CLEAR_WIN = 64,
    NEGLIGIBLE = 128 /* one bad packet and one trace ID */
};

struct search {
    struct sl_parser_set *parsers;
    const struct sl_settings *stated;
    struct sl_layout_fit best;
};

/* A part word at the end is left as it is. */
static void swap_words(uint8_t *out, const uint8_t *in, size_t size, unsigned word)
{
    size_t whole = word ? size - size % word : 0;

    for (size_t i = 0; i < size; i++)
        out[i] = in[i < whole ? i ^ (word - 1) : i];
}

static bool is_same(struct sl_layout a, struct sl_layout b)
{
    return a.framing == b.framing && a.frame_offset == b.frame_offset && a.swap_size == b.swap_size;
}

static bool is_allowed(const struct sl_settings *stated, struct sl_layout layout)
{
    return !stated || ((!stated->has_framing || stated->framing == layout.framing) &&
                       (!stated->has_swap_size || stated->swap_size == layout.swap_size) &&
                       (!stated->has_frame_offset || stated->frame_offset == layout.frame_offset));
}

static struct sl_parsing judge(struct search *search, struct sl_layout layout, uint64_t bound)
{
    uint8_t copy[WINDOW];
    struct sl_fragment window = search->best.window;

    swap_words(copy, window.data, window.size, layout.swap_size);
    window.data = copy;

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
    static const unsigned swap_sizes[] = {0, 4, 8, 2};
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

/* Most dumps do, so a few sound frames before the first loss are evidence enough. */
static bool starts_with_a_frame(struct sl_parser_set *parsers, const struct sl_layout_fit *fit)
{
    struct search search = {parsers, .best.window = sl_fragment_part(fit->window, 0, PART / 4)};
    uint64_t rival = judge(&search, fit->layout, UINT64_MAX).cost;
    uint64_t bound = SL_MAX(SL_MIN(rival, NEGLIGIBLE), rival / 2);

    return judge(&search, (struct sl_layout){.framing = SL_FRAMING_FRAMES}, bound).cost <= bound;
}

struct sl_layout sl_allow_for_slips(struct sl_parser_set *parsers, const struct sl_layout_fit *fit,
                                    const struct sl_settings *stated)
{
    struct sl_settings frames = stated ? *stated : (struct sl_settings){0};
    struct sl_layout layout = fit->layout, unshifted = {.framing = SL_FRAMING_FRAMES};

    if (layout.framing != SL_FRAMING_FRAMES || fit->parsing.cost <= NEGLIGIBLE ||
        !(layout.frame_offset || layout.swap_size))
        return layout;
    if (starts_with_a_frame(parsers, fit) && is_allowed(stated, unshifted))
        return unshifted;
    frames.has_framing = true;
    frames.framing = SL_FRAMING_FRAMES;
    for (size_t at = 0; at < fit->window.size; at += PART) {
        struct sl_layout_fit part =
            sl_find_layout(parsers, sl_fragment_part(fit->window, at, PART), 0, layout, &frames);
        if (part.parsing.cost <= NEGLIGIBLE)
            return sl_layout_wins_clearly(&part) ? part.layout : layout;
    }
    return layout;
}

bool sl_layout_is_plausible(const struct sl_layout_fit *fit)
{
    const struct sl_parsing *parsing = &fit->parsing;
    uint64_t unexplained =
        (parsing->cost - SL_MIN(parsing->cost, NEGLIGIBLE)) / SL_UNEXPLAINED_COST;

    /* A buffer that never filled may hold noise after its trace. */
    return parsing->bytes &&
           unexplained <= (parsing->syncs ? parsing->bytes * 3 : parsing->bytes / 4);
}

bool sl_layout_wins_clearly(const struct sl_layout_fit *fit)
{
    return sl_layout_is_plausible(fit) && fit->parsing.syncs >= fit->as_held.syncs &&
           (!fit->as_held.bytes || fit->parsing.cost * 2 + CLEAR_WIN < fit->as_held.cost);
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
    bool is_port = found == SL_FRAMING_TPIU || found == SL_FRAMING_DSTREAM;
    if (failed || !is_port || found == declared.framing || !sl_layout_wins_clearly(&fit))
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
