/* Input: the framing, the size of pieces, then the buffer. Vectors and cuts must change nothing. */
#include "frame/demux.h"
#include "fuzz.h"

static uint64_t mix(uint64_t digest, uint64_t value)
{
    digest ^= value;
    return test_random(&digest);
}

/* A digest of every discontinuity, and of every byte with its ID and offset. */
static uint64_t split(enum sl_framing framing, struct sl_file buffer, size_t piece,
                      enum sl_vector_level level)
{
    struct sl_bytes sources[SL_TRACE_IDS] = {0};
    struct sl_demux *demux = sl_demux_new(framing);
    uint64_t digest = 0;

    assert_non_null(demux);
    sl_demux_limit_vectors(demux, level);
    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        if (id % 8 != 7)
            sl_demux_route(demux, id, &sources[id]);
    for (size_t at = 0, used; at < buffer.size; at += used)
        if (sl_demux_feed(demux, buffer.data + at, SL_MIN(piece, buffer.size - at), at, &used))
            digest = mix(digest, at + used);
    for (unsigned id = 0; id < SL_TRACE_IDS; id++) {
        struct sl_input input = sl_input_of(&sources[id]);

        digest = mix(digest, sl_demux_bytes_seen(demux, id));
        for (size_t i = 0; i < input.size; i++) {
            uint64_t offset = sl_input_offset(&input, i);

            assert_true(offset < buffer.size);
            digest = mix(digest, offset << 8 | input.data[i]);
        }
        sl_bytes_release(&sources[id]);
    }
    sl_demux_free(demux);
    return digest;
}

void fuzz_frames(struct sl_file input)
{
    enum sl_framing framing = fuzz_take(&input, 1) % SL_FRAMING_COUNT;
    size_t piece = 1 + fuzz_take(&input, 1);
    uint64_t expected = split(framing, input, SIZE_MAX, SL_VECTOR_NONE);

    assert_int_equal(split(framing, input, SIZE_MAX, SL_VECTOR_AVX2), expected);
    assert_int_equal(split(framing, input, piece, SL_VECTOR_BASE), expected);
}
