#include "output/channel.h"

#include "output/escape.h"
#include "pipeline/walk.h"
#include "util/error.h"

#include <stdlib.h>

struct writer {
    struct sl_channel channel;
    struct sl_sink sink;
    sl_text raw, escaped;
    bool at_line_start;
};

static bool add_bytes(struct writer *writer, uint64_t value)
{
    for (; value; value >>= 8)
        if ((uint8_t)value && !SL_APPEND(writer->raw, (char)value))
            return false;
    return true;
}

static bool add_element(struct writer *writer, const struct sl_element *element)
{
    const struct sl_channel *channel = &writer->channel;
    const struct sl_stm *stm = &element->stm;

    if (element->kind == SL_ELEMENT_ITM && element->itm.kind == SL_ITM_STIMULUS &&
        element->itm.port == channel->number && !channel->has_master)
        return add_bytes(writer, element->itm.value);
    if (element->kind == SL_ELEMENT_STM && stm->kind == SL_STM_DATA && stm->has_master &&
        stm->channel == channel->number && (!channel->has_master || stm->master == channel->master))
        return add_bytes(writer, stm->value);
    return true;
}

/* How much of the text cannot be changed by what follows: not a last CR, nor the start of a UTF-8
 * character. */
static size_t settled_size(const sl_text *raw)
{
    for (size_t back = 1; back <= SL_MIN(raw->count, 3); back++) {
        uint8_t byte = (uint8_t)raw->items[raw->count - back];
        size_t needed = byte == '\r' ? 2 : (size_t)__builtin_clz(~((uint32_t)byte << 24));

        if (needed != 1)
            return needed > back ? raw->count - back : raw->count;
    }
    return raw->count;
}

/* A carriage return passes only where it cannot overwrite anything. */
static bool passes(const struct writer *writer, const char *text, const char *end)
{
    return *text == '\n' || *text == '\t' ||
           (*text == '\r' && (writer->at_line_start || (text + 1 < end && text[1] == '\n')));
}

static enum sl_status write_out(struct writer *writer, size_t size)
{
    if (!size)
        return SL_OK;

    const char *text = writer->raw.items, *end = text + size, *plain = text;
    if (!SL_RESERVE(writer->escaped, sl_escaped_room(size)))
        return SL_ERR_MEMORY;

    char *out = writer->escaped.items;
    for (; text < end; text++) {
        if (passes(writer, text, end)) {
            out = sl_put_escaped(out, plain, (size_t)(text - plain), SL_FOR_TERMINAL);
            *out++ = *text;
            plain = text + 1;
        }
        writer->at_line_start = *text == '\n';
    }
    out = sl_put_escaped(out, plain, (size_t)(end - plain), SL_FOR_TERMINAL);
    writer->escaped.count = (size_t)(out - writer->escaped.items);
    writer->raw.count -= size;
    memmove(writer->raw.items, end, writer->raw.count);
    return sl_sink_drain(writer->sink, &writer->escaped);
}

static enum sl_status write_all(struct writer *writer, struct sl_walk *walk, bool is_live)
{
    struct sl_batch batch;
    enum sl_status status;

    while ((status = sl_walk_next(walk, &batch)) == SL_OK || status == SL_NEED_INPUT) {
        for (size_t i = 0; status == SL_OK && i < batch.trail->events.count; i++)
            if (!add_element(writer, &batch.trail->events.items[i].element))
                return SL_ERR_MEMORY;
        if (is_live || writer->raw.count >= SL_SINK_PIECE)
            SL_TRY(write_out(writer, settled_size(&writer->raw)));
    }
    return status == SL_END ? write_out(writer, writer->raw.count) : status;
}

enum sl_status sl_write_channel(const struct sl_job *job, struct sl_channel channel,
                                struct sl_sink sink, struct sl_result *result)
{
    struct writer writer = {.channel = channel, .sink = sink};
    struct sl_job own = *job;
    struct sl_walk *walk;

    own.options.kinds =
        SL_KIND_BIT(SL_ELEMENT_STM) | SL_KIND_BIT(SL_ELEMENT_ITM) | SL_KIND_BIT(SL_ELEMENT_GAP);
    SL_TRY(sl_walk_new(&own, &walk));

    enum sl_status status = write_all(&writer, walk, sl_job_is_live(job));
    if (status == SL_OK)
        status = sl_walk_take_result(walk, result);
    sl_walk_free(walk);
    free(writer.raw.items);
    free(writer.escaped.items);
    return status;
}
