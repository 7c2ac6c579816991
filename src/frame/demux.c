/* Why it is fast: a block of frames is first unpacked without regard to IDs (unpack.h), and the
 * places of its ID bytes are listed. Each stretch between two of them is then one copy of a fixed
 * size and one mark, so even finely interleaved sources seldom cost a mispredicted branch. Only a
 * frame that holds a sync word, or that the input cuts, is taken byte by byte. */
#include "frame/demux.h"

#include "frame/port.h"

#include <stdlib.h>

enum { BLOCK_FRAMES = 256, COPY_STEP = 128, DATA_PLACES = 0x7fff };

struct sl_demux {
    enum sl_framing framing;
    sl_unpack_fn *unpack;
    struct sl_port port; /* for aligned frames, only its partial frame is used */
    unsigned trace_id;
    unsigned record_at; /* in a DSTREAM record */
    bool after_barrier;
    bool out_of_memory;
    struct sl_bytes *routes[SL_TRACE_IDS + 1];
    uint64_t seen[SL_TRACE_IDS + 1];

    /* The block in hand. A place counts from its first byte, 16 to a frame. */
    uint8_t data[BLOCK_FRAMES * SL_FRAME_DATA + COPY_STEP];
    uint8_t id_bits[BLOCK_FRAMES + 8];
    uint16_t id_places[BLOCK_FRAMES * 8 + 4];
};

struct sl_demux *sl_demux_new(enum sl_framing framing)
{
    struct sl_demux *demux = calloc(1, sizeof *demux);

    if (demux) {
        demux->framing = framing;
        sl_demux_limit_vectors(demux, SL_VECTOR_AVX2);
        sl_demux_restart(demux);
    }
    return demux;
}

void sl_demux_free(struct sl_demux *demux)
{
    free(demux);
}

void sl_demux_limit_vectors(struct sl_demux *demux, enum sl_vector_level limit)
{
    demux->unpack = sl_unpack_for(limit);
}

void sl_demux_route(struct sl_demux *demux, unsigned trace_id, struct sl_bytes *bytes)
{
    if (trace_id < SL_TRACE_IDS)
        demux->routes[trace_id] = bytes;
}

void sl_demux_restart(struct sl_demux *demux)
{
    demux->port = (struct sl_port){0};
    demux->trace_id = SL_ID_UNKNOWN;
    demux->record_at = 0;
    demux->after_barrier = false;
}

uint64_t sl_demux_bytes_seen(const struct sl_demux *demux, unsigned trace_id)
{
    return trace_id <= SL_ID_UNKNOWN ? demux->seen[trace_id] : 0;
}

