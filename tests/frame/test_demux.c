#include "encoder/frames.h"
#include "frame/demux.h"
#include "support/test.h"

#include <stdlib.h>

#define FSYNC 0xff, 0xff, 0xff, 0x7f
#define HSYNC 0xff, 0x7f
#define FRAME(id, byte) (id) << 1 | 1, byte, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0

enum { SOURCES = 3, LONGEST = 6000, MOST_STOPS = 1024 };

struct outcome {
    struct sl_bytes bytes[SL_TRACE_IDS];
    uint64_t seen[SL_TRACE_IDS + 1];
    uint64_t stops[MOST_STOPS]; /* the offset just after each */
    size_t stop_count;
};

/* Feeds pieces of 1 to `longest_piece` bytes, or all at once if that is 0. */
static struct outcome *split(enum sl_framing framing, const uint8_t *data, size_t size,
                             size_t longest_piece, enum sl_vector_level level)
{
    struct outcome *outcome = enc_allocate(sizeof *outcome);
    struct sl_demux *demux = sl_demux_new(framing);
    uint64_t seed = size;

    sl_demux_limit_vectors(demux, level);
    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        sl_demux_route(demux, id, &outcome->bytes[id]);
    for (size_t at = 0, used; at < size; at += used) {
        size_t piece = longest_piece ? 1 + test_random(&seed) % longest_piece : size;
        enum sl_demux_stop stop =
            sl_demux_feed(demux, data + at, SL_MIN(piece, size - at), at, &used);

        if (stop != SL_DEMUX_CONSUMED) {
            assert_int_equal(stop,
                             framing == SL_FRAMING_FRAMES ? SL_DEMUX_BARRIER : SL_DEMUX_REALIGNED);
            assert_true(outcome->stop_count < MOST_STOPS);
            outcome->stops[outcome->stop_count++] = at + used;
        }
    }
    for (unsigned id = 0; id <= SL_ID_UNKNOWN; id++)
        outcome->seen[id] = sl_demux_bytes_seen(demux, id);
    sl_demux_free(demux);
    return outcome;
}

static void release(struct outcome *outcome)
{
    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        sl_bytes_release(&outcome->bytes[id]);
    free(outcome);
}

static void expect_source(const struct outcome *outcome, struct enc_framed_source source)
{
    struct sl_input input = sl_input_of(&outcome->bytes[source.trace_id]);

    assert_int_equal(input.size, source.size);
    assert_int_equal(outcome->seen[source.trace_id], source.size);
    for (size_t i = 0; i < source.size; i++) {
        assert_int_equal(input.data[i], source.data[i]);
        assert_int_equal(sl_input_offset(&input, i), source.offsets[i]);
    }
}

static void expect_same(const struct outcome *a, const struct outcome *b)
{
    assert_memory_equal(a->seen, b->seen, sizeof a->seen);
    assert_memory_equal(a->stops, b->stops, sizeof a->stops);
    for (unsigned id = 0; id < SL_TRACE_IDS; id++) {
        struct sl_input input = sl_input_of(&a->bytes[id]);
        uint64_t offsets[2 * LONGEST];

        for (size_t i = 0; i < input.size; i++)
            offsets[i] = sl_input_offset(&input, i);
        expect_source(b, (struct enc_framed_source){id, input.data, input.size, offsets});
    }
}

static struct enc_formatter random_formatter(uint64_t seed)
{
    return (struct enc_formatter){.framing = SL_FRAMING_FRAMES + seed % 3,
                                  .seed = seed,
                                  .id_period = seed % 2 * 8,
                                  .fsync_period = seed % 5 * 7,
                                  .hsync_period = seed % 4 * 20};
}

TEST(every_byte_comes_back_with_its_offset)
{
    static const uint32_t turns[] = {1, 3, 40, 700, LONGEST};
    static const size_t pieces[] = {0, 1, 37, 5000};
    static uint8_t data[SOURCES][LONGEST];
    static uint64_t offsets[SOURCES][LONGEST];

    for (uint64_t round = 0; round < 60; round++) {
        struct enc_formatter formatter = random_formatter(round);
        struct enc_framed_source sources[SOURCES];

        for (size_t s = 0; s < SOURCES; s++) {
            sources[s] = (struct enc_framed_source){0x10 + s, data[s], LONGEST >> s, offsets[s]};
            for (size_t i = 0; i < LONGEST; i++) /* rich in 0xff and 0x7f */
                data[s][i] = enc_random(&formatter.seed) | (round % 7 ? 0 : 0x7f);
        }
        enc_format_interleaved(&formatter, sources, SOURCES, turns[round / 12]);
        for (size_t i = 0; i < SL_COUNT_OF(pieces); i++) {
            struct outcome *outcome = split(formatter.framing, formatter.bytes.items,
                                            formatter.bytes.count, pieces[i], (round / 3 + i) % 3);

            for (size_t s = 0; s < SOURCES; s++)
                expect_source(outcome, sources[s]);
            assert_int_equal(outcome->stop_count, 0);
            release(outcome);
        }
        free(formatter.bytes.items);
    }
}

