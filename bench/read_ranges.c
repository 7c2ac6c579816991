/* Reads every range of a capture, in order, through the public library. */
#include <inttypes.h>
#include <sightline/sightline.h>
#include <stdio.h>

enum { BATCH = 256 };

static enum sl_status read_ranges(struct sl_decoder *decoder)
{
    struct sl_element batch[BATCH];
    uint64_t ranges = 0, instructions = 0, checksum = 0;
    enum sl_status status;
    size_t count;

    while ((status = sl_decoder_read(decoder, batch, BATCH, &count)) == SL_OK) {
        for (size_t i = 0; i < count; i++) {
            if (batch[i].kind != SL_ELEMENT_RANGE)
                continue;
            ranges++;
            instructions += batch[i].range.instructions;
            checksum = checksum * 3 + (batch[i].range.start ^ batch[i].range.end);
        }
    }
    printf("ranges=%" PRIu64 " instructions=%" PRIu64 " checksum=%016" PRIx64 "\n", ranges,
           instructions, checksum);
    return status;
}

int main(int argc, char **argv)
{
    struct sl_capture *capture;
    struct sl_decoder *decoder;
    struct sl_error error;

    if (argc != 2) {
        fputs("usage: read_ranges CAPTURE\n", stderr);
        return 2;
    }
    if (sl_capture_open(argv[1], &capture, &error) != SL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    enum sl_status status = sl_decoder_open(capture, &decoder);
    if (status == SL_OK) {
        status = read_ranges(decoder);
        sl_decoder_free(decoder);
    }
    sl_capture_close(capture);
    if (status != SL_END)
        fprintf(stderr, "%s\n", sl_status_text(status));
    return status != SL_END;
}