/* Also has the CPU fetch as many frames from `ahead`, while the work on these hides the wait. */
static size_t list_id_places(struct sl_demux *demux, size_t frames, const uint8_t *ahead)
{
    uint16_t *out = demux->id_places;

    memset(demux->id_bits + frames, 0, 8);
    for (size_t frame = 0; frame < frames; frame += 8) {
        uint64_t bits = sl_load64(demux->id_bits + frame);

        __builtin_prefetch(ahead + frame * SL_FRAME_SIZE);
        __builtin_prefetch(ahead + SL_MIN(frame + 4, frames) * SL_FRAME_SIZE);
        do {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++) {
                unsigned pair = (unsigned)__builtin_ctzll(bits | UINT64_C(1) << 63);

                *out = (uint16_t)(frame * SL_FRAME_SIZE + pair * 2);
                out += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    return (size_t)(out - demux->id_places);
}

SL_INLINE const uint8_t *data_at(const struct sl_demux *demux, size_t place)
{
    return demux->data + (place - place / SL_FRAME_SIZE);
}

/* Delivers the block's data between two places. If `delayed` is 1, the byte that follows the ID at
 * `end` goes with it. */
SL_INLINE void deliver(struct sl_demux *demux, unsigned trace_id, uint64_t offset, size_t start,
                       size_t end, size_t delayed)
{
    struct sl_bytes *bytes = demux->routes[trace_id];
    const uint8_t *from = data_at(demux, start);
    size_t size = (size_t)(data_at(demux, end) - from);

    demux->seen[trace_id] += size + delayed;
    if (!bytes)
        return;
    if (SL_UNLIKELY(!SL_RESERVE(bytes->data, size + COPY_STEP + SL_PADDING) ||
                    !SL_RESERVE(bytes->marks, 2))) {
        demux->out_of_memory = true;
        return;
    }

    size_t index = bytes->data.count, in_frame = start % SL_FRAME_SIZE, copied = 0;
    uint8_t *to = bytes->data.items + index;
    struct sl_mark *mark = bytes->marks.items + bytes->marks.count;

    bytes->data.count += size + delayed;
    bytes->marks.count += (size != 0) + delayed;
    mark[0] = (struct sl_mark){offset + start - in_frame, (uint32_t)index,
                               (uint16_t)(DATA_PLACES >> in_frame << in_frame)};
    mark[size != 0] = (struct sl_mark){offset + end + 1, (uint32_t)(index + size), 0};
    do {
        memcpy(to + copied, from + copied, COPY_STEP);
        copied += COPY_STEP;
    } while (copied < size);
    to[size] = from[size + 1];
}

static void deliver_block(struct sl_demux *demux, size_t frames, uint64_t offset,
                          const uint8_t *ahead)
{
    size_t count = list_id_places(demux, frames, ahead), start = 0;
    unsigned trace_id = demux->trace_id;

    for (size_t i = 0; i < count; i++) {
        size_t place = demux->id_places[i];
        unsigned id_byte = *data_at(demux, place);
        size_t delayed = id_byte & (place % SL_FRAME_SIZE != 14);

        deliver(demux, trace_id, offset, start, place, delayed);
        trace_id = id_byte >> 1;
        start = place + 1 + delayed;
        start += start % SL_FRAME_SIZE == SL_FRAME_DATA;
    }
    deliver(demux, trace_id, offset, start, frames * SL_FRAME_SIZE, 0);
    demux->trace_id = trace_id;
}

/* Takes whole frames up to the first that may hold a sync word, and returns their size. */
static size_t take_plain_frames(struct sl_demux *demux, const uint8_t *data, size_t size,
                                uint64_t offset)
{
    size_t at = 0, frames = BLOCK_FRAMES;

    while (frames == BLOCK_FRAMES && size - at >= SL_FRAME_SIZE && data[at] != 0xff) {
        size_t wanted = SL_MIN((size - at) / SL_FRAME_SIZE, BLOCK_FRAMES);

        frames = demux->unpack(data + at, wanted, demux->data, demux->id_bits);
        size_t taken = frames * SL_FRAME_SIZE;
        deliver_block(demux, frames, offset + at, data + SL_MIN(at + taken, size - taken));
        at += taken;
    }
    return at;
}

static void deliver_run(struct sl_demux *demux, const struct sl_frame_run *run)
{
    const uint64_t *offsets = demux->port.frame.offsets;
    struct sl_bytes *bytes = demux->routes[run->trace_id];

    demux->seen[run->trace_id] += run->size;
    for (size_t start = 0, end; bytes && start < run->size; start = end) {
        uint64_t offset = offsets[run->places[start]];

        for (end = start + 1; end < run->size; end++)
            if (offsets[run->places[end]] != offset + (end - start))
                break;
        if (!sl_bytes_append(bytes, run->data + start, end - start, offset))
            demux->out_of_memory = true;
    }
}

static void deliver_assembled_frame(struct sl_demux *demux)
{
    struct sl_frame_run runs[SL_MAX_FRAME_RUNS];
    size_t count = sl_frame_split(demux->port.frame.bytes, &demux->trace_id, runs);

    for (size_t i = 0; i < count; i++)
        deliver_run(demux, &runs[i]);
}

/* Each step takes some input, and says how much. */
typedef enum sl_demux_stop step_fn(struct sl_demux *demux, const uint8_t *data, size_t size,
                                   uint64_t offset, size_t *used);

static enum sl_demux_stop step_raw(struct sl_demux *demux, const uint8_t *data, size_t size,
                                   uint64_t offset, size_t *used)
{
    demux->seen[0] += size;
    if (demux->routes[0] && !sl_bytes_append(demux->routes[0], data, size, offset))
        demux->out_of_memory = true;
    *used = size;
    return SL_DEMUX_CONSUMED;
}

static enum sl_demux_stop step_aligned(struct sl_demux *demux, const uint8_t *data, size_t size,
                                       uint64_t offset, size_t *used)
{
    struct sl_port *port = &demux->port;
    size_t at = port->size ? 0 : take_plain_frames(demux, data, size, offset);
    bool repeats_barrier = demux->after_barrier && !at;

    demux->after_barrier = repeats_barrier;
    for (; at < size && port->size < SL_FRAME_SIZE; at++, port->size++) {
        port->frame.bytes[port->size] = data[at];
        port->frame.offsets[port->size] = offset + at;
    }
    *used = at;
    if (port->size < SL_FRAME_SIZE)
        return SL_DEMUX_CONSUMED;

    port->size = 0;
    demux->after_barrier = sl_frame_is_barrier(port->frame.bytes);
    if (demux->after_barrier) {
        demux->trace_id = SL_ID_UNKNOWN;
        return repeats_barrier ? SL_DEMUX_CONSUMED : SL_DEMUX_BARRIER;
    }
    deliver_assembled_frame(demux);
    return SL_DEMUX_CONSUMED;
}

static enum sl_demux_stop step_port(struct sl_demux *demux, const uint8_t *data, size_t size,
                                    uint64_t offset, size_t *used)
{
    if (sl_port_between_frames(&demux->port)) {
        size_t at = 0;

        while (size - at >= 4 && sl_load32(data + at) == SL_FSYNC)
            at += 4;
        *used = at + take_plain_frames(demux, data + at, size - at, offset + at);
        if (*used) {
            sl_port_skipped(&demux->port, data[*used - 1]);
            return SL_DEMUX_CONSUMED;
        }
    }

    enum sl_port_event event = sl_port_next(&demux->port, data, size, offset, used);
    if (event == SL_PORT_LOST) {
        demux->trace_id = SL_ID_UNKNOWN;
        return SL_DEMUX_REALIGNED;
    }
    if (event == SL_PORT_FRAME)
        deliver_assembled_frame(demux);
    return SL_DEMUX_CONSUMED;
}

static enum sl_demux_stop step_dstream(struct sl_demux *demux, const uint8_t *data, size_t size,
                                       uint64_t offset, size_t *used)
{
    enum sl_demux_stop stop = SL_DEMUX_CONSUMED;
    size_t at = demux->record_at;

    if (at < SL_DSTREAM_DATA)
        stop = step_port(demux, data, SL_MIN(size, SL_DSTREAM_DATA - at), offset, used);
    else
        *used = SL_MIN(size, SL_DSTREAM_RECORD - at);
    demux->record_at = (unsigned)(at + *used) % SL_DSTREAM_RECORD;
    return stop;
}

enum sl_demux_stop sl_demux_feed(struct sl_demux *demux, const uint8_t *data, size_t size,
                                 uint64_t offset, size_t *used)
{
    static step_fn *const steps[SL_FRAMING_COUNT] = {
        [SL_FRAMING_RAW] = step_raw,
        [SL_FRAMING_FRAMES] = step_aligned,
        [SL_FRAMING_TPIU] = step_port,
        [SL_FRAMING_DSTREAM] = step_dstream,
    };
    enum sl_demux_stop stop = SL_DEMUX_CONSUMED;
    size_t taken;

    demux->out_of_memory = false;
    for (*used = 0; *used < size && stop == SL_DEMUX_CONSUMED; *used += taken) {
        stop = steps[demux->framing](demux, data + *used, size - *used, offset + *used, &taken);
        if (demux->out_of_memory)
            stop = SL_DEMUX_NO_MEMORY;
    }
    return stop;
}