TEST(cuts_and_vectors_change_nothing_even_in_noise)
{
    static const uint8_t syncs[] = {FSYNC, FSYNC, FSYNC, FSYNC};
    static uint8_t data[2 * LONGEST];

    for (uint64_t round = 0; round < 48; round++) {
        enum sl_framing framing = round % SL_FRAMING_COUNT;
        uint64_t seed = round;

        for (size_t i = 0; i < sizeof data; i++) {
            uint8_t mask = i % 2 || enc_one_in(&seed, round / 4) ? 0xff : 0xfe;

            data[i] = enc_random(&seed) & mask;
        }
        for (int i = 0; i < 40; i++) {
            size_t size = 2U << enc_below(&seed, 4);
            size_t at = enc_below(&seed, sizeof data - 16) & (i % 2 ? ~0U : ~15U);

            memcpy(data + at, syncs + 16 - size, size);
        }

        struct outcome *bytewise = split(framing, data, sizeof data, 1, SL_VECTOR_NONE);
        for (unsigned level = 0; level <= SL_VECTOR_AVX2; level++) {
            struct outcome *other = split(framing, data, sizeof data, round % 3 * 300, level);

            expect_same(bytewise, other);
            release(other);
        }
        release(bytewise);
    }
}

TEST(a_run_of_barriers_stops_once_and_forgets_the_id)
{
    struct enc_formatter formatter = {.framing = SL_FRAMING_FRAMES};
    static const uint8_t data[29] = {1};

    enc_format(&formatter, (struct enc_framed_source){0x10, data, 14, NULL});
    enc_format_barrier(&formatter);
    enc_format_barrier(&formatter);
    formatter.has_id = true;
    enc_format(&formatter, (struct enc_framed_source){0x10, data, 15, NULL});
    enc_format_barrier(&formatter);
    enc_format(&formatter, (struct enc_framed_source){0x10, data, 29, NULL});

    struct outcome *outcome =
        split(SL_FRAMING_FRAMES, formatter.bytes.items, formatter.bytes.count, 0, SL_VECTOR_AVX2);
    assert_int_equal(outcome->stop_count, 2);
    assert_int_equal(outcome->stops[0], 32);
    assert_int_equal(outcome->seen[SL_ID_UNKNOWN], 15);
    assert_int_equal(outcome->seen[0x10], 14 + 29);
    release(outcome);
    free(formatter.bytes.items);
}

TEST(an_unfinished_last_frame_costs_only_itself)
{
    static const uint8_t data[] = {FRAME(0x10, 7), 0x23, 1, 2, 3, 4, 5};
    struct outcome *outcome = split(SL_FRAMING_FRAMES, data, sizeof data, 0, SL_VECTOR_AVX2);

    assert_int_equal(outcome->seen[0x10], 14);
    assert_int_equal(outcome->seen[0x11], 0);
    release(outcome);
}

TEST(the_first_fsync_may_come_late_and_at_an_odd_offset)
{
    static const uint8_t tail[] = {FSYNC, FRAME(0x10, 7), HSYNC, FSYNC, FRAME(0x11, 8)};
    static uint8_t data[3001 + sizeof tail];

    memcpy(data + 3001, tail, sizeof tail);
    struct outcome *outcome = split(SL_FRAMING_TPIU, data, sizeof data, 0, SL_VECTOR_AVX2);
    struct sl_input input = sl_input_of(&outcome->bytes[0x11]);

    assert_int_equal(outcome->stop_count, 0);
    assert_int_equal(outcome->seen[0x10], 14);
    assert_int_equal(input.data[0], 8);
    assert_int_equal(sl_input_offset(&input, 0), 3001 + 4 + 16 + 6 + 1);
    release(outcome);
}

TEST(a_later_fsync_realigns_whatever_was_lost)
{
    for (size_t lost = 1; lost < SL_FRAME_SIZE; lost++) {
        uint8_t data[] = {FSYNC, FRAME(0x10, 7), FSYNC, FRAME(0x11, 8)};

        memmove(data + 20 - lost, data + 20, 20);
        struct outcome *outcome =
            split(SL_FRAMING_TPIU, data, sizeof data - lost, 0, SL_VECTOR_AVX2);
        assert_int_equal(outcome->stop_count, 1);
        assert_int_equal(outcome->seen[0x11], 14);
        assert_int_equal(outcome->bytes[0x11].data.items[0], 8);
        release(outcome);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_comes_back_with_its_offset),
        cmocka_unit_test(cuts_and_vectors_change_nothing_even_in_noise),
        cmocka_unit_test(a_run_of_barriers_stops_once_and_forgets_the_id),
        cmocka_unit_test(an_unfinished_last_frame_costs_only_itself),
        cmocka_unit_test(the_first_fsync_may_come_late_and_at_an_odd_offset),
        cmocka_unit_test(a_later_fsync_realigns_whatever_was_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
