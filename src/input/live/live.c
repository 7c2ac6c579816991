#include "input/live/live.h"

#include "input/live/aligner.h"
#include "input/live/latecomers.h"
#include "input/live/oflow.h"
#include "input/perf/perf.h"
#include "input/raw.h"
#include "input/sigrok/sigrok.h"
#include "system/clock.h"
#include "util/error.h"

#include <ctype.h>
#include <stdlib.h>

/* The head is what arrives before decoding starts; settings are inferred from it. */
enum {
    LONGEST_HEAD = 8 << 20,
    HEAD_MS = 250,
    AMPLE_HEAD = 64 << 10,
    PATIENT_ROUNDS = 8,
    OFLOW_STEP = 1 << 16
};

struct live {
    struct sl_feed feed;
    struct sl_aligner aligner; /* if it has a feed */
    SL_ARRAY(uint8_t) head;
    size_t tried_size;
    bool grew, said_unknown;
    struct sl_oflow head_oflow; /* holds the head's frames */
    struct sl_oflow oflow;
    bool is_oflow;
    struct sl_latecomers latecomers;
};

static void release_live(void *resource)
{
    struct live *live = resource;

    sl_endpoint_close(&live->feed.endpoint);
    sl_aligner_release(&live->aligner);
    sl_latecomers_release(&live->latecomers);
    free(live->head.items);
    free(live->head_oflow.frames.items);
    free(live->oflow.frames.items);
    free(live);
}

static enum sl_live_result read_live(void *user, const uint8_t **data, size_t *size)
{
    struct live *live = user;

    if (live->aligner.feed)
        return sl_aligner_read(&live->aligner, data, size);

    enum sl_live_result result = sl_feed_read(&live->feed, data, size);
    if (result != SL_LIVE_DATA || !live->is_oflow)
        return result;
    live->oflow.frames.count = 0;
    if (!sl_oflow_feed(&live->oflow, *data, *size))
        return SL_LIVE_LOSS;
    *data = live->oflow.frames.items;
    *size = live->oflow.frames.count;
    return *size ? SL_LIVE_DATA : SL_LIVE_IDLE;
}

static enum sl_adoption adopt(void *user, uint8_t trace_id, struct sl_file bytes, bool is_all)
{
    return sl_latecomers_adopt(&((struct live *)user)->latecomers, trace_id, bytes, is_all);
}

bool sl_holds_oflow(struct sl_file bytes, const struct sl_settings *settings)
{
    if (settings->has_wire)
        return settings->wire == SL_WIRE_OFLOW;
    return sl_file_starts_with(bytes, SL_OFLOW_MAGIC) || sl_is_oflow(bytes.data, bytes.size);
}

static struct sl_file without_oflow_magic(struct sl_file bytes)
{
    size_t size = sl_file_starts_with(bytes, SL_OFLOW_MAGIC) ? strlen(SL_OFLOW_MAGIC) : 0;

    return (struct sl_file){bytes.data + size, bytes.size - size};
}

static enum sl_status open_oflow_frames(struct sl_capture *capture, struct sl_file frames,
                                        struct sl_settings settings, struct sl_error *error)
{
    if (!frames.size)
        return sl_fail(error, SL_ERR_FORMAT, "%s: holds no OFLOW frame with trace", capture->path);
    settings.has_framing = settings.has_frame_offset = settings.has_swap_size = true;
    settings.framing = SL_FRAMING_FRAMES;
    SL_TRY(sl_raw_open(capture, frames, &settings, error));
    capture->kind = "oflow";
    return SL_OK;
}

