/* Properties of whole captures: threads, filters, frames, and the public decoder. */
#include "analysis/edge_counter.h"
#include "analysis/saved.h"
#include "analysis/thread_sums.h"
#include "pipeline/render.h"
#include "pipeline/tally.h"
#include "support/decode.h"
#include "support/scenarios.h"
#include "support/test.h"
#include "util/error.h"

#include <inttypes.h>
#include <sightline/decoder.h>
#include <stdlib.h>

/* Frames are added to two scenarios in three, and damage to every other. */
static struct enc_recording record(struct enc_scenario scenario, uint64_t *seed)
{
    *seed = scenario.options.seed;
    if (!enc_one_in(seed, 3) && scenario.options.protocol != SL_PROTOCOL_MTB) {
        scenario.framing = SL_FRAMING_FRAMES + enc_below(seed, 3);
        scenario.cores = 1 + enc_below(seed, 3);
    }

    struct enc_recording recording = enc_record(&scenario);
    struct sl_fragment *bytes = enc_recorded_bytes(&recording);
    if (enc_one_in(seed, 2)) {
        unsigned places = 1 + enc_below(seed, 20);

        test_damage((uint8_t *)bytes->data, bytes->size, places, *seed);
    }
    return recording;
}

static void describe_sources(sl_text *text, const struct sl_result *result, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct sl_source_result *source = &result->sources[i];

        test_describe_totals(text, &source->totals);
        for (size_t gap = 0; gap < source->first_gap_count; gap++)
            test_describe(text, &source->first_gaps[gap], TEST_PLACED);
    }
}

/* The lists may come in any order, so they are reduced to weighted sums. */
static void describe_ranges(sl_text *text, const struct sl_result *result)
{
    uint64_t hits = 0, cycles = 0, misses = 0;

    SL_EACH (count, result->ranges) {
        for (unsigned executed = 0; executed < 2; executed++)
            hits += count->hits[executed] * test_range_weight(&count->range, executed);
        cycles += count->cycles * test_range_weight(&count->range, true);
    }
    SL_EACH (miss, result->misses)
        misses += (miss->visits + (miss->atoms_lost << 20)) * (miss->address | 1);
    test_print(text, "hits %" PRIx64 "\ncycles %" PRIx64 "\nmisses %" PRIx64 "\n", hits, cycles,
               misses);
}

static void describe_counts(sl_text *text, const struct sl_result *result)
{
    uint64_t pairs = 0;

    describe_ranges(text, result);
    SL_EACH (pair, result->pairs)
        pairs += pair->hits *
                 test_range_weight(&(struct sl_range){.start = pair->from, .end = pair->to}, true);
    test_print(text, "pairs %" PRIx64 "\n", pairs);
}

static void describe_threads(sl_text *text, const struct sl_result *result)
{
    uint64_t instructions = 0, cycles = 0;

    SL_EACH (count, result->ranges) {
        uint64_t seed = (uint32_t)count->place.thread, weight = test_random(&seed);

        instructions += (count->hits[0] + count->hits[1]) * count->range.instructions * weight;
        cycles += count->cycles * weight;
    }
    test_print(text, "instructions %" PRIx64 "\ncycles %" PRIx64 "\n", instructions, cycles);
}

typedef enum sl_status counter(const struct sl_job *job, const struct sl_filter *filter,
                               struct sl_result *result);
typedef void describer(sl_text *text, const struct sl_result *result);

static enum sl_status tally_plainly(const struct sl_job *job, const struct sl_filter *filter,
                                    struct sl_result *result)
{
    (void)filter;
    return sl_tally(job, result);
}

static sl_text count_with(const struct sl_job *job, counter *count, describer *describe_result)
{
    struct sl_result result = {0};
    sl_text text = {0};

    assert_int_equal(count(job, &(struct sl_filter){0}, &result), SL_OK);
    describe_sources(&text, &result, job->capture->sources.count);
    describe_result(&text, &result);
    sl_result_release(&result);
    return text;
}

static sl_text tally(const struct sl_job *job)
{
    return count_with(job, tally_plainly, describe_counts);
}

