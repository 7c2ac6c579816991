/* zstd: `perf record -z` packs its records into one stream, and simpleperf packs its trace too. */
#include "input/perf/recording.h"

#include "system/dynlib.h"
#include "util/text.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZSTD_FUNCTIONS(X)                                                                          \
    X(ZSTD_createDStream)                                                                          \
    X(ZSTD_freeDStream)                                                                            \
    X(ZSTD_decompressStream)                                                                       \
    X(ZSTD_isError)                                                                                \
    X(ZSTD_getErrorCode)                                                                           \
    X(ZSTD_findFrameCompressedSize)

enum { BLOCK_SIZE = 1 << 17, MAX_RECORD_SIZE = 64 << 20, MAX_RATIO = 1000, FREE_BYTES = 64 << 20 };

struct stream {
    ZSTD_DStream *state;
    sl_text output; /* not yet taken */
    bool damaged;
};

struct sl_perf_expander {
    struct {
        ZSTD_FUNCTIONS(SL_DYNLIB_POINTER)
    } zstd;
    struct stream records, trace;
    FILE *scratch;
    uint64_t scratch_size;
    uint64_t total;
};

typedef enum sl_status taker(struct sl_perf_recording *recording, sl_text *output);

static enum sl_status start(struct sl_perf_recording *recording)
{
    if (recording->expander)
        return SL_OK;
    struct sl_perf_expander *expander = recording->expander = calloc(1, sizeof *expander);
    if (!expander)
        return sl_fail_memory(recording->error);

    struct sl_error cause;
    if (sl_dynlib_load("libzstd.so.1", ZSTD_FUNCTIONS(SL_DYNLIB_NAME), &expander->zstd, &cause))
        return sl_fail(recording->error, SL_ERR_IO, "%s: is compressed, which needs libzstd: %s",
                       recording->path, cause.message);
    expander->records.state = expander->zstd.ZSTD_createDStream();
    expander->trace.state = expander->zstd.ZSTD_createDStream();
    return expander->records.state && expander->trace.state ? SL_OK
                                                            : sl_fail_memory(recording->error);
}

static enum sl_status give_up(struct sl_perf_recording *recording, struct stream *stream)
{
    stream->damaged = true;
    return SL_PERF_WARN_INCOMPLETE(
        recording, "%s", "its compressed data is damaged; what comes before the damage is decoded");
}

static enum sl_status expand(struct sl_perf_recording *recording, struct stream *stream,
                             struct sl_file packed, taker *take)
{
    struct sl_perf_expander *expander = recording->expander;
    ZSTD_inBuffer in = {packed.data, packed.size, 0};

    for (bool more = true; more && !stream->damaged;) {
        if (!SL_RESERVE(stream->output, BLOCK_SIZE))
            return sl_fail_memory(recording->error);
        ZSTD_outBuffer out = {stream->output.items + stream->output.count, BLOCK_SIZE, 0};
        size_t result = expander->zstd.ZSTD_decompressStream(stream->state, &out, &in);
        if (expander->zstd.ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return sl_fail_memory(recording->error);
        stream->output.count += out.pos;
        expander->total += out.pos;
        if (expander->total > (uint64_t)recording->file.size * MAX_RATIO + FREE_BYTES)
            return sl_fail(recording->error, SL_ERR_LIMIT,
                           "%s: expands to more than %d times its size", recording->path,
                           MAX_RATIO);

        SL_TRY(take(recording, &stream->output));
        if (expander->zstd.ZSTD_isError(result) || stream->output.count > MAX_RECORD_SIZE)
            return give_up(recording, stream);
        more = in.pos < in.size || out.pos == out.size;
    }
    return SL_OK;
}

/* A record may straddle two payloads, so its start is kept. */
static enum sl_status take_records(struct sl_perf_recording *recording, sl_text *output)
{
    size_t used;
    SL_TRY(sl_perf_read_records(
        recording, (struct sl_file){(const uint8_t *)output->items, output->count}, true, &used));
    output->count -= used;
    if (used)
        memmove(output->items, output->items + used, output->count);
    return SL_OK;
}

enum sl_status sl_perf_expand_records(struct sl_perf_recording *recording, struct sl_file packed)
{
    SL_TRY(start(recording));
    return expand(recording, &recording->expander->records, packed, take_records);
}

static enum sl_status take_trace(struct sl_perf_recording *recording, sl_text *output)
{
    fwrite(output->items, 1, output->count, recording->expander->scratch);
    recording->expander->scratch_size += output->count;
    output->count = 0;
    return SL_OK;
}

enum sl_status sl_perf_expand_chunk(struct sl_perf_recording *recording,
                                    struct sl_perf_chunk *chunk)
{
    SL_TRY(start(recording));
    struct sl_perf_expander *expander = recording->expander;
    if (!expander->scratch)
        SL_TRY(sl_scratch_open(&expander->scratch, recording->error));

    /* Each payload is a frame of its own, which padding may follow. */
    struct sl_file packed = sl_file_part(recording->file, chunk->offset, chunk->size);
    size_t frame_size = expander->zstd.ZSTD_findFrameCompressedSize(packed.data, packed.size);
    if (!expander->zstd.ZSTD_isError(frame_size) && packed.size - frame_size < 8)
        packed.size = frame_size;

    chunk->offset = expander->scratch_size;
    chunk->is_expanded = true;
    SL_TRY(expand(recording, &expander->trace, packed, take_trace));
    chunk->size = expander->scratch_size - chunk->offset;
    return SL_OK;
}

enum sl_status sl_perf_finish_expanding(struct sl_perf_recording *recording)
{
    struct sl_perf_expander *expander = recording->expander;
    if (expander && expander->records.output.count && !recording->capture->incompleteness)
        SL_TRY(give_up(recording, &expander->records));
    if (!expander || !expander->scratch)
        return SL_OK;

    FILE *scratch = expander->scratch;
    expander->scratch = NULL;
    return sl_capture_map_scratch(recording->capture, scratch, &recording->expanded,
                                  recording->error);
}

static void release_stream(const struct sl_perf_expander *expander, struct stream *stream)
{
    if (stream->state)
        expander->zstd.ZSTD_freeDStream(stream->state);
    free(stream->output.items);
}

void sl_perf_expander_free(struct sl_perf_expander *expander)
{
    if (!expander)
        return;
    release_stream(expander, &expander->records);
    release_stream(expander, &expander->trace);
    if (expander->scratch)
        fclose(expander->scratch);
    free(expander);
}
