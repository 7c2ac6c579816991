/* Prints the first ranges of a capture, every gap, and how many instructions ran.
 *
 *     cc count_ranges.c $(pkg-config --cflags --libs sightline) -o count_ranges
 *     ./count_ranges CAPTURE
 */
#include <inttypes.h>
#include <sightline/sightline.h>
#include <stdio.h>

enum { BATCH = 256, RANGES_SHOWN = 5 };

static enum sl_status count(struct sl_decoder *decoder)
{
    struct sl_element elements[BATCH];
    uint64_t ranges = 0, instructions = 0;
    enum sl_status status;
    size_t size;

    while ((status = sl_decoder_read(decoder, elements, BATCH, &size)) == SL_OK) {
        for (const struct sl_element *element = elements; element < elements + size; element++) {
            if (element->kind == SL_ELEMENT_RANGE) {
                instructions += element->range.instructions;
                if (ranges++ < RANGES_SHOWN)
                    printf("0x%" PRIx64 "-0x%" PRIx64 "\n", element->range.start,
                           element->range.end);
            } else if (element->kind == SL_ELEMENT_GAP && !element->gap.continues) {
                printf("gap at offset %" PRIu64 ": %s\n", element->offset,
                       sl_gap_reason_text(element->gap.reason));
            }
        }
    }
    printf("%" PRIu64 " instructions in %" PRIu64 " ranges\n", instructions, ranges);
    return status == SL_END ? SL_OK : status;
}

int main(int argc, char **argv)
{
    struct sl_capture *capture;
    struct sl_decoder *decoder;
    struct sl_error error;

    if (argc != 2) {
        fputs("usage: count_ranges CAPTURE\n", stderr);
        return 2;
    }
    if (sl_capture_open(argv[1], &capture, &error) != SL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    enum sl_status status = sl_decoder_open(capture, &decoder);
    if (status == SL_OK) {
        status = count(decoder);
        sl_decoder_free(decoder);
    }
    sl_capture_close(capture);
    if (status != SL_OK)
        fprintf(stderr, "%s\n", sl_status_text(status));
    return status != SL_OK;
}
