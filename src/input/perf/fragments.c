/* AUX records say where each burst of trace lies in a ring buffer, and AUXTRACE records (chunks)
 * are copies of the rings. A burst becomes a fragment, or several if chunks divide it. */
#include "input/perf/history.h"

#include "frame/frame.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TRUNCATED = 0x01, OVERWRITE = 0x02, PARTIAL = 0x04, COLLISION = 0x08, RAW = 0x100 };
enum { CHUNK_ALIGNMENT = 8 };

/* One ring buffer: a CPU's, or a thread's. */
struct queue {
    const struct sl_perf_chunk *chunks;
    size_t count;
    uint64_t end;        /* of the furthest burst so far */
    uint32_t first_rank; /* when its next burst can have begun */
    uint32_t last_rank;  /* of its latest burst */
    bool started;        /* a record has marked that beginning */
    bool has_burst, is_raw, lost_trace;
};

struct builder {
    struct sl_perf_recording *recording;
    SL_ARRAY(struct queue) queues;
    struct sl_map queue_of_key;
    uint32_t sink_filling_since; /* the first start on any CPU since a sink was last read */
    uint64_t absent_bytes, damaged_bursts;
};

struct burst {
    uint64_t start, end;
    int32_t cpu;
    struct sl_perf_window window;
    bool after_loss;
};

static uint64_t queue_key(int32_t cpu, int32_t thread)
{
    return cpu >= 0 ? sl_perf_key(cpu) : UINT64_C(1) << 32 | sl_perf_key(thread);
}

static int compare_chunks(const void *a, const void *b)
{
    const struct sl_perf_chunk *x = a, *y = b;
    int order = SL_COMPARE(queue_key(x->cpu, x->thread), queue_key(y->cpu, y->thread));
    order = order ? order : SL_COMPARE(x->position, y->position);
    return order ? order : SL_COMPARE(x->offset, y->offset);
}

static uint64_t chunk_end(const struct sl_perf_chunk *chunk)
{
    return chunk->position + chunk->size;
}

/* Leaves a queue's chunks without overlap. A small one is the earlier chunk's padding; a larger one
 * is the same trace in two snapshots. */
static void separate(struct sl_perf_chunk *earlier, struct sl_perf_chunk *later)
{
    if (chunk_end(earlier) <= later->position)
        return;
    uint64_t overlap = chunk_end(earlier) - later->position;
    if (overlap < CHUNK_ALIGNMENT && earlier->position < later->position) {
        earlier->size -= overlap;
        return;
    }
    later->position += overlap;
    later->offset += SL_MIN(overlap, later->size);
    later->size -= SL_MIN(overlap, later->size);
}

static enum sl_status find_queues(struct builder *builder)
{
    struct sl_perf_recording *recording = builder->recording;
    SL_EACH (chunk, recording->chunks)
        chunk->size = SL_MIN(chunk->size, UINT64_MAX - chunk->position);
    SL_SORT(recording->chunks, compare_chunks);

    SL_EACH (chunk, recording->chunks) {
        uint64_t key = queue_key(chunk->cpu, chunk->thread);
        if (sl_map_find(&builder->queue_of_key, key))
            separate(chunk - 1, chunk);
        else if (!sl_map_put(&builder->queue_of_key, key, builder->queues.count) ||
                 !SL_APPEND(builder->queues, (struct queue){.chunks = chunk}))
            return sl_fail_memory(recording->error);
        SL_LAST(builder->queues).count++;
    }
    return SL_OK;
}

static struct queue *queue_of(const struct builder *builder, const struct sl_perf_event *event)
{
    const uint64_t *index = sl_map_find(&builder->queue_of_key, queue_key(-1, event->thread));
    if (event->cpu >= 0 && !index)
        index = sl_map_find(&builder->queue_of_key, queue_key(event->cpu, -1));
    if (index)
        return &builder->queues.items[*index];

    /* With a single ring, records need not say whose they are. */
    bool unnamed = builder->queues.count == 1 &&
                   (builder->queues.items->chunks->cpu < 0 ? event->thread : event->cpu) < 0;
    return unnamed ? builder->queues.items : NULL;
}

static const uint8_t *chunk_bytes(const struct builder *builder, const struct sl_perf_chunk *chunk)
{
    const struct sl_perf_recording *recording = builder->recording;
    return (chunk->is_expanded ? recording->expanded : recording->file).data + chunk->offset;
}