enum sl_status sl_oflow_open(struct sl_capture *capture, struct sl_file bytes,
                             const struct sl_settings *settings, struct sl_error *error)
{
    struct sl_oflow oflow = {0};
    bool fed = true;
    FILE *scratch;

    SL_TRY(sl_scratch_open(&scratch, error));
    bytes = without_oflow_magic(bytes);
    for (size_t at = 0; fed && at < bytes.size; at += OFLOW_STEP, oflow.frames.count = 0) {
        fed = sl_oflow_feed(&oflow, bytes.data + at, SL_MIN(bytes.size - at, OFLOW_STEP));
        if (oflow.frames.count)
            fwrite(oflow.frames.items, 1, oflow.frames.count, scratch);
    }
    free(oflow.frames.items);
    SL_TRY(sl_capture_map_scratch(capture, scratch, &bytes, error));
    return fed ? open_oflow_frames(capture, bytes, *settings, error) : sl_fail_memory(error);
}

static struct sl_file head_of(const struct live *live)
{
    return (struct sl_file){live->head.items, live->head.count};
}

/* Reads for HEAD_MS once there is a first byte, or up to a full head or the end. */
static bool extend_head(struct live *live)
{
    uint64_t start = sl_milliseconds();

    while (!live->feed.ended && live->head.count < LONGEST_HEAD) {
        const uint8_t *data;
        size_t size;

        if (!live->head.count)
            start = sl_milliseconds();
        else if (sl_milliseconds() - start >= HEAD_MS)
            break;
        if (sl_feed_read(&live->feed, &data, &size) != SL_LIVE_DATA)
            continue;
        if (!SL_RESERVE(live->head, size))
            return false;
        memcpy(live->head.items + live->head.count, data, size);
        live->head.count += size;
    }
    return true;
}

/* A container, or a dump in hex, can only be opened whole. */
static bool is_bare_trace(struct sl_file head)
{
    size_t text = 0;

    while (text < head.size && (isprint(head.data[text]) || isspace(head.data[text])))
        text++;
    return text < head.size && !sl_is_perf_data(head) &&
           !sl_file_starts_with(head, SL_SIGROK_MAGIC);
}

static enum sl_status open_head(struct sl_capture *capture, struct live *live,
                                const struct sl_settings *settings, struct sl_error *error)
{
    struct sl_oflow *oflow = &live->head_oflow;
    struct sl_file head = without_oflow_magic(head_of(live));

    live->is_oflow = sl_holds_oflow(head_of(live), settings);
    if (!live->is_oflow)
        return sl_raw_open(capture, head, settings, error);

    *oflow = (struct sl_oflow){.frames = oflow->frames};
    oflow->frames.count = 0;
    if (!sl_oflow_feed(oflow, head.data, head.size))
        return sl_fail_memory(error);
    live->oflow = *oflow;
    memset(&live->oflow.frames, 0, sizeof live->oflow.frames);
    return open_oflow_frames(capture, (struct sl_file){oflow->frames.items, oflow->frames.count},
                             *settings, error);
}

enum verdict { WAIT, DECODE_LIVE, READ_TO_END };

static bool has_instruction_trace(const struct sl_capture *capture)
{
    SL_EACH (source, capture->sources)
        if (sl_traces_instructions(source->config.protocol))
            return true;
    return false;
}

/* Until `is_all_we_get`, the head must be convincing. A stated protocol and framing would open any
 * bytes at all, so they are set aside; and a little instruction trace fits many settings. */
static enum verdict try_head(const char *path, struct live *live, struct sl_settings settings,
                             bool is_all_we_get)
{
    struct sl_capture *trial = sl_capture_new(path, "trial");
    bool is_stated =
        settings.has_protocol && settings.has_framing && settings.framing == SL_FRAMING_RAW;
    enum verdict verdict = WAIT;

    if (!is_all_we_get && !is_stated)
        settings.has_protocol = settings.has_framing = false;
    /* A file of its own is a copy with its bytes swapped, which later ones would not match. */
    if (trial && open_head(trial, live, &settings, NULL) == SL_OK && trial->sources.count &&
        (is_all_we_get || live->head.count >= AMPLE_HEAD || !has_instruction_trace(trial)))
        verdict = trial->files.count ? READ_TO_END : DECODE_LIVE;
    sl_capture_close(trial);
    return verdict;
}

