/* Properties of one source's decode, on trace from the encoder. */
#include "support/decode.h"
#include "support/scenarios.h"
#include "support/test.h"

#include <stdlib.h>

static struct test_setup setup_for(const struct enc_recording *recording)
{
    struct test_setup setup =
        test_setup_of(recording->traces[0].source.protocol, recording->capture->code_maps.items[0]);

    setup.source = recording->traces[0].source;
    return setup;
}

static void serve_code_by_reader(struct enc_recording *recording)
{
    struct enc_program *program = &recording->flow->program;
    struct sl_code *code = recording->capture->code_maps.items[0];

    code->regions.count = 0;
    for (size_t i = 0; i < program->count; i++) {
        struct enc_segment *segment = &program->segments[i];

        assert_int_equal(sl_code_add_reader(code, segment->address,
                                            segment->address + segment->size - 1, SL_SPACE_ANY,
                                            enc_read_segment, segment),
                         SL_OK);
    }
}

static void check_against_truth(struct enc_scenario scenario)
{
    scenario.options.keep_elements = true;
    struct enc_recording recording = enc_record(&scenario);
    const struct enc_trace *trace = &recording.traces[0];
    struct test_setup setup = setup_for(&recording);
    sl_text expected = {0};

    if (scenario.options.seed % 5 == 0)
        serve_code_by_reader(&recording);
    assert_true(trace->truth.elements.count > 10);
    SL_EACH (element, trace->truth.elements)
        test_describe(&expected, element, TEST_PREDICTED);
    setup.detail = TEST_PREDICTED;
    setup.options.kinds = trace->truth.kinds | SL_KIND_BIT(SL_ELEMENT_GAP);

    struct test_outcome outcome =
        test_decode(&setup, trace->bytes.items, trace->bytes.count, (struct test_way){0});
    test_assert_same_lines(outcome.lines.items, expected.items, "the known flow");
    test_outcome_release(&outcome);
    free(expected.items);
    enc_recording_release(&recording);
}

TEST(the_decode_is_the_known_flow)
{
    test_each_scenario(24, 3000, check_against_truth);
}

static void check_ways_agree(const struct enc_recording *recording)
{
    const struct enc_trace *trace = &recording->traces[0];

    test_assert_ways_agree(setup_for(recording), trace->bytes.items, trace->bytes.count,
                           trace->options.seed);
}

static void check_clean(struct enc_scenario scenario)
{
    struct enc_recording recording = enc_record(&scenario);

    check_ways_agree(&recording);
    enc_recording_release(&recording);
}

TEST(every_path_and_every_cut_gives_the_same)
{
    test_each_scenario(6, 2000, check_clean);
}

static void check_damaged(struct enc_scenario scenario)
{
    struct enc_recording recording = enc_record(&scenario);
    struct enc_trace *trace = &recording.traces[0];
    uint64_t seed = scenario.options.seed;

    if (enc_one_in(&seed, 5))
        serve_code_by_reader(&recording);
    test_damage(trace->bytes.items, trace->bytes.count, 1 + enc_below(&seed, 30), seed);
    trace->bytes.count -= enc_below(&seed, 8);
    check_ways_agree(&recording);
    enc_recording_release(&recording);
}

TEST(so_does_damaged_trace)
{
    test_each_scenario(12, 2000, check_damaged);
}

static void check_wrong_code(struct enc_scenario scenario)
{
    struct enc_recording recording = enc_record(&scenario);
    uint8_t *copy = test_spoil_code(&recording, scenario.options.seed);

    check_ways_agree(&recording);
    enc_recording_release(&recording);
    free(copy);
}

TEST(so_does_wrong_and_missing_code)
{
    test_each_scenario(6, 2000, check_wrong_code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(the_decode_is_the_known_flow),
        PROPERTY(every_path_and_every_cut_gives_the_same),
        PROPERTY(so_does_damaged_trace),
        PROPERTY(so_does_wrong_and_missing_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
