#include "pipeline/reader.h"

#include "frame/demux.h"
#include "util/error.h"

#include <stdlib.h>

enum {
    LONGEST_FEED = 32 << 10,
    MOST_MISDIRECTED = 1024,
    TAIL_ALIGNMENT = 512 /* a multiple of the frame and of a DSTREAM record */
};

/* The piece that is being gathered for a source. */
struct lane {
    struct sl_piece piece;
    bool ready;
};

/* Input that has been fetched and not yet fed to the deformatter. */
struct span {
    const uint8_t *data;
    size_t size;
    uint64_t offset;
};

struct sl_reader {
    const struct sl_capture *capture;
    struct sl_selection selection;
    size_t piece_bytes;
    uint64_t done, total;

    size_t next_buffer;
    const struct sl_buffer *buffer; /* NULL between buffers */
    struct sl_demux *demux;
    struct lane lanes[SL_TRACE_IDS];
    size_t lane_count, next_lane;
    size_t next_fragment;
    uint64_t skip; /* bytes still to pass over, for a tail */
    struct span span;
    bool is_live;
    bool adopts; /* trace IDs that turn up without a source */
    struct sl_bytes strays[SL_TRACE_IDS];

    /* A break in the trace, which applies once the pieces before it are out. */
    enum sl_piece_start coming_start;
    uint64_t coming_offset;
    uint32_t fragment;
    bool break_is_coming;
};

static bool is_selected(const struct sl_capture *capture, struct sl_selection selection,
                        size_t source, size_t buffer)
{
    return capture->sources.items[source].buffer == buffer && sl_selects(selection, source);
}

/* A tail starts a whole number of frames into its burst of trace. */
static uint64_t bytes_before_tail(const struct sl_buffer *buffer, uint64_t tail_bytes)
{
    uint64_t size = sl_buffer_size(buffer), passed = 0, burst = 0;
    uint64_t skip = tail_bytes && tail_bytes < size ? size - tail_bytes : 0;

    for (size_t i = 0; i < buffer->fragments.count && passed <= skip; i++) {
        if (buffer->fragments.items[i].start != SL_FRAGMENT_CONTINUES)
            burst = passed;
        passed += buffer->fragments.items[i].size;
    }
    return skip - (skip - burst) % TAIL_ALIGNMENT;
}

uint64_t sl_selected_bytes(const struct sl_capture *capture, struct sl_selection selection)
{
    uint64_t total = 0;

    for (size_t i = 0; i < capture->buffers.count; i++) {
        const struct sl_buffer *buffer = &capture->buffers.items[i];
        bool wanted = false;
        for (size_t source = 0; source < capture->sources.count; source++)
            wanted |= is_selected(capture, selection, source, i);
        if (wanted)
            total += sl_buffer_size(buffer) - bytes_before_tail(buffer, selection.tail_bytes);
    }
    return total;
}

struct sl_reader *sl_reader_new(const struct sl_capture *capture, struct sl_selection selection,
                                size_t piece_bytes)
{
    struct sl_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;

    reader->capture = capture;
    reader->selection = selection;
    reader->piece_bytes = piece_bytes;
    reader->total = sl_selected_bytes(capture, selection);
    return reader;
}

void sl_reader_free(struct sl_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < SL_COUNT_OF(reader->lanes); i++) {
        sl_bytes_release(&reader->lanes[i].piece.bytes);
        sl_bytes_release(&reader->strays[i]);
    }
    sl_demux_free(reader->demux);
    free(reader);
}

static void add_lane(struct sl_reader *reader, size_t source, unsigned trace_id)
{
    struct sl_piece *piece = &reader->lanes[reader->lane_count++].piece;

    *piece = (struct sl_piece){.bytes = piece->bytes, .source = (uint32_t)source};
    sl_demux_route(reader->demux, trace_id, &piece->bytes);
}

