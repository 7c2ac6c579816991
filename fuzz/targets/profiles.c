/* Saved counts and ELF files, through to every report that is made from them. */
#include "analysis/saved.h"
#include "fuzz.h"
#include "input/open.h"
#include "output/coverage.h"
#include "output/profile.h"
#include "pipeline/tally.h"

#include <stdlib.h>

static void write_flat_profiles(FILE *out, const struct sl_counts *counts)
{
    struct sl_flat flat = {0};

    assert_true(sl_flat_build(&flat, counts, SL_BY_FUNCTION));
    sl_write_flat_table(out, counts, &flat, SIZE_MAX);
    sl_write_flat_json(out, counts, &flat, SIZE_MAX);
    free(flat.rows.items);
}

static void write_image_reports(FILE *out, const struct sl_counts *counts,
                                const struct sl_image_counts *entry)
{
    struct sl_coverage_output output = {.out = out, .counts = counts};
    struct sl_coverage coverage;

    assert_true(sl_write_autofdo(out, counts, entry));
    assert_true(sl_write_llvm_samples(out, counts, entry));
    assert_true(sl_write_bolt(out, counts, entry));
    assert_true(sl_coverage_build(&coverage, counts, entry, &(struct sl_filter){0}));
    sl_coverage_lcov.begin(&output);
    sl_coverage_lcov.write_image(&output, &coverage);
    sl_coverage_release(&coverage);
}

static void write_reports(struct sl_counts *counts, const struct sl_open_options *options)
{
    FILE *out = fopen("/dev/null", "w");

    assert_non_null(out);
    assert_true(sl_counts_find_files(counts, options));
    sl_counts_settle(counts);
    sl_write_saved_counts(out, counts);
    write_flat_profiles(out, counts);
    SL_EACH (entry, counts->images)
        if ((*entry)->image->state == SL_IMAGE_ELF)
            write_image_reports(out, counts, *entry);
    fclose(out);
}

void fuzz_counts(struct sl_file input)
{
    const char *image = DEMO_FOLDER "/primes";
    struct sl_open_options options = {.images = {&image, 1, 1}, .buildid_dir = fuzz_folder()};
    struct sl_counts *counts = sl_counts_new(&options);
    struct sl_error error = {""};

    if (sl_counts_add_saved(counts, fuzz_write_file("counts", input), &error) == SL_OK)
        write_reports(counts, &options);
    else
        assert_true(*error.message);
    sl_counts_free(counts);
}

/* Input: the program for the demo's trace. */
void fuzz_elf(struct sl_file input)
{
    const char *image = fuzz_write_file("program", input);
    struct sl_open_options options = {.images = {&image, 1, 1}, .buildid_dir = fuzz_folder()};
    struct sl_capture *capture;
    struct sl_result result = {0};

    if (sl_capture_open_with(DEMO_FOLDER, &options, &capture, NULL) != SL_OK)
        return;

    struct sl_counts *counts = sl_counts_new(&options);
    struct sl_job job = sl_job_default(capture);
    job.options.pairs = true;
    assert_int_equal(sl_tally(&job, &result), SL_OK);
    assert_true(sl_counts_add(counts, capture, &result, true));
    write_reports(counts, &options);
    sl_counts_free(counts);
    sl_result_release(&result);
    sl_capture_close(capture);
}
