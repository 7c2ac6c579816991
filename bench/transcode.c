/* Encodes again what an AArch32 capture ran, so that one real program can measure each protocol. */
#include "encoder/recording.h"
#include "util/error.h"

#include <sightline/decoder.h>
#include <stdio.h>
#include <stdlib.h>

struct replay {
    struct enc_flow flow;
    struct sl_decoder *decoder;
    struct sl_range coming;
    bool is_tracing;
};

static bool read_range(struct replay *replay)
{
    struct sl_element element;
    size_t count;

    while (sl_decoder_read(replay->decoder, &element, 1, &count) == SL_OK) {
        if (element.kind == SL_ELEMENT_RANGE) {
            replay->coming = element.range;
            return true;
        }
    }
    return false;
}

/* A range that ends in no waypoint is taken for a system call, whose handler was not traced. */
static bool next_step(struct enc_flow *flow, struct enc_step *step)
{
    struct replay *replay = (struct replay *)flow;

    *step = (struct enc_step){.kind = ENC_STEP_TRACE_ON, .exception = ENC_SYSTEM_CALL};
    if (replay->is_tracing) {
        step->range = replay->coming;
        step->leaves_trace = !step->range.waypoint;
        step->kind = step->leaves_trace ? ENC_STEP_EXCEPTION : ENC_STEP_WAYPOINT;
        if (!read_range(replay))
            return false;
    }
    replay->is_tracing = !step->leaves_trace;
    step->next = replay->coming.start;
    step->context.isa = replay->coming.isa;
    return true;
}

static void free_replay(struct enc_flow *flow)
{
    sl_decoder_free(((struct replay *)flow)->decoder);
}

static enum sl_status transcode(const struct sl_capture *capture, const struct enc_options *options,
                                const char *path, struct sl_error *error)
{
    const struct sl_region *code = capture->code_maps.items[0]->regions.items;
    struct enc_segment segment = {code->first, code->bytes, (size_t)(code->last - code->first) + 1};
    struct replay replay = {.flow = {{{segment}, 1}, next_step, free_replay}};

    SL_TRY(sl_decoder_open(capture, &replay.decoder));
    read_range(&replay);

    struct enc_recording recording = enc_record_flow(&replay.flow, options, SL_FRAMING_FRAMES);
    enum sl_status status = enc_recording_write(&recording, path, error);
    enc_recording_release(&recording);
    return status;
}

int main(int argc, char **argv)
{
    struct sl_capture *capture;
    struct sl_error error = {.message = "usage: transcode CAPTURE ptm|etm3[-cycles] MEGABYTES DIR"};
    bool done = argc == 5 && sl_capture_open(argv[1], &capture, &error) == SL_OK;

    if (done) {
        struct enc_options options = {
            .protocol = strstr(argv[2], "ptm") ? SL_PROTOCOL_PTM : SL_PROTOCOL_ETM3,
            .features = ENC_RETURN_STACK | (strstr(argv[2], "cycles") ? ENC_CYCLES : 0),
            .sync_period = 4096,
            .size = strtoul(argv[3], NULL, 10) * 1000000};
        done = transcode(capture, &options, argv[4], &error) == SL_OK;
        sl_capture_close(capture);
    }
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    return !done;
}