static enum verdict judge_head(const char *path, struct live *live,
                               const struct sl_settings *settings, unsigned round)
{
    bool is_full = live->head.count >= LONGEST_HEAD, is_bare = is_bare_trace(head_of(live));
    bool grew = live->head.count > live->tried_size, paused = live->grew && !grew;
    bool is_ring = settings->has_protocol && settings->protocol == SL_PROTOCOL_MTB;
    enum verdict verdict = WAIT;

    live->tried_size = live->head.count;
    live->grew = grew;
    if (live->feed.ended || !live->feed.options.allowed || is_ring || (is_full && !is_bare))
        return READ_TO_END;
    if (is_bare && (grew || paused))
        verdict = try_head(path, live, *settings, is_full || paused || round >= PATIENT_ROUNDS);
    if (verdict == WAIT && is_bare && (paused || round == PATIENT_ROUNDS) && !live->said_unknown) {
        sl_feed_report(&live->feed,
                       "no trace recognised in %zu bytes so far; waiting for more (if this is "
                       "noise, check the bit rate; otherwise give --protocol and --framing)",
                       live->head.count);
        live->said_unknown = true;
    }
    return verdict == WAIT && is_full ? DECODE_LIVE : verdict; /* for opening to say why not */
}

static enum sl_status read_to_end(struct sl_capture *capture, struct live *live,
                                  struct sl_file *whole, struct sl_error *error)
{
    const uint8_t *data = live->head.items;
    size_t size = live->head.count;
    FILE *scratch;

    if (!size)
        return sl_fail(error, SL_ERR_FORMAT, "%s: no data came", live->feed.endpoint.name);
    SL_TRY(sl_scratch_open(&scratch, error));
    for (enum sl_live_result result = SL_LIVE_DATA; result != SL_LIVE_END && !ferror(scratch);
         result = sl_feed_read(&live->feed, &data, &size))
        if (result == SL_LIVE_DATA)
            fwrite(data, 1, size, scratch);
    return sl_capture_map_scratch(capture, scratch, whole, error);
}

/* False if memory runs out. */
static bool go_live(struct sl_capture *capture, struct live *live,
                    const struct sl_settings *settings)
{
    struct sl_buffer *buffer = capture->buffers.items;
    bool adopts = buffer->framing != SL_FRAMING_RAW && !sl_settings_declare_ids(settings);

    buffer->live = (struct sl_live){read_live, adopts ? adopt : NULL, live};
    if (buffer->framing == SL_FRAMING_FRAMES && !live->is_oflow) {
        struct sl_fragment *head = &SL_LAST(buffer->fragments);

        /* The head may have lost bytes too. */
        if (!sl_aligner_init(&live->aligner, &live->feed, capture, *head,
                             settings->has_frame_offset))
            return false;
        head->size = 0;
    }
    return !adopts || sl_latecomers_init(&live->latecomers, capture, &live->feed, settings);
}

enum sl_status sl_live_open(struct sl_capture *capture, const struct sl_settings *settings,
                            struct sl_file *whole, struct sl_error *error)
{
    struct live *live = calloc(1, sizeof *live);
    if (!live)
        return sl_fail_memory(error);
    live->feed.options = settings->options->live;
    enum sl_status status =
        sl_endpoint_open(&live->feed.endpoint, capture->path, (unsigned)settings->baud, error);
    if (!sl_capture_own(capture, release_live, live))
        return sl_fail_memory(error);
    SL_TRY(status);

    enum verdict verdict = WAIT;
    for (unsigned round = 1; verdict == WAIT; round++) {
        if (!extend_head(live))
            return sl_fail_memory(error);
        verdict = judge_head(capture->path, live, settings, round);
    }
    if (verdict == READ_TO_END)
        return read_to_end(capture, live, whole, error);
    SL_TRY(open_head(capture, live, settings, error));
    return go_live(capture, live, settings) ? SL_OK : sl_fail_memory(error);
}
