/* Files as users bring them: opened, and if that works, decoded and diagnosed. */
#include "analysis/doctor/doctor.h"
#include "fuzz.h"
#include "input/hex_text.h"
#include "input/open.h"
#include "input/perf/perf.h"
#include "pipeline/tally.h"

#include <ctype.h>
#include <zip.h>

static void open_and_decode(const char *path, const struct sl_open_options *options)
{
    struct sl_error error = {""};
    struct sl_capture *capture;
    struct sl_result result = {0};

    if (sl_capture_open_with(path, options, &capture, &error) != SL_OK) {
        assert_true(*error.message);
        return;
    }

    struct sl_job job = sl_job_default(capture);
    enum sl_status status = sl_tally(&job, &result);
    assert_true(status == SL_OK || status == SL_ERR_LIMIT);
    sl_result_release(&result);

    struct sl_diagnosis diagnosis;
    status = sl_diagnose(capture, &diagnosis, &error);
    assert_true(status == SL_OK || status == SL_ERR_LIMIT);
    sl_diagnosis_release(&diagnosis);
    sl_capture_close(capture);
}

/* Takes a line, and keeps what is safe in the name of a file, if anything is. */
static void take_name(struct sl_file *input, char *name, size_t size)
{
    size_t length = 0;

    for (int letter; input->size && (letter = (int)fuzz_take(input, 1)) != '\n';)
        if (length + 1 < size &&
            (isalnum(letter) || letter == '_' || letter == '-' || (letter == '.' && length)))
            name[length++] = (char)letter;
    if (length)
        name[length] = '\0';
}

struct member {
    char name[32];
    struct sl_file content;
};

/* Takes a name on a line of its own, then the content up to "====". */
static struct member take_member(struct sl_file *input)
{
    struct member member = {"unnamed", {NULL, 0}};

    take_name(input, member.name, sizeof member.name);
    const uint8_t *end = memmem(input->data, input->size, "====", 4);
    member.content = fuzz_take_bytes(input, end ? (size_t)(end - input->data) : SIZE_MAX);
    fuzz_take(input, 4);
    return member;
}

void fuzz_snapshot(struct sl_file input)
{
    while (input.size) {
        struct member member = take_member(&input);

        fuzz_write_file(member.name, member.content);
    }
    open_and_decode(fuzz_folder(), &(struct sl_open_options){0});
}

/* The members are zipped here, since the checksums would stop a fuzzer. */
void fuzz_sigrok(struct sl_file input)
{
    const char *path = fuzz_write_file("capture.sr", fuzz_take_bytes(&input, 0));
    zip_t *archive = zip_open(path, ZIP_TRUNCATE, NULL);

    assert_non_null(archive);
    while (input.size) {
        struct member member = take_member(&input);
        zip_source_t *source =
            zip_source_buffer(archive, member.content.data, member.content.size, 0);
        zip_int64_t index = zip_file_add(archive, member.name, source, ZIP_FL_OVERWRITE);

        assert_true(index >= 0);
        zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0);
    }
    assert_int_equal(zip_close(archive), 0);
    open_and_decode(path, &(struct sl_open_options){.protocol = "itm", .framing = "tpiu"});
}

/* The seeds map the demo's program. Other files would spend the time on inference. */
void fuzz_perf(struct sl_file input)
{
    struct sl_open_options options = {.symfs = DEMO_FOLDER, .buildid_dir = fuzz_folder()};

    if (sl_is_perf_data(input))
        open_and_decode(fuzz_write_file("perf.data", input), &options);
}

void fuzz_hex(struct sl_file input)
{
    struct sl_capture *capture = sl_capture_new("dump.txt", "raw");
    struct sl_error error = {""};

    assert_non_null(capture);
    if (sl_read_hex_text(capture, &input, &error) != SL_OK)
        assert_true(*error.message);
    sl_capture_close(capture);
}

/* Nothing is declared, so this covers inference. */
void fuzz_raw(struct sl_file input)
{
    const char *image = DEMO_FOLDER "/primes";

    open_and_decode(fuzz_write_file("trace", input),
                    &(struct sl_open_options){.images = {&image, 1, 1}});
}