/* As the commands count: the threads hand their counts to an adder while they run. */
static sl_text save(const struct sl_job *given)
{
    struct sl_counts *counts = sl_counts_new(&(struct sl_open_options){0});
    struct sl_count_adder adder = {.counts = counts, .capture = given->capture, .with_jumps = true};
    struct sl_job job = *given;
    struct sl_result result = {0};
    sl_text text = {0};
    FILE *out = open_memstream(&text.items, &text.count);

    job.taker = sl_count_adder_taker(&adder);
    assert_int_equal(sl_tally(&job, &result), SL_OK);
    assert_true(sl_count_adder_finish(&adder, &result) && sl_counts_settle(counts));
    sl_write_saved_counts(out, counts);
    fclose(out);
    sl_result_release(&result);
    sl_count_adder_release(&adder);
    sl_counts_free(counts);
    return text;
}

static void *open_nothing(void *user)
{
    return user;
}

static void close_nothing(void *cache)
{
    (void)cache;
}

static void describe_placed(void *text, const struct sl_element *element)
{
    test_describe(text, element, TEST_PLACED);
}

static bool format_batch(void *cache, const struct sl_batch *batch, sl_text *out)
{
    (void)cache;
    test_visit_trail(batch->graph, batch->trail, false, describe_placed, out);
    return true;
}

static bool keep_text(void *user, const char *bytes, size_t size)
{
    sl_text *text = user;

    if (!SL_RESERVE(*text, size + 1))
        return false;
    if (size)
        memcpy(text->items + text->count, bytes, size);
    text->count += size;
    text->items[text->count] = '\0';
    return true;
}

static sl_text render(const struct sl_job *job)
{
    struct sl_result result = {0};
    sl_text text = {0};
    struct sl_renderer renderer = {.user = &text,
                                   .open = open_nothing,
                                   .close = close_nothing,
                                   .format = format_batch,
                                   .write = keep_text};

    assert_int_equal(sl_render(job, &renderer, &result), SL_OK);
    describe_sources(&text, &result, job->capture->sources.count);
    sl_result_release(&result);
    return text;
}

static void compare_thread_counts(struct sl_job job, sl_text (*run)(const struct sl_job *job),
                                  unsigned threads)
{
    sl_text alone = run(&job);

    job.threads = threads;
    sl_text spread = run(&job);
    test_assert_same_lines(spread.items, alone.items,
                           run == render ? "listing on threads" : "counting on threads");
    free(spread.items);
    free(alone.items);
}

static void check_threads(struct enc_scenario scenario)
{
    uint64_t seed;
    struct enc_recording recording = record(scenario, &seed);
    struct sl_job job = sl_job_default(recording.capture);

    job.piece_bytes = 100 + enc_below(&seed, 600);
    job.graph_bytes = enc_one_in(&seed, 5); /* 1 makes all threads but one retire */
    job.options.pairs = enc_one_in(&seed, 2);
    compare_thread_counts(job, render, 2 + enc_below(&seed, 4));
    job.options.kinds = enc_one_in(&seed, 2) ? 0 : SL_ALL_KINDS;
    compare_thread_counts(job, tally, 2 + enc_below(&seed, 4));
    compare_thread_counts(job, save, 2 + enc_below(&seed, 4));
    enc_recording_release(&recording);
}

TEST(any_number_of_threads_gives_the_same)
{
    test_each_scenario(6, 6000, check_threads);
}

static void compare_with_tally(const struct sl_job *job, counter *count, describer *describe_result,
                               const char *name)
{
    sl_text plain = count_with(job, tally_plainly, describe_result);
    sl_text other = count_with(job, count, describe_result);

    test_assert_same_lines(other.items, plain.items, name);
    free(other.items);
    free(plain.items);
}

static void check_counters(struct enc_scenario scenario)
{
    uint64_t seed;

    scenario.options.features |= ENC_CYCLES;
    struct enc_recording recording = record(scenario, &seed);
    uint8_t *code = enc_one_in(&seed, 2) ? test_spoil_code(&recording, seed) : NULL;
    struct sl_job job = sl_job_default(recording.capture);

    job.piece_bytes = 100 + enc_below(&seed, 600);
    job.threads = 1 + enc_below(&seed, 3);
    compare_with_tally(&job, sl_tally_filtered, describe_ranges, "a filter that keeps all");
    job.options.split_threads = true;
    compare_with_tally(&job, sl_sum_threads, describe_threads, "the threads' sums");
    enc_recording_release(&recording);
    free(code);
}

TEST(every_way_of_counting_gives_the_same)
{
    test_each_scenario(12, 4000, check_counters);
}

