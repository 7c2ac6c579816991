/* Each row of 16 bytes has a frame begin at one of its offsets. The offsets chosen are those that
 * describe the bytes most briefly, with a price for each change. The model is then learnt again
 * from the frames chosen, which sharpens the next choice. */
#include "input/infer/salvage.h"

#include "frame/frame.h"
#include "input/infer/frame_model.h"

#include <stdlib.h>

enum {
    ROUNDS = 3,
    DISPENSABLE = 256, /* bytes at the start: not worth the risk that the next slip is missed */
    BEFORE_FOOTER = 6 * SL_FRAME_SIZE,
    ROWS_PER_BREAK = 2 * SL_DSTREAM_RECORD / SL_FRAME_SIZE, /* fewer, where footers have moved */
    SLIP_COST = 40 * SL_BIT_COST,
    SURE_COST = 12 * SL_BIT_COST,    /* frames near a slip are left out until they lead by this */
    CROSSING_COST = 64 * SL_BIT_COST /* of a frame with an FSYNC inside it */
};

struct row {
    uint16_t fsyncs;  /* bit n: one was taken out before byte n */
    uint16_t slipped; /* bit n: the best way to a frame at offset n comes from `best_before` */
    uint8_t best_before;
    uint8_t offset;   /* as chosen */
    bool is_doubtful; /* it is noise, or too near a slip */
    bool is_noise;
    bool is_by_footer; /* if footers have moved a little, it is spoilt with no slip to show it */
};

struct search {
    struct sl_frame_model *model;
    const uint8_t *bytes;
    size_t size;
    uint8_t *stripped; /* holds the bytes, if they are from a port */
    struct row *rows;
    size_t row_count; /* of those in which a whole frame can begin at any offset */
};

/* Only those before `limit`. */
static void strip_footers(struct search *search, size_t limit)
{
    size_t kept = 0;

    for (size_t at = 0; at < search->size; at += SL_DSTREAM_RECORD) {
        size_t size = SL_MIN(search->size - at, at < limit ? SL_DSTREAM_DATA : SL_DSTREAM_RECORD);

        memcpy(search->stripped + kept, search->bytes + at, size);
        kept += size;
    }
    search->bytes = search->stripped;
    search->size = kept;
}

/* Inside frames, only the rare trace ID 0x3f can look like the end of a sync word. */
static void strip_sync_words(struct search *search, bool had_footers)
{
    size_t kept = 0;

    for (size_t at = 0; at < search->size;) {
        const uint8_t *next = search->bytes + at;

        if (search->size - at >= 4 && sl_load32(next) == SL_FSYNC) {
            search->rows[kept / SL_FRAME_SIZE].fsyncs |= 1 << kept % SL_FRAME_SIZE;
            at += 4;
        } else if (search->size - at >= 2 && sl_load16(next) == SL_HSYNC) {
            at += 2;
        } else {
            search->rows[kept / SL_FRAME_SIZE].is_by_footer |=
                had_footers && (at + BEFORE_FOOTER) % SL_DSTREAM_DATA <= BEFORE_FOOTER;
            search->stripped[kept++] = search->bytes[at++];
        }
    }
    search->size = kept;
}

/* As in a sink that never filled. One block alone may be a slip, and those at the edges may be
 * noise in part. */
static void mark_noise(struct search *search)
{
    enum { ROWS = SL_ID_BLOCK / SL_FRAME_SIZE };

    for (size_t row = 0; row + 2 * ROWS <= search->row_count; row += ROWS) {
        const uint8_t *block = search->bytes + row * SL_FRAME_SIZE;
        if (!sl_is_noise(block) || !sl_is_noise(block + SL_ID_BLOCK))
            continue;
        for (size_t i = row - SL_MIN(row, 2 * ROWS); i < SL_MIN(row + 4 * ROWS, search->row_count);
             i++)
            search->rows[i].is_noise = true;
    }
}

static const uint8_t *frame_at(const struct search *search, size_t row, unsigned offset)
{
    return search->bytes + row * SL_FRAME_SIZE + offset;
}

static unsigned cost_at(const struct search *search, size_t row, unsigned offset)
{
    const uint8_t *frame = frame_at(search, row, offset);
    uint32_t fsyncs = search->rows[row].fsyncs | (uint32_t)search->rows[row + 1].fsyncs << 16;

    if (search->rows[row].is_noise || sl_frame_is_barrier(frame))
        return 0;
    return sl_frame_cost(search->model, frame) +
           (sl_bits(fsyncs, offset + SL_FRAME_SIZE - 1, offset + 1) ? CROSSING_COST : 0);
}

static void choose_offsets(struct search *search)
{
    uint64_t totals[SL_FRAME_SIZE] = {0};
    unsigned best = 0;

    for (size_t i = 0; i < search->row_count; i++) {
        struct row *row = &search->rows[i];
        uint64_t by_slip = totals[best] + SLIP_COST;

        row->slipped = 0;
        row->best_before = (uint8_t)best;
        row->is_doubtful = row->is_noise;
        best = 0;
        for (unsigned offset = 0; offset < SL_FRAME_SIZE; offset++) {
            row->slipped |= (by_slip < totals[offset]) << offset;
            totals[offset] = SL_MIN(totals[offset], by_slip) + cost_at(search, i, offset);
            best = totals[offset] < totals[best] ? offset : best;
        }
    }
    for (size_t i = search->row_count; i--;) {
        struct row *row = &search->rows[i];

        row->offset = (uint8_t)best;
        best = sl_bit(row->slipped, best) ? row->best_before : best;
    }
}

