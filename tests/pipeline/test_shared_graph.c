/* Walks that share a graph: one may clear it while another is halfway through a batch. */
#include "encoder/recording.h"
#include "pipeline/walk.h"
#include "support/test.h"

#include <stdlib.h>

TEST(a_batch_keeps_its_ranges_when_the_graph_is_cleared)
{
    struct enc_scenario scenario = {
        .shape = {.code_size = 8192},
        .options = {.protocol = SL_PROTOCOL_ETM4, .size = 20000, .seed = 1}};
    struct enc_recording recording = enc_record(&scenario);
    struct sl_job job = sl_job_default(recording.capture);
    struct sl_walk *walk;
    struct sl_batch batch;
    size_t checked = 0;

    job.options.ordered = true;
    job.graph = sl_graph_new();
    assert_int_equal(sl_walk_new(&job, &walk), SL_OK);
    while (sl_walk_next(walk, &batch) == SL_OK) {
        const uint32_t *edges = batch.trail->edges.items;
        size_t count = batch.trail->edges.count;
        struct sl_range *before = calloc(count + 1, sizeof *before);

        for (size_t i = 0; i < count; i++)
            memcpy(&before[i], &job.graph->ranges[edges[i]], sizeof *before);
        sl_graph_clear(job.graph);
        for (size_t i = 0; i < count; i++, checked++) {
            assert_true(edges[i] / 2 < job.graph->block_count);
            assert_memory_equal(&before[i], &job.graph->ranges[edges[i]], sizeof *before);
        }
        free(before);
    }
    assert_true(checked > 2 * SL_TRAIL_EDGES);
    sl_walk_free(walk);
    sl_graph_free(job.graph);
    enc_recording_release(&recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_keeps_its_ranges_when_the_graph_is_cleared)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
