/* Edge counts for fuzzers, against the encoder's record of what ran. */
#include "encoder/recording.h"
#include "support/test.h"
#include "util/map.h"

#include <sightline/edges.h>
#include <stdlib.h>

static struct enc_recording record(enum sl_protocol protocol, uint32_t run, uint32_t interrupts)
{
    return enc_record(&(struct enc_scenario){.shape = {.seed = 5,
                                                       .run = run,
                                                       .machine = enc_usual_machine(protocol),
                                                       .code_size = 8000,
                                                       .exception_period = interrupts},
                                             .options = {.protocol = protocol,
                                                         .sync_period = 500,
                                                         .seed = 1,
                                                         .size = 4000,
                                                         .keep_elements = true},
                                             .framing = SL_FRAMING_FRAMES});
}

static struct sl_edges *edges_for(const struct enc_recording *recording, struct sl_code **code)
{
    struct sl_edges *edges;

    *code = enc_program_code(&recording->flow->program);
    assert_int_equal(
        sl_edges_new(SL_FRAMING_FRAMES, &recording->traces[0].source, 1, *code, &edges), SL_OK);
    return edges;
}

static void add(struct sl_edges *edges, const struct enc_recording *recording)
{
    const struct sl_fragment *bytes = enc_recorded_bytes(recording);
    assert_int_equal(sl_edges_add(edges, bytes->data, bytes->size), SL_OK);
}

static uint64_t weight(uint64_t from, uint64_t to)
{
    return (uint64_t)sl_hash(from) * (sl_hash(to) | 1);
}

/* A sum over every branch whose outcome the trace gives; the last may lack its target. */
static uint64_t true_sum(const struct enc_recording *recording, uint64_t *last)
{
    const struct sl_range *branch = NULL;
    uint64_t sum = 0;

    SL_EACH (element, recording->traces[0].truth.elements) {
        bool is_range = element->kind == SL_ELEMENT_RANGE;
        if (!is_range && element->kind != SL_ELEMENT_EXCEPTION)
            continue;
        if (branch)
            sum += weight(branch->end - branch->last_size,
                          is_range ? element->range.start : element->exception.return_address);
        branch = is_range && sl_range_ends_in_branch(&element->range) ? &element->range : NULL;
    }
    *last = branch ? branch->end - branch->last_size : 0;
    return sum;
}

static void expect_edges_of(struct sl_edges *edges, const struct enc_recording *recording,
                            uint64_t times)
{
    size_t count;
    const struct sl_edge *list = sl_edges_list(edges, &count);
    uint64_t last, surplus = -true_sum(recording, &last) * times;

    assert_true(count > 100);
    for (size_t i = 0; i < count; i++) {
        surplus += weight(list[i].from, list[i].to) * list[i].count;
        assert_true(!i || list[i - 1].from < list[i].from || list[i - 1].to < list[i].to);
    }
    for (size_t i = 0; i < count; i++)
        if (list[i].from == last && surplus == weight(last, list[i].to) * times)
            surplus = 0;
    assert_int_equal(surplus, 0);
    assert_int_equal(sl_edges_gaps(edges), 0);
}

TEST(each_run_gives_its_own_edges_whatever_ran_before)
{
    static const enum sl_protocol protocols[] = {SL_PROTOCOL_ETM4, SL_PROTOCOL_ETE, SL_PROTOCOL_PTM,
                                                 SL_PROTOCOL_ETM3};

    for (size_t i = 0; i < SL_COUNT_OF(protocols); i++) {
        uint32_t interrupts = i < 2 ? 20 : 0;
        struct enc_recording first = record(protocols[i], 0, interrupts);
        struct sl_code *code;
        struct sl_edges *edges = edges_for(&first, &code);

        for (uint32_t run = 0; run < 4; run++) {
            struct enc_recording recording = record(protocols[i], run, interrupts);
            sl_edges_reset(edges);
            for (uint64_t times = 1; times < 3; times++) {
                add(edges, &recording);
                expect_edges_of(edges, &recording, times);
            }
            enc_recording_release(&recording);
        }
        sl_edges_free(edges);
        sl_code_free(code);
        enc_recording_release(&first);
    }
}

TEST(the_map_holds_the_counts_and_saturates)
{
    enum { SIZE = 1 << 20 };
    struct enc_recording recording = record(SL_PROTOCOL_ETM4, 0, 0);
    struct sl_code *code;
    struct sl_edges *edges = edges_for(&recording, &code);
    uint8_t *map = calloc(SIZE, 1), one = 0;
    uint64_t expected = 0, total = 0;
    size_t count;

    add(edges, &recording);
    sl_edges_add_to_map(edges, map, SIZE);
    sl_edges_add_to_map(edges, &one, 1);
    const struct sl_edge *list = sl_edges_list(edges, &count);
    for (size_t i = 0; i < count; i++)
        expected += SL_MIN(list[i].count, UINT8_MAX);
    for (size_t i = 0; i < SIZE; i++)
        total += map[i];
    assert_int_equal(total, expected);
    assert_int_equal(one, UINT8_MAX);

    sl_edges_reset(edges);
    assert_int_equal(sl_edges_add(edges, map, 0), SL_OK);
    assert_int_equal(sl_edges_gaps(edges), 0);
    assert_int_equal(sl_edges_add(edges, "no sync packet in here", 16), SL_OK);
    assert_int_equal(sl_edges_gaps(edges), 1);
    sl_edges_list(edges, &count);
    assert_int_equal(count, 0);
    free(map);
    sl_edges_free(edges);
    sl_code_free(code);
    enc_recording_release(&recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_run_gives_its_own_edges_whatever_ran_before),
        cmocka_unit_test(the_map_holds_the_counts_and_saturates)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