typedef sl_text source_texts[ENC_MAX_CORES];

static void describe(source_texts texts, struct sl_element element)
{
    if (element.kind == SL_ELEMENT_RANGE)
        element.offset = 0;
    test_describe(&texts[element.source], &element, TEST_PLACED);
}

static enum sl_status read_sequence(struct sl_decoder *decoder, source_texts texts)
{
    struct sl_sequence sequence;

    SL_TRY(sl_decoder_read_sequence(decoder, &sequence));
    assert_true(sequence.count || sequence.then);
    for (size_t i = 0; i < sequence.count; i++)
        describe(texts, (struct sl_element){SL_ELEMENT_RANGE, sequence.trace_id, sequence.source,
                                            .range = sequence.table[sequence.order[i]]});
    if (sequence.then)
        describe(texts, *sequence.then);
    return SL_OK;
}

static enum sl_status read_elements(struct sl_decoder *decoder, source_texts texts, uint64_t *seed)
{
    struct sl_element elements[64];
    size_t count;

    if (enc_one_in(seed, 2))
        return read_sequence(decoder, texts);
    SL_TRY(sl_decoder_read(decoder, elements, 1 + enc_below(seed, SL_COUNT_OF(elements)), &count));
    for (size_t i = 0; i < count; i++)
        describe(texts, elements[i]);
    return SL_OK;
}

static enum sl_status read_packet(struct sl_decoder *decoder, source_texts texts, uint64_t *seed)
{
    struct sl_packet packet;
    enum sl_status status = sl_decoder_read_packet(decoder, &packet);

    (void)seed;
    if (status == SL_OK)
        test_print(&texts[packet.source], "%" PRIu64 " %zu %s\n", packet.offset, packet.size,
                   packet.text);
    return status;
}

typedef enum sl_status reader(struct sl_decoder *decoder, source_texts texts, uint64_t *seed);

static void feed_in_pieces(const struct enc_recording *recording, reader *read, source_texts texts,
                           uint64_t *seed)
{
    const struct sl_fragment *bytes = enc_recorded_bytes(recording);
    struct sl_source sources[ENC_MAX_CORES];
    struct sl_decoder *decoder;
    enum sl_status status;

    for (size_t i = 0; i < recording->count; i++)
        sources[i] = recording->traces[i].source;
    assert_int_equal(sl_decoder_new(recording->capture->buffers.items[0].framing, sources,
                                    recording->count, recording->capture->code_maps.items[0],
                                    &decoder),
                     SL_OK);
    for (size_t at = 0, size; (status = read(decoder, texts, seed)) != SL_END; at += size) {
        size = status == SL_OK ? 0 : 1 + enc_below(seed, 70);
        size = SL_MIN(size, bytes->size - at);
        assert_true(status == SL_OK || status == SL_NEED_INPUT);
        if (size)
            assert_int_equal(sl_decoder_feed(decoder, bytes->data + at, size), SL_OK);
        else if (status == SL_NEED_INPUT)
            sl_decoder_finish(decoder);
    }
    sl_decoder_free(decoder);
}

static void compare_fed_with_opened(const struct enc_recording *recording, reader *read,
                                    uint64_t *seed)
{
    source_texts opened = {0}, fed = {0};
    struct sl_decoder *decoder;

    assert_int_equal(sl_decoder_open(recording->capture, &decoder), SL_OK);
    while (read(decoder, opened, seed) == SL_OK)
        continue;
    sl_decoder_free(decoder);
    feed_in_pieces(recording, read, fed, seed);
    for (size_t i = 0; i < recording->count; i++) {
        test_assert_same_lines(fed[i].items, opened[i].items, "fed in pieces");
        free(fed[i].items);
        free(opened[i].items);
    }
}

static void check_feeding(struct enc_scenario scenario)
{
    uint64_t seed;
    struct enc_recording recording = record(scenario, &seed);

    compare_fed_with_opened(&recording, read_elements, &seed);
    compare_fed_with_opened(&recording, read_packet, &seed);
    enc_recording_release(&recording);
}

TEST(cutting_a_capture_anywhere_changes_nothing)
{
    test_each_scenario(6, 1500, check_feeding);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY(any_number_of_threads_gives_the_same),
        PROPERTY(every_way_of_counting_gives_the_same),
        PROPERTY(cutting_a_capture_anywhere_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