/* From `row` on, in steps of `step`, until it is sure that `rival` is not their offset. */
static void doubt_rows(struct search *search, size_t row, int step, unsigned rival)
{
    unsigned offset = search->rows[row].offset;

    for (int lead = 0; row < search->row_count && search->rows[row].offset == offset;
         row += (size_t)step) {
        search->rows[row].is_doubtful = true;
        if (lead >= SURE_COST)
            break;
        lead += (int)cost_at(search, row, rival) - (int)cost_at(search, row, offset);
    }
}

static void doubt_rows_near_slips(struct search *search)
{
    const struct row *rows = search->rows;

    for (size_t i = 1; i < search->row_count; i++) {
        if (rows[i].offset == rows[i - 1].offset)
            continue;
        doubt_rows(search, i - 1, -1, rows[i].offset);
        doubt_rows(search, i, 1, rows[i - 1].offset);
    }
}

static void relearn(struct search *search)
{
    for (size_t i = 0; i < search->row_count; i++)
        if (!search->rows[i].is_doubtful && !search->rows[i].is_by_footer)
            sl_frame_model_count(search->model, frame_at(search, i, search->rows[i].offset));
    sl_frame_model_learn(search->model);
}

static void add_frame(struct sl_salvage *salvage, const void *frame)
{
    memcpy(salvage->frames.items + salvage->frames.count, frame, SL_FRAME_SIZE);
    salvage->frames.count += SL_FRAME_SIZE;
}

static bool is_sure(const struct search *search, size_t row)
{
    const uint8_t *frame = frame_at(search, row, search->rows[row].offset);

    return !search->rows[row].is_doubtful &&
           (sl_frame_is_barrier(frame) || !sl_frame_names_stray(search->model, frame));
}

static bool keep_sure_frames(struct sl_salvage *salvage, const struct search *search)
{
    const struct row *last = NULL;

    if (!SL_RESERVE(salvage->frames, (search->row_count + 1) * SL_FRAME_SIZE))
        return false;
    for (size_t i = 0; i < search->row_count; i++) {
        const struct row *row = &search->rows[i];

        salvage->met_noise |= row->is_noise;
        if (!is_sure(search, i))
            continue;
        if (salvage->frames.count <= DISPENSABLE)
            salvage->first_offset = row->offset;
        if (!last || last + 1 != row)
            add_frame(salvage, sl_barrier);
        add_frame(salvage, frame_at(search, i, row->offset));
        salvage->slipped |= last && last->offset != row->offset;
        salvage->slipped_oddly |= last && (last->offset ^ row->offset) % 2;
        last = row;
    }
    return true;
}

/* Bytes that were lost after the probe move all its later footers, and frames then break in each
 * record. Returns about where that begins, or `size`. */
static size_t find_moved_footers(const struct search *search, size_t size)
{
    int64_t excess = 0, most = (int64_t)2 * ROWS_PER_BREAK;
    uint64_t first = search->row_count;

    for (size_t i = search->row_count; i-- > 1;) {
        excess += (is_sure(search, i - 1) && !is_sure(search, i) ? ROWS_PER_BREAK : 0) - 1;
        if (excess > most) {
            most = excess;
            first = i;
        }
    }
    return first < search->row_count ? (size_t)(first * size / search->row_count) : size;
}

static void release_search(struct search *search)
{
    sl_frame_model_free(search->model);
    free(search->rows);
    free(search->stripped);
}

/* There are footers in the first `with_footers` bytes. False if memory runs out. */
static bool search_frames(struct search *search, struct sl_fragment bytes, bool is_port,
                          size_t with_footers)
{
    *search = (struct search){.bytes = bytes.data,
                              .size = bytes.size,
                              .stripped = is_port ? malloc(bytes.size + 1) : NULL,
                              .rows = calloc(bytes.size / SL_FRAME_SIZE + 1, sizeof(struct row))};
    if (!search->rows || (is_port && !search->stripped))
        return false;
    if (is_port) {
        strip_footers(search, with_footers);
        strip_sync_words(search, with_footers);
    }
    search->row_count = (search->size - SL_MIN(search->size, SL_FRAME_SIZE - 1)) / SL_FRAME_SIZE;
    search->model = sl_frame_model_new(search->bytes, search->size);
    if (!search->model)
        return false;
    mark_noise(search);
    for (int round = 0; round < ROUNDS; round++) {
        choose_offsets(search);
        doubt_rows_near_slips(search);
        relearn(search);
    }
    return true;
}

bool sl_salvage(struct sl_salvage *salvage, struct sl_fragment bytes, enum sl_framing framing)
{
    bool has_footers = framing == SL_FRAMING_DSTREAM;
    struct search search;
    bool done =
        search_frames(&search, bytes, framing != SL_FRAMING_FRAMES, has_footers ? bytes.size : 0);
    size_t in_place = done && has_footers ? find_moved_footers(&search, bytes.size) : bytes.size;

    /* A footer that is left in counts as a slip. */
    if (in_place < bytes.size) {
        release_search(&search);
        done = search_frames(&search, bytes, true, in_place);
    }
    done = done && keep_sure_frames(salvage, &search);
    release_search(&search);
    return done;
}
