/* Files as users bring them: opened, and if that works, decoded. */
#include "fuzz.h"
#include "input/open.h"
#include "pipeline/tally.h"

#include <ctype.h>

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
    sl_capture_close(capture);
}

/* Takes a line, and keeps what is safe in the name of a file. */
static void take_name(struct sl_file *input, char *name, size_t size)
{
    size_t length = 0;

    for (int letter; input->size && (letter = (int)fuzz_take(input, 1)) != '\n';)
        if (length + 1 < size && (isalnum(letter) || letter == '_' || (letter == '.' && length)))
            name[length++] = (char)letter;
    name[length] = '\0';
}

/* Input: for each file, its name on a line, its content, and "====". */
void fuzz_snapshot(struct sl_file input)
{
    while (input.size) {
        char name[32];

        take_name(&input, name, sizeof name);
        const uint8_t *end = memmem(input.data, input.size, "====", 4);
        struct sl_file content =
            fuzz_take_bytes(&input, end ? (size_t)(end - input.data) : SIZE_MAX);
        fuzz_take(&input, 4);
        fuzz_write_file(*name ? name : "snapshot.ini", content);
    }
    open_and_decode(fuzz_folder(), &(struct sl_open_options){0});
}

/* The seeds map the demo's program. */
void fuzz_perf(struct sl_file input)
{
    struct sl_open_options options = {.symfs = DEMO_FOLDER, .buildid_dir = fuzz_folder()};

    open_and_decode(fuzz_write_file("perf.data", input), &options);
}

/* Nothing is declared, so this covers hex text and inference. */
void fuzz_raw(struct sl_file input)
{
    const char *image = DEMO_FOLDER "/primes";

    open_and_decode(fuzz_write_file("trace", input),
                    &(struct sl_open_options){.images = {&image, 1, 1}});
}

void fuzz_elf(struct sl_file input)
{
    const char *image = fuzz_write_file("program", input);

    open_and_decode(DEMO_FOLDER, &(struct sl_open_options){.images = {&image, 1, 1}});
}
