/* The public decoder. Fed bytes are a capture with one live buffer, so both kinds share one walk.
 */
#include "pipeline/decoder.h"

#include "frame/demux.h"
#include "util/error.h"

#include <stdlib.h>

enum use { UNUSED, FOR_ELEMENTS, FOR_PACKETS };

struct sl_decoder {
    const struct sl_capture *capture;
    struct sl_job job; /* owns its graph */
    struct sl_walk *walk;
    enum use use;

    struct sl_batch batch; /* its trail is NULL once it is used up */
    size_t next_edge, next_event;
    struct sl_parsed parsed;
    char text[SL_MAX_PACKET_TEXT];

    struct sl_capture fed;
    struct sl_buffer fed_buffer;
    const uint8_t *lent;
    size_t lent_size;
    bool lent_is_in_use, finished;
};

static enum sl_live_result take_lent(void *user, const uint8_t **data, size_t *size)
{
    struct sl_decoder *decoder = user;

    *data = decoder->lent;
    *size = decoder->lent_size;
    decoder->lent_size = 0;
    decoder->lent_is_in_use = *size;
    return *size ? SL_LIVE_DATA : decoder->finished ? SL_LIVE_END : SL_LIVE_IDLE;
}

static enum sl_status start(struct sl_decoder *made, struct sl_decoder **decoder)
{
    made->job = sl_job_default(made->capture);
    made->job.options.ordered = true;
    made->job.graph = sl_graph_new();

    enum sl_status status = made->job.graph ? sl_walk_new(&made->job, &made->walk) : SL_ERR_MEMORY;
    if (status == SL_OK)
        *decoder = made;
    else
        sl_decoder_free(made);
    return status;
}

static bool can_share_buffer(enum sl_framing framing, const struct sl_source *sources, size_t count)
{
    bool taken[SL_TRACE_IDS] = {0};

    if ((unsigned)framing >= SL_FRAMING_COUNT || !sources || !count)
        return false;
    if (framing == SL_FRAMING_RAW)
        return count == 1;
    for (size_t i = 0; i < count; i++) {
        if (sources[i].trace_id >= SL_TRACE_IDS || taken[sources[i].trace_id])
            return false;
        taken[sources[i].trace_id] = true;
    }
    return true;
}

enum sl_status sl_decoder_new(enum sl_framing framing, const struct sl_source *sources,
                              size_t source_count, const struct sl_code *code,
                              struct sl_decoder **decoder)
{
    if (!can_share_buffer(framing, sources, source_count))
        return SL_ERR_ARGUMENT;

    struct sl_decoder *made = calloc(1, sizeof *made);
    if (!made || !SL_RESERVE(made->fed.sources, source_count)) {
        free(made);
        return SL_ERR_MEMORY;
    }
    for (size_t i = 0; i < source_count; i++)
        made->fed.sources.items[made->fed.sources.count++] =
            (struct sl_capture_source){.config = sources[i], .chooser.user = code, .cpu = -1};
    made->fed_buffer =
        (struct sl_buffer){.framing = framing, .live = {.read = take_lent, .user = made}};
    made->fed.buffers.items = &made->fed_buffer;
    made->fed.buffers.count = 1;
    made->capture = &made->fed;
    return start(made, decoder);
}

enum sl_status sl_decoder_open(const struct sl_capture *capture, struct sl_decoder **decoder)
{
    struct sl_decoder *made = calloc(1, sizeof *made);

    if (!made)
        return SL_ERR_MEMORY;
    made->capture = capture;
    made->finished = true;
    return start(made, decoder);
}

void sl_decoder_free(struct sl_decoder *decoder)
{
    if (!decoder)
        return;
    sl_walk_free(decoder->walk);
    sl_graph_free(decoder->job.graph);
    free(decoder->fed.sources.items);
    free(decoder);
}

const struct sl_job *sl_decoder_job(const struct sl_decoder *decoder)
{
    return &decoder->job;
}

struct sl_walk *sl_decoder_walk(struct sl_decoder *decoder)
{
    return decoder->walk;
}

