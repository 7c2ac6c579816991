/* Counts that reach the adder a few at a time, as they do from threads. */
#include "analysis/counts.h"
#include "support/test.h"

enum { REGION_BYTES = 0x1000 };

struct scene {
    struct sl_capture *capture;
    struct sl_code *code;
    struct sl_count_adder adder;
};

/* Each image has a region, from address 0 on. None has a file, so all are of one unknown build. */
static struct scene scene_of(const char *const *names, size_t count)
{
    struct sl_capture *capture = sl_capture_new("made", "snapshot");
    struct scene scene = {capture,
                          sl_capture_add_code(capture),
                          {.counts = sl_counts_new(&(struct sl_open_options){0}),
                           .capture = capture,
                           .with_jumps = true}};

    for (size_t i = 0; i < count; i++) {
        struct sl_region region = {.first = i * REGION_BYTES,
                                   .last = (i + 1) * REGION_BYTES - 1,
                                   .image = sl_capture_add_image(capture, names[i]),
                                   .spaces = SL_SPACE_ANY};
        assert_int_equal(sl_code_add(scene.code, &region), SL_OK);
    }
    return scene;
}

static void offer_branch(struct scene *scene, uint64_t from, uint64_t to, int64_t hits)
{
    struct sl_range_count count = {
        .place = {scene->code, SL_SPACE_ANY, -1},
        .range = {from, from + 4, 1, SL_ISA_A64, .last_size = 4, .waypoint = SL_WAYPOINT_DIRECT},
        .target = to,
        .hits = {0, (uint64_t)hits}};
    struct sl_result result = {.ranges = {&count, 1, 1}};

    assert_true(sl_result_offer(&result, sl_count_adder_taker(&scene->adder)));
}

static const struct sl_counts *finish(struct scene *scene)
{
    assert_true(sl_count_adder_finish(&scene->adder, &(struct sl_result){0}));
    assert_true(sl_counts_settle(scene->adder.counts));
    return scene->adder.counts;
}

static void release(struct scene *scene)
{
    sl_count_adder_release(&scene->adder);
    sl_counts_free(scene->adder.counts);
    sl_capture_close(scene->capture);
}

TEST(a_guess_that_is_taken_back_leaves_no_image)
{
    struct scene scene = scene_of(NULL, 0);

    offer_branch(&scene, 0, 8, 5);
    offer_branch(&scene, 0, 8, -5);
    assert_int_equal(finish(&scene)->images.count, 0);
    release(&scene);
}

TEST(nor_does_it_name_one)
{
    struct scene scene = scene_of((const char *[]){"guessed", "jumped to", "ran"}, 3);
    const uint64_t target = REGION_BYTES + 8, origin = 2 * target;

    offer_branch(&scene, 0, 8, -5);
    offer_branch(&scene, origin, target, 3);
    offer_branch(&scene, 0, 8, 5);

    const struct sl_counts *counts = finish(&scene);
    assert_int_equal(counts->images.count, 1);
    assert_string_equal(counts->images.items[0]->image->name, "jumped to");

    struct sl_jump_cursor at = sl_jumps_of(counts->images.items[0]);
    assert_true(sl_next_jump(&at));
    assert_int_equal(at.jump.to_image, 0);
    assert_int_equal(at.jump.count, 3);
    assert_false(sl_next_jump(&at));
    release(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guess_that_is_taken_back_leaves_no_image),
        cmocka_unit_test(nor_does_it_name_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
