#include "encoder/qemu.h"
#include "encoder/tool/request.h"
#include "util/error.h"

#include <elf.h>
#include <stdlib.h>

static enum sl_status write_and_release(struct enc_recording recording, const char *path,
                                        struct sl_error *error)
{
    enum sl_status status = enc_recording_write(&recording, path, error);

    enc_recording_release(&recording);
    return status;
}

static enum sl_status load_program(struct sl_image *image, struct enc_program *program,
                                   struct sl_error *error)
{
    SL_TRY(sl_image_map(image, image->name, error));
    SL_TRY(sl_image_read_elf(image, error));
    if (image->state != SL_IMAGE_ELF || image->position_independent)
        return sl_fail(error, SL_ERR_FORMAT, "%s: not an ELF file linked at a fixed address",
                       image->name);
    SL_EACH (segment, image->segments) {
        if (!segment->executable)
            continue;
        if (program->count == SL_COUNT_OF(program->segments))
            return sl_fail(error, SL_ERR_LIMIT, "%s: too many code segments", image->name);
        program->segments[program->count++] = (struct enc_segment){
            segment->address, image->bytes + segment->offset, (size_t)segment->size};
    }
    return SL_OK;
}

static enum sl_status encode_log(const struct request *request, struct sl_image *image,
                                 struct sl_error *error)
{
    const struct enc_scenario *scenario = &request->scenario;
    struct enc_program program = {0};

    SL_TRY(load_program(image, &program, error));
    FILE *log = fopen(request->log, "r");
    if (!log)
        return sl_fail_errno(error, request->log);

    struct enc_flow *flow = enc_qemu_flow(log, &program, image->bytes[EI_CLASS] == ELFCLASS64,
                                          enc_gates(&scenario->options));
    struct enc_recording recording = enc_record_flow(flow, &scenario->options, scenario->framing);
    fclose(log);
    if (recording.traces[0].truth.ranges)
        return write_and_release(recording, request->output, error);
    enc_recording_release(&recording);
    return sl_fail(error, SL_ERR_FORMAT, "%s: no instruction of %s is logged", request->log,
                   image->name);
}

static enum sl_status encode(const struct request *request, struct sl_error *error)
{
    if (!request->program)
        return write_and_release(enc_record(&request->scenario), request->output, error);

    struct sl_image *image = sl_image_new(request->program);
    enum sl_status status = image ? encode_log(request, image, error) : sl_fail_memory(error);
    sl_image_free(image);
    return status;
}

int main(int argc, char **argv)
{
    struct request request = read_request(argc, argv);
    struct sl_error error;

    if (encode(&request, &error) == SL_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "sightline-encode: %s\n", error.message);
    return EXIT_FAILURE;
}
