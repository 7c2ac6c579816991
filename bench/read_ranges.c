/* Reads every range of a capture, in order, through the public library. */
#include <inttypes.h>
#include <sightline/sightline.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 256 };

struct sums {
    uint64_t ranges, instructions, checksum;
};

static inline void add(struct sums *sums, const struct sl_range *range)
{
    sums->ranges++;
    sums->instructions += range->instructions;
    sums->checksum += range->start ^ range->end;
}

static enum sl_status read_copies(struct sl_decoder *decoder, struct sums *result)
{
    struct sl_element batch[BATCH];
    struct sums sums = {0};
    enum sl_status status;
    size_t count;

    while ((status = sl_decoder_read(decoder, batch, BATCH, &count)) == SL_OK)
        for (size_t i = 0; i < count; i++)
            if (batch[i].kind == SL_ELEMENT_RANGE)
                add(&sums, &batch[i].range);
    *result = sums;
    return status;
}

static enum sl_status read_in_place(struct sl_decoder *decoder, struct sums *result)
{
    struct sl_sequence sequence;
    struct sums sums = {0};
    enum sl_status status;

    while ((status = sl_decoder_read_sequence(decoder, &sequence)) == SL_OK)
        for (size_t i = 0; i < sequence.count; i++)
            add(&sums, &sequence.table[sequence.order[i]]);
    *result = sums;
    return status;
}

int main(int argc, char **argv)
{
    struct sl_capture *capture;
    struct sl_decoder *decoder;
    struct sl_error error;
    struct sums sums = {0};
    bool in_place = argc == 3 && strcmp(argv[2], "--in-place") == 0;

    if (argc != 2 + in_place) {
        fputs("usage: read_ranges CAPTURE [--in-place]\n", stderr);
        return 2;
    }
    if (sl_capture_open(argv[1], &capture, &error) != SL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    enum sl_status status = sl_decoder_open(capture, &decoder);
    if (status == SL_OK) {
        status = in_place ? read_in_place(decoder, &sums) : read_copies(decoder, &sums);
        sl_decoder_free(decoder);
    }
    sl_capture_close(capture);
    printf("ranges=%" PRIu64 " instructions=%" PRIu64 " checksum=%016" PRIx64 "\n", sums.ranges,
           sums.instructions, sums.checksum);
    if (status != SL_END)
        fprintf(stderr, "%s\n", sl_status_text(status));
    return status != SL_END;
}