enum sl_status sl_decoder_restart(struct sl_decoder *decoder)
{
    decoder->use = UNUSED;
    decoder->batch.trail = NULL;
    decoder->lent_size = 0;
    decoder->lent_is_in_use = decoder->finished = false;
    sl_walk_free(decoder->walk);
    decoder->walk = NULL;
    return sl_walk_new(&decoder->job, &decoder->walk);
}

enum sl_status sl_decoder_feed(struct sl_decoder *decoder, const void *bytes, size_t size)
{
    if (decoder->finished || decoder->lent_is_in_use || (size && !bytes))
        return SL_ERR_ARGUMENT;
    decoder->lent = bytes;
    decoder->lent_size = size;
    decoder->lent_is_in_use = size;
    return SL_OK;
}

void sl_decoder_finish(struct sl_decoder *decoder)
{
    decoder->finished = true;
}

static bool claim(struct sl_decoder *decoder, enum use use)
{
    if (decoder->use == UNUSED)
        decoder->use = use;
    return decoder->use == use;
}

static void copy_ranges(const struct sl_batch *batch, size_t first, size_t count,
                        struct sl_element *restrict out)
{
    const struct sl_range *ranges = batch->graph->ranges;
    const uint32_t *edges = batch->trail->edges.items + first;
    struct sl_element header = {
        .kind = SL_ELEMENT_RANGE, .trace_id = batch->trace_id, .source = batch->source};

    for (size_t i = 0; i < count; i++) {
        memcpy(&out[i], &header, offsetof(struct sl_element, range));
        out[i].range = ranges[edges[i]];
    }
}

/* Returns how many elements it stored. */
static size_t copy_from_batch(struct sl_decoder *decoder, struct sl_element *out, size_t capacity)
{
    const struct sl_trail *trail = decoder->batch.trail;
    size_t done = 0;

    while (done < capacity) {
        bool has_event = decoder->next_event < trail->events.count;
        size_t until =
            has_event ? trail->events.items[decoder->next_event].after : trail->edges.count;
        size_t count = SL_MIN(until - decoder->next_edge, capacity - done);

        if (count) {
            copy_ranges(&decoder->batch, decoder->next_edge, count, out + done);
            decoder->next_edge += count;
            done += count;
        } else if (has_event) {
            out[done++] = trail->events.items[decoder->next_event++].element;
        } else {
            decoder->batch.trail = NULL;
            break;
        }
    }
    return done;
}

enum sl_status sl_decoder_read(struct sl_decoder *decoder, struct sl_element *out, size_t capacity,
                               size_t *count)
{
    *count = 0;
    if (!capacity || !claim(decoder, FOR_ELEMENTS))
        return SL_ERR_ARGUMENT;
    while (!*count) {
        if (!decoder->batch.trail) {
            struct sl_batch batch;
            SL_TRY(sl_walk_next(decoder->walk, &batch));
            decoder->batch = batch;
            decoder->next_edge = decoder->next_event = 0;
        }
        *count = copy_from_batch(decoder, out, capacity);
    }
    return SL_OK;
}

enum sl_status sl_decoder_read_packet(struct sl_decoder *decoder, struct sl_packet *packet)
{
    struct sl_parsed *parsed = &decoder->parsed;
    uint32_t source;

    if (!claim(decoder, FOR_PACKETS))
        return SL_ERR_ARGUMENT;
    SL_TRY(sl_walk_next_packet(decoder->walk, &source, parsed));

    const struct sl_source *config = &decoder->capture->sources.items[source].config;
    *sl_protocol_ops(config->protocol)->text(decoder->text, parsed) = 0;
    *packet = (struct sl_packet){.offset = parsed->offset,
                                 .bytes = parsed->bytes,
                                 .size = parsed->size,
                                 .text = decoder->text,
                                 .source = source,
                                 .trace_id = config->trace_id,
                                 .damaged = parsed->class >= SL_PACKET_RESERVED};
    return SL_OK;
}