static size_t first_chunk_past(const struct queue *queue, uint64_t position)
{
    size_t at = 0;

    SL_BISECT(at, queue->count, chunk_end(&queue->chunks[at]) <= position);
    return at;
}

static enum sl_status add_fragment(struct builder *builder, const struct queue *queue,
                                   const struct burst *burst, struct sl_fragment fragment)
{
    struct sl_perf_recording *recording = builder->recording;
    uint32_t buffer;
    SL_TRY(sl_perf_buffer_for(recording, burst->cpu, queue->is_raw, &buffer));

    recording->first_traced_rank = SL_MIN(recording->first_traced_rank, burst->window.first);

    /* A sink's own barrier reports the loss already. */
    if (fragment.start == SL_FRAGMENT_AFTER_LOSS && !queue->is_raw &&
        fragment.size >= SL_FRAME_SIZE && sl_frame_is_barrier(fragment.data))
        fragment.start = SL_FRAGMENT_RESTARTS;
    if (!SL_APPEND(recording->capture->buffers.items[buffer].fragments, fragment) ||
        !SL_APPEND(recording->history->windows.items[buffer].of_fragments, burst->window))
        return sl_fail_memory(recording->error);
    return SL_OK;
}

static enum sl_status add_burst(struct builder *builder, struct queue *queue,
                                const struct burst *burst)
{
    uint64_t at = burst->start;
    enum sl_fragment_start start =
        burst->after_loss || queue->lost_trace ? SL_FRAGMENT_AFTER_LOSS : SL_FRAGMENT_RESTARTS;

    for (size_t i = first_chunk_past(queue, at); i < queue->count; i++) {
        const struct sl_perf_chunk *chunk = &queue->chunks[i];
        uint64_t from = SL_MAX(at, chunk->position), to = SL_MIN(burst->end, chunk_end(chunk));
        if (from > at && !queue->is_raw)
            from += (burst->start - from) % SL_FRAME_SIZE;
        if (chunk->position >= burst->end)
            break;
        if (from >= to || from < at)
            continue;

        uint64_t skip = from - chunk->position;
        struct sl_fragment fragment = {chunk_bytes(builder, chunk) + skip, (size_t)(to - from),
                                       chunk->offset + skip,
                                       from > at ? SL_FRAGMENT_AFTER_LOSS : start};
        SL_TRY(add_fragment(builder, queue, burst, fragment));
        builder->absent_bytes += from - at;
        start = SL_FRAGMENT_CONTINUES;
        at = to;
    }
    builder->absent_bytes += burst->end - at;
    queue->lost_trace = at < burst->end || (at == burst->start && start == SL_FRAGMENT_AFTER_LOSS);
    return SL_OK;
}

static struct sl_perf_window window_until(const struct queue *queue, uint32_t rank, int32_t thread)
{
    bool per_thread = queue->chunks->cpu < 0;
    return (struct sl_perf_window){queue->first_rank, rank,
                                   per_thread ? queue->chunks->thread : thread, per_thread};
}

/* Trace before `next` whose AUX records the kernel had no room for. */
static enum sl_status add_orphaned(struct builder *builder, struct queue *queue,
                                   const struct burst *next)
{
    struct burst orphan = {.start = SL_MAX(queue->end, queue->chunks->position),
                           .end = next->start,
                           .cpu = next->cpu,
                           .window = next->window};
    if (!builder->recording->lost_records || orphan.end <= orphan.start)
        return SL_OK;

    orphan.window.first = queue->last_rank;
    return add_burst(builder, queue, &orphan);
}

static enum sl_status read_burst(struct builder *builder, struct queue *queue,
                                 const struct sl_perf_event *event, uint32_t rank)
{
    uint64_t flags = event->burst.flags, offset = event->burst.offset, size = event->burst.size;
    struct burst burst = {.start = flags & OVERWRITE ? offset - SL_MIN(size, offset) : offset,
                          .cpu = event->cpu >= 0 ? event->cpu : queue->chunks->cpu,
                          .window = window_until(queue, rank, event->thread)};
    burst.end = flags & OVERWRITE ? offset : offset + SL_MIN(size, UINT64_MAX - offset);

    /* A sink that wraps loses the start of its burst, and TRBE, which stops, what comes after. */
    bool lossy = flags & (TRUNCATED | PARTIAL | COLLISION);
    builder->damaged_bursts += lossy;
    burst.after_loss = lossy && !(flags & RAW);
    if (size && !(flags & RAW) && !burst.window.only_thread) {
        burst.window.first = SL_MIN(burst.window.first, builder->sink_filling_since);
        builder->sink_filling_since = UINT32_MAX;
    }
    if (size) {
        queue->is_raw = flags & RAW;
        if (!(flags & OVERWRITE))
            SL_TRY(add_orphaned(builder, queue, &burst));
        queue->has_burst = true;
        queue->end = SL_MAX(queue->end, burst.end);
    }
    SL_TRY(add_burst(builder, queue, &burst));
    queue->lost_trace |= lossy && (flags & RAW);
    queue->first_rank = queue->last_rank = rank;
    queue->started = false;
    return SL_OK;
}

