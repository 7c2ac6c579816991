#include "support/decode.h"

#include "protocol/stream.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

struct session {
    const struct test_setup *setup;
    enum test_path path;
    struct sl_graph *graph;
    struct sl_stream *stream;
    struct test_outcome outcome;
};

struct test_setup test_setup_of(enum sl_protocol protocol, const struct sl_code *code)
{
    uint32_t routine = SL_KIND_BIT(SL_ELEMENT_UNSYNCED) | SL_KIND_BIT(SL_ELEMENT_END);

    return (struct test_setup){
        .source = sl_source_default(protocol),
        .code = code,
        .options = {.kinds = SL_ALL_KINDS & ~routine, .checks = SL_CHECK_DEFAULT}};
}

uint64_t test_range_weight(const struct sl_range *range, bool executed)
{
    uint64_t seed = (range->start * 31 + range->end) * 2 + executed;

    return test_random(&seed);
}

static void take_element(void *user, const struct sl_element *element)
{
    struct session *session = user;

    test_describe(&session->outcome.lines, element, session->setup->detail);
    if (element->kind == SL_ELEMENT_RANGE)
        session->outcome.count_hash += test_range_weight(&element->range, element->range.executed);
}

static void drain(struct session *session)
{
    struct sl_flow *flow = &session->stream->flow;

    assert_false(session->graph->out_of_memory);
    test_visit_trail(session->graph, &flow->trail, flow->options.stamps, take_element, session);
    sl_flow_clear_trail(flow);
}

static uint64_t extras_hash(const struct sl_graph *graph)
{
    uint64_t hash = 0;

    for (uint32_t block = SL_BLOCK_FIRST_REAL; block < graph->block_count; block++)
        hash += graph->counts[block].cycles * test_range_weight(&graph->ranges[2 * block], true);
    for (size_t i = 0; i < graph->pairs.capacity; i++) {
        const struct sl_map_slot *pair = &graph->pairs.slots[i];
        if (pair->key == SL_MAP_NO_KEY)
            continue;

        struct sl_range jump = {.start = graph->ranges[pair->key >> 32].end,
                                .end = graph->ranges[2 * (uint32_t)pair->key].start};
        hash += pair->value * test_range_weight(&jump, false);
    }
    return hash;
}

static void harvest_counts(struct session *session)
{
    const struct sl_graph *graph = session->graph;

    if (session->path != TEST_COUNTING)
        return;
    sl_graph_settle_counts(session->graph);
    session->outcome.extras_hash += extras_hash(graph);
    for (uint32_t edge = 2 * SL_BLOCK_FIRST_REAL; edge < 2 * graph->block_count; edge++) {
        const struct sl_range *range = &graph->ranges[edge];

        session->outcome.count_hash +=
            graph->counts[edge / 2].hits[edge % 2] * test_range_weight(range, range->executed);
    }
}

static void list_packet(struct session *session, const struct sl_parsed *packet)
{
    char text[SL_MAX_PACKET_TEXT];
    char *end = session->stream->ops->text(text, packet);

    while (end > text && end[-1] == ' ')
        end--;
    test_print(&session->outcome.lines, "%zu %.*s\n", (size_t)packet->offset, (int)(end - text),
               text);
}

/* A NULL input is the end of the trace. */
static void take_packets(struct session *session, struct sl_input *input)
{
    struct sl_parsed packet;

    while (sl_stream_parse(session->stream, input, &packet)) {
        if (session->path == TEST_PACKET_TEXT) {
            list_packet(session, &packet);
        } else {
            sl_stream_apply(session->stream, &packet);
            drain(session);
        }
    }
}

static bool goes_by_packet(const struct session *session)
{
    return session->path == TEST_PACKET_TEXT || session->path == TEST_SINGLE_PACKETS;
}

/* Each piece has storage of its own, so that the sanitizers see any use of an earlier one. */
static void feed(struct session *session, const uint8_t *bytes, size_t size, size_t offset)
{
    struct sl_bytes piece = {0};

    assert_true(sl_bytes_append(&piece, bytes + offset, size, offset));
    struct sl_input input = sl_input_of(&piece);
    if (goes_by_packet(session))
        take_packets(session, &input);
    for (bool done = goes_by_packet(session); !done; drain(session))
        done = sl_stream_decode(session->stream, &input);
    sl_bytes_release(&piece);
}

static size_t next_piece_size(struct test_way *way, size_t offset, size_t left)
{
    size_t size = !offset && way->first_piece ? way->first_piece : way->piece;

    if (size && way->seed)
        size = 1 + test_random(&way->seed) % size;
    return size && size < left ? size : left;
}

static struct session open_session(const struct test_setup *setup, enum test_path path)
{
    struct session session = {.setup = setup, .path = path, .graph = sl_graph_new()};
    struct sl_stream_setup stream_setup = {.source = &setup->source,
                                           .options = setup->options,
                                           .chooser = {.user = setup->code},
                                           .graph = session.graph};

    stream_setup.options.ordered = path != TEST_COUNTING;
    stream_setup.options.stamps = path != TEST_COUNTING && setup->detail == TEST_PLACED;
    assert_non_null(session.graph);
    assert_int_equal(sl_stream_new(&stream_setup, &session.stream), SL_OK);
    return session;
}

struct test_outcome test_decode(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                                struct test_way way)
{
    struct session session = open_session(setup, way.path);