/* Leaves reader->buffer NULL if no selected source writes to the next one. */
static bool open_buffer(struct sl_reader *reader)
{
    size_t index = reader->next_buffer++;
    const struct sl_buffer *buffer = &reader->capture->buffers.items[index];

    sl_demux_free(reader->demux);
    reader->demux = sl_demux_new(buffer->framing);
    if (!reader->demux)
        return false;

    reader->lane_count = reader->next_lane = reader->next_fragment = 0;
    reader->adopts = buffer->live.adopt && !reader->selection.sources;
    for (unsigned id = 1; reader->adopts && sl_trace_id_is_source(id); id++)
        sl_demux_route(reader->demux, id, &reader->strays[id]);
    for (size_t source = 0; source < reader->capture->sources.count; source++) {
        if (!is_selected(reader->capture, reader->selection, source, index) ||
            reader->lane_count == SL_COUNT_OF(reader->lanes))
            continue;
        unsigned id = reader->capture->sources.items[source].config.trace_id % SL_TRACE_IDS;
        add_lane(reader, source, buffer->framing == SL_FRAMING_RAW ? 0 : id);
    }
    reader->buffer = reader->lane_count ? buffer : NULL;
    reader->skip = bytes_before_tail(buffer, reader->selection.tail_bytes);
    reader->span = (struct span){0};
    reader->is_live = false;
    reader->fragment = 0;
    return true;
}

static void release_lanes(struct sl_reader *reader, size_t least_bytes)
{
    for (size_t i = 0; i < reader->lane_count; i++)
        reader->lanes[i].ready = reader->lanes[i].piece.bytes.data.count >= least_bytes;
    reader->next_lane = 0;
}

/* Call it before release_lanes, which then hands out a new source's first bytes. */
static enum sl_status adopt_strays(struct sl_reader *reader, bool is_all)
{
    const struct sl_live *live = &reader->buffer->live;

    for (uint8_t id = 1; reader->adopts && sl_trace_id_is_source(id); id++) {
        struct sl_bytes *held = &reader->strays[id];
        if (!held->data.count)
            continue;

        struct sl_file bytes = {held->data.items, held->data.count};
        switch (live->adopt(live->user, id, bytes, is_all)) {
        case SL_ADOPTION_WAIT: break;
        case SL_ADOPTION_REFUSED: sl_bytes_clear(held); break;
        case SL_ADOPTION_NO_MEMORY: return SL_ERR_MEMORY;
        case SL_ADOPTION_DONE:
            reader->lanes[reader->lane_count].piece.bytes = *held;
            *held = (struct sl_bytes){0};
            add_lane(reader, reader->capture->sources.count - 1, id);
            break;
        }
    }
    return SL_OK;
}

/* The frames just before a slip can send bytes to any ID. */
static void drop_misdirected_bytes(struct sl_reader *reader)
{
    for (size_t id = 0; id < SL_TRACE_IDS; id++)
        if (reader->strays[id].data.count <= MOST_MISDIRECTED)
            sl_bytes_clear(&reader->strays[id]);
}

static void announce_break(struct sl_reader *reader, enum sl_piece_start start, uint64_t offset)
{
    release_lanes(reader, 1);
    reader->break_is_coming = true;
    reader->coming_start = start;
    reader->coming_offset = offset;
}

/* A source that was silent since an earlier break keeps the graver of the two. */
static void apply_break(struct sl_reader *reader)
{
    for (size_t i = 0; i < reader->lane_count; i++) {
        struct sl_piece *piece = &reader->lanes[i].piece;
        piece->fragment = reader->fragment;
        if (reader->coming_start > piece->start) {
            piece->start = reader->coming_start;
            piece->loss_offset = reader->coming_offset;
        }
    }
    reader->break_is_coming = false;
}

static void fetch_fragment(struct sl_reader *reader)
{
    static const enum sl_piece_start starts[] = {[SL_FRAGMENT_CONTINUES] = SL_PIECE_CONTINUES,
                                                 [SL_FRAGMENT_RESTARTS] = SL_PIECE_RESTARTS,
                                                 [SL_FRAGMENT_AFTER_LOSS] = SL_PIECE_AFTER_LOSS,
                                                 [SL_FRAGMENT_AFTER_SLIP] =
                                                     SL_PIECE_AFTER_BAD_FRAME};
    const struct sl_fragment *fragment = &reader->buffer->fragments.items[reader->next_fragment];
    size_t skipped = (size_t)SL_MIN(reader->skip, fragment->size);

    reader->skip -= skipped;
    reader->span =
        (struct span){.size = fragment->size - skipped, .offset = fragment->offset + skipped};
    if (reader->span.size)
        reader->span.data = fragment->data + skipped;
    reader->fragment = (uint32_t)reader->next_fragment++;
    if (fragment->start != SL_FRAGMENT_CONTINUES)
        sl_demux_restart(reader->demux);
    announce_break(reader, starts[fragment->start], fragment->offset);
}

