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

    struct sl_batch batch; /* its trail is NULL if there is none */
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

static bool batch_is_used_up(const struct sl_decoder *decoder)
{
    const struct sl_trail *trail = decoder->batch.trail;

    return !trail ||
           (decoder->next_edge == trail->edges.count && decoder->next_event == trail->events.count);
}

static enum sl_status fill_batch(struct sl_decoder *decoder)
{
    if (!claim(decoder, FOR_ELEMENTS))
        return SL_ERR_ARGUMENT;
    while (batch_is_used_up(decoder)) {
        struct sl_batch batch;

        decoder->batch.trail = NULL;
        SL_TRY(sl_walk_next(decoder->walk, &batch));
        decoder->batch = batch;
        decoder->next_edge = decoder->next_event = 0;
    }
    return SL_OK;
}

/* Takes no more than `most` elements from the batch. */
SL_INLINE struct sl_sequence take_sequence(struct sl_decoder *decoder, size_t most)
{
    const struct sl_batch *batch = &decoder->batch;
    const struct sl_trail *trail = batch->trail;
    const struct sl_event *event = decoder->next_event < trail->events.count
                                       ? &trail->events.items[decoder->next_event]
                                       : NULL;
    size_t count = sl_edges_before(trail, decoder->next_event) - decoder->next_edge;
    struct sl_sequence sequence = {.table = batch->graph->ranges,
                                   .order = trail->edges.items + decoder->next_edge,
                                   .count = SL_MIN(count, most),
                                   .then = event && count < most ? &event->element : NULL,
                                   .generation = batch->graph->generation,
                                   .source = batch->source,
                                   .trace_id = batch->trace_id};

    decoder->next_edge += sequence.count;
    decoder->next_event += sequence.then != NULL;
    return sequence;
}

enum sl_status sl_decoder_read_sequence(struct sl_decoder *decoder, struct sl_sequence *sequence)
{
    SL_TRY(fill_batch(decoder));
    *sequence = take_sequence(decoder, SIZE_MAX);
    return SL_OK;
}

/* Returns how many elements it stored. */
static size_t copy_sequence(struct sl_sequence sequence, struct sl_element *restrict out)
{
    struct sl_element header = {
        .kind = SL_ELEMENT_RANGE, .trace_id = sequence.trace_id, .source = sequence.source};

    for (size_t i = 0; i < sequence.count; i++) {
        memcpy(&out[i], &header, offsetof(struct sl_element, range));
        out[i].range = sequence.table[sequence.order[i]];
    }
    if (sequence.then)
        out[sequence.count++] = *sequence.then;
    return sequence.count;
}

enum sl_status sl_decoder_read(struct sl_decoder *decoder, struct sl_element *out, size_t capacity,
                               size_t *count)
{
    *count = 0;
    if (!capacity)
        return SL_ERR_ARGUMENT;
    SL_TRY(fill_batch(decoder));
    while (*count < capacity && !batch_is_used_up(decoder))
        *count += copy_sequence(take_sequence(decoder, capacity - *count), out + *count);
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
