/* The memo rests by itself on code that defeats it, and on no other. */
#include "encoder/recording.h"
#include "pipeline/walk.h"
#include "support/test.h"

/* Counts generated trace, checks the counts, and says whether the memo was resting at the end. */
static bool ends_resting(size_t code_size)
{
    struct enc_scenario scenario = {
        .shape = {.code_size = code_size},
        .options = {.protocol = SL_PROTOCOL_ETM4, .size = 2500000, .seed = 1}};
    struct enc_recording recording = enc_record(&scenario);
    struct sl_job job = sl_job_default(recording.capture);
    struct sl_result result;
    struct sl_walk *walk;
    struct sl_batch batch;
    uint64_t instructions = 0;

    job.graph = sl_graph_new();
    assert_int_equal(sl_walk_new(&job, &walk), SL_OK);
    while (sl_walk_next(walk, &batch) == SL_OK)
        continue;
    assert_int_equal(sl_walk_take_result(walk, &result), SL_OK);
    SL_EACH (count, result.ranges)
        instructions += (count->hits[0] + count->hits[1]) * count->range.instructions;
    assert_int_equal(instructions, recording.traces[0].truth.instructions);

    bool rests = job.graph->memo.rest_bytes;
    sl_result_release(&result);
    sl_walk_free(walk);
    sl_graph_free(job.graph);
    enc_recording_release(&recording);
    return rests;
}

TEST(only_much_code_with_random_branches_makes_it_rest)
{
    assert_true(ends_resting(3000000));
    assert_false(ends_resting(100000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_much_code_with_random_branches_makes_it_rest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