/* Trace whose AUX records never reached the file. */
static enum sl_status add_unannounced(struct builder *builder, struct queue *queue)
{
    static const uint8_t sync[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80};
    const struct sl_perf_chunk *first = queue->chunks;
    struct burst burst = {.start = SL_MAX(queue->end, first->position),
                          .end = chunk_end(&first[queue->count - 1]),
                          .cpu = first->cpu,
                          .window =
                              window_until(queue, (uint32_t)builder->recording->events.count, -1)};
    bool lacks_records =
        builder->recording->capture->incompleteness || builder->recording->lost_records;
    if ((queue->has_burst && !lacks_records) || burst.end <= burst.start ||
        burst.end - burst.start < SL_FRAME_SIZE)
        return SL_OK;

    if (!queue->has_burst)
        queue->is_raw = first->size >= sizeof sync &&
                        memcmp(chunk_bytes(builder, first), sync, sizeof sync) == 0;
    return add_burst(builder, queue, &burst);
}

static enum sl_status report_losses(const struct builder *builder)
{
    struct sl_perf_recording *recording = builder->recording;
    if (!recording->capture->buffers.count && builder->absent_bytes)
        return sl_fail(recording->error, SL_ERR_FORMAT,
                       "%s: holds no trace: its AUX records announce %" PRIu64 " bytes, but %s",
                       recording->path, builder->absent_bytes,
                       recording->capture->incompleteness
                           ? "the file is truncated or unfinished before them"
                           : "no AUXTRACE record has them");
    if (!recording->capture->buffers.count)
        return sl_fail(recording->error, SL_ERR_FORMAT, "%s: holds no trace: %s", recording->path,
                       recording->capture->incompleteness
                           ? "the file is truncated or unfinished before any was written"
                           : "the sink delivered none; check the sink, the address filters, and "
                             "that the firmware allows tracing");

    if (builder->absent_bytes)
        SL_TRY(SL_PERF_WARN(recording,
                            "%" PRIu64 " bytes of trace were produced but are not in the file",
                            builder->absent_bytes));
    if (builder->damaged_bursts)
        SL_TRY(SL_PERF_WARN(recording,
                            "the kernel marked %" PRIu64 " of the bursts of trace as truncated; "
                            "a larger buffer (perf record -m ,64M) or address filters lose less",
                            builder->damaged_bursts));
    return SL_OK;
}

static enum sl_status build(struct builder *builder)
{
    struct sl_perf_recording *recording = builder->recording;
    SL_TRY(find_queues(builder));

    SL_EACH (event, recording->events) {
        if (event->kind != SL_PERF_BURST && event->kind != SL_PERF_TRACE_START)
            continue;
        uint32_t rank = (uint32_t)(event - recording->events.items);
        struct queue *queue = queue_of(builder, event);
        if (event->kind == SL_PERF_TRACE_START)
            builder->sink_filling_since = SL_MIN(builder->sink_filling_since, rank);
        if (event->kind == SL_PERF_BURST && queue) {
            SL_TRY(read_burst(builder, queue, event, rank));
        } else if (event->kind == SL_PERF_BURST) {
            builder->absent_bytes += event->burst.size;
        } else if (queue && !queue->started) {
            queue->first_rank = rank;
            queue->started = true;
        }
    }
    SL_EACH (queue, builder->queues)
        SL_TRY(add_unannounced(builder, queue));
    return report_losses(builder);
}

enum sl_status sl_perf_build_buffers(struct sl_perf_recording *recording)
{
    struct builder builder = {.recording = recording, .sink_filling_since = UINT32_MAX};
    recording->first_traced_rank = UINT32_MAX;
    enum sl_status status = build(&builder);
    free(builder.queues.items);
    sl_map_release(&builder.queue_of_key);
    return status;
}