static void end_buffer(struct sl_reader *reader)
{
    release_lanes(reader, 0);
    for (size_t i = 0; i < reader->lane_count; i++)
        reader->lanes[i].piece.last = true;
    reader->buffer = NULL;
}

static enum sl_status fetch_live(struct sl_reader *reader)
{
    const struct sl_live *live = &reader->buffer->live;
    struct span fetched = {.offset = reader->span.offset};

    if (!reader->is_live) { /* what came before must not wait for more */
        reader->is_live = true;
        release_lanes(reader, 1);
        return SL_OK;
    }

    enum sl_live_result result = live->read(live->user, &fetched.data, &fetched.size);
    size_t known = reader->lane_count;

    if (result == SL_LIVE_SLIP)
        drop_misdirected_bytes(reader);
    SL_TRY(adopt_strays(reader, result != SL_LIVE_DATA && result != SL_LIVE_IDLE));
    release_lanes(reader, 1);
    switch (result) {
    case SL_LIVE_DATA: reader->span = fetched; break;
    case SL_LIVE_IDLE: return reader->lane_count > known ? SL_OK : SL_NEED_INPUT;
    case SL_LIVE_LOSS:
        sl_demux_restart(reader->demux);
        announce_break(reader, SL_PIECE_AFTER_LOSS, fetched.offset);
        break;
    case SL_LIVE_SLIP:
        reader->span.offset += fetched.size;
        reader->done += fetched.size;
        sl_demux_restart(reader->demux);
        announce_break(reader, SL_PIECE_AFTER_BAD_FRAME, reader->span.offset);
        break;
    case SL_LIVE_END: end_buffer(reader); break;
    }
    return SL_OK;
}

static enum sl_status feed(struct sl_reader *reader)
{
    struct span *span = &reader->span;
    size_t size = SL_MIN(span->size, SL_MIN(reader->piece_bytes, LONGEST_FEED));
    size_t used;
    enum sl_demux_stop stop = sl_demux_feed(reader->demux, span->data, size, span->offset, &used);

    if (stop == SL_DEMUX_NO_MEMORY)
        return SL_ERR_MEMORY;
    *span = (struct span){span->data + used, span->size - used, span->offset + used};
    reader->done += used;
    if (stop == SL_DEMUX_CONSUMED) {
        release_lanes(reader, reader->is_live && !span->size ? 1 : reader->piece_bytes * 7 / 8 + 1);
        return SL_OK;
    }
    SL_TRY(adopt_strays(reader, true));
    announce_break(reader,
                   stop == SL_DEMUX_BARRIER ? SL_PIECE_AFTER_LOSS : SL_PIECE_AFTER_BAD_FRAME,
                   span->offset);
    return SL_OK;
}

/* Does one thing toward making a piece ready. */
static enum sl_status advance(struct sl_reader *reader)
{
    const struct sl_buffer *buffer = reader->buffer;

    if (!buffer && reader->next_buffer == reader->capture->buffers.count)
        return SL_END;
    if (!buffer)
        return open_buffer(reader) ? SL_OK : SL_ERR_MEMORY;
    if (reader->break_is_coming)
        apply_break(reader);
    else if (reader->span.size)
        return feed(reader);
    else if (reader->next_fragment < buffer->fragments.count)
        fetch_fragment(reader);
    else if (buffer->live.read)
        return fetch_live(reader);
    else
        end_buffer(reader);
    return SL_OK;
}

enum sl_status sl_reader_next(struct sl_reader *reader, struct sl_piece *piece)
{
    for (;;) {
        while (reader->next_lane < reader->lane_count) {
            struct lane *lane = &reader->lanes[reader->next_lane++];
            if (!lane->ready)
                continue;

            struct sl_bytes spare = piece->bytes;
            sl_bytes_clear(&spare);
            *piece = lane->piece;
            lane->piece = (struct sl_piece){
                .bytes = spare, .source = piece->source, .fragment = piece->fragment};
            lane->ready = false;
            return SL_OK;
        }

        enum sl_status status = advance(reader);
        if (status != SL_OK)
            return status;
    }
}

uint64_t sl_reader_done(const struct sl_reader *reader)
{
    return reader->done;
}

uint64_t sl_reader_total(const struct sl_reader *reader)
{
    return reader->total;
}