    for (size_t offset = 0, count = 1, piece; offset < size; offset += piece, count++) {
        piece = next_piece_size(&way, offset, size - offset);
        session.graph->memo.rest_bytes = way.rests_memo && count % 4 ? SIZE_MAX : 0;
        feed(&session, bytes, piece, offset);
        if (way.clears_graph) {
            harvest_counts(&session);
            sl_graph_clear(session.graph);
        }
    }
    if (goes_by_packet(&session))
        take_packets(&session, NULL);
    if (way.path != TEST_PACKET_TEXT) {
        sl_stream_finish(session.stream);
        drain(&session);
        harvest_counts(&session);
        test_describe_totals(&session.outcome.totals, &session.stream->flow.totals);
    }
    sl_stream_free(session.stream);
    sl_graph_free(session.graph);
    return session.outcome;
}

void test_outcome_release(struct test_outcome *outcome)
{
    free(outcome->lines.items);
    free(outcome->totals.items);
}

static void assert_same_outcome(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                                struct test_way way, const struct test_outcome *expected)
{
    static const char *const paths[] = {"fast loop", "single packets", "packet text", "counting"};
    struct test_outcome actual = test_decode(setup, bytes, size, way);
    char what[120];

    snprintf(what, sizeof what, "%s, in pieces of %zu then %zu%s%s", paths[way.path],
             way.first_piece, way.piece, way.clears_graph ? ", clearing the graph" : "",
             way.rests_memo ? ", resting the memo" : "");
    if (way.path != TEST_COUNTING)
        test_assert_same_lines(actual.lines.items, expected->lines.items, what);
    test_assert_same_lines(actual.totals.items, expected->totals.items, what);
    if (actual.count_hash != expected->count_hash)
        fail_msg("%s: the ranges are counted differently", what);
    if (expected->extras_hash && actual.extras_hash != expected->extras_hash)
        fail_msg("%s: cycles or indirect branches are counted differently", what);
    test_outcome_release(&actual);
}

static void assert_ways_agree(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                              uint64_t seed)
{
    const struct test_way ways[] = {
        {.path = TEST_SINGLE_PACKETS},
        {.path = TEST_COUNTING},
        {.path = TEST_FAST_LOOP, .piece = 1 + seed % 40, .seed = seed | 1},
        {.path = TEST_FAST_LOOP, .piece = 400, .seed = seed | 1, .clears_graph = true},
        {.path = TEST_COUNTING, .piece = 400, .seed = seed | 1, .clears_graph = true},
        {.path = TEST_FAST_LOOP, .piece = 900, .seed = seed | 1, .rests_memo = true},
        {.path = TEST_COUNTING,
         .piece = 900,
         .seed = seed | 1,
         .clears_graph = seed & 2,
         .rests_memo = true},
    };
    struct test_way packets = {.path = TEST_PACKET_TEXT};
    struct test_outcome whole = test_decode(setup, bytes, size, (struct test_way){0});

    for (size_t i = 0; i < SL_COUNT_OF(ways); i++)
        assert_same_outcome(setup, bytes, size, ways[i], &whole);
    test_outcome_release(&whole);

    /* A byte at a time, little reaches the hot loops. */
    whole = test_decode(setup, bytes, size, (struct test_way){.path = TEST_COUNTING, .piece = 1});
    assert_same_outcome(setup, bytes, size, (struct test_way){.path = TEST_COUNTING}, &whole);
    test_outcome_release(&whole);

    whole = test_decode(setup, bytes, size, packets);
    packets.piece = 1 + seed % 20;
    assert_same_outcome(setup, bytes, size, packets, &whole);
    test_outcome_release(&whole);
}

void test_assert_ways_agree(struct test_setup setup, const uint8_t *bytes, size_t size,
                            uint64_t seed)
{
    struct sl_flow_options *options = &setup.options;

    setup.detail = enc_one_in(&seed, 3) ? TEST_FULL : TEST_PLACED;
    options->kinds = enc_one_in(&seed, 2) ? SL_ALL_KINDS : (uint32_t)test_random(&seed);
    options->pairs = enc_one_in(&seed, 2);
    options->split_source_ranges = enc_one_in(&seed, 2);
    options->resync_on_mismatch = enc_one_in(&seed, 4);
    options->assume_sync |= enc_one_in(&seed, 4);
    if (enc_one_in(&seed, 4))
        options->checks = 0;
    assert_ways_agree(&setup, bytes, size, seed);
}

/* The caller releases the outcome of the bytes fed whole. */
static struct test_outcome expect_at_every_split(const struct test_setup *setup,
                                                 const uint8_t *bytes, size_t size,
                                                 enum test_path path, const char *expected)
{
    struct test_outcome whole = test_decode(setup, bytes, size, (struct test_way){.path = path});

    test_assert_same_lines(whole.lines.items, expected, "fed whole");
    assert_same_outcome(setup, bytes, size, (struct test_way){.path = path, .piece = 1}, &whole);
    for (size_t cut = 1; cut < size; cut++)
        assert_same_outcome(setup, bytes, size, (struct test_way){.path = path, .first_piece = cut},
                            &whole);
    return whole;
}

void expect_elements(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                     const char *expected)
{
    struct test_outcome whole = expect_at_every_split(setup, bytes, size, TEST_FAST_LOOP, expected);

    assert_same_outcome(setup, bytes, size, (struct test_way){.path = TEST_SINGLE_PACKETS}, &whole);
    assert_same_outcome(setup, bytes, size, (struct test_way){.path = TEST_COUNTING}, &whole);
    test_outcome_release(&whole);
}

void expect_packets(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                    const char *expected)
{
    struct test_outcome whole =
        expect_at_every_split(setup, bytes, size, TEST_PACKET_TEXT, expected);

    test_outcome_release(&whole);
}
