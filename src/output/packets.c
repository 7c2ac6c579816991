#include "output/packets.h"

#include "output/escape.h"
#include "output/fields.h"
#include "pipeline/walk.h"

#include <stdlib.h>

enum { OFFSET_WIDTH = 9, BYTES_WIDTH = 28, ROOM_BESIDE_TEXT = 160 };

static const char *const class_names[] = {
    [SL_PACKET_NORMAL] = "normal",       [SL_PACKET_SYNC] = "sync",
    [SL_PACKET_UNSYNCED] = "unsynced",   [SL_PACKET_RESERVED] = "reserved",
    [SL_PACKET_MALFORMED] = "malformed", [SL_PACKET_CUT] = "cut"};

/* What the lines of one source have in common. */
struct origin {
    const struct sl_protocol_ops *ops;
    uint32_t source;
    uint8_t trace_id;
};

static char *put_text(char *out, const struct origin *origin, const struct sl_parsed *packet)
{
    out = sl_pad(out, sl_put_decimal(out, packet->offset), OFFSET_WIDTH);
    out = sl_put(sl_put_hex(sl_put(out, " 0x"), origin->trace_id, 2), "  ");
    out = sl_pad(out, sl_put_spaced_hex(out, packet->bytes, packet->size), BYTES_WIDTH - 2);
    return sl_put(origin->ops->text(sl_put(out, "  "), packet), "\n");
}

static char *put_json(char *out, const struct origin *origin, const struct sl_parsed *packet)
{
    char text[SL_MAX_PACKET_TEXT];
    size_t size = (size_t)(origin->ops->text(text, packet) - text);

    out = sl_put_decimal(sl_put(out, "{\"trace_id\":"), origin->trace_id);
    out = sl_put_decimal(sl_put(out, ",\"source\":"), origin->source);
    out = sl_put_decimal(sl_put(out, ",\"offset\":"), packet->offset);
    out = sl_put(sl_put(out, ",\"class\":\""), class_names[packet->class]);
    out = sl_put_spaced_hex(sl_put(out, "\",\"bytes\":\""), packet->bytes, packet->size);
    return sl_put(sl_put_escaped(sl_put(out, "\",\"text\":"), text, size, SL_FOR_JSON), "}\n");
}

static void count(struct sl_packet_totals *totals, const struct sl_parsed *packet)
{
    totals->bytes += packet->size;
    totals->unsynced_bytes += packet->class == SL_PACKET_UNSYNCED ? packet->size : 0;
    totals->damaged += packet->class >= SL_PACKET_RESERVED;
}

/* Returns SL_OK once the text is a full piece, or else why the walk stopped. */
static enum sl_status fill(struct sl_walk *walk, const struct sl_capture *capture, bool json,
                           sl_text *text, struct sl_packet_totals *totals)
{
    struct origin origin = {.source = UINT32_MAX};

    while (text->count < SL_SINK_PIECE) {
        struct sl_parsed packet;
        uint32_t source;
        enum sl_status status = sl_walk_next_packet(walk, &source, &packet);

        if (status != SL_OK)
            return status;
        if (source != origin.source) {
            const struct sl_source *config = &capture->sources.items[source].config;
            origin = (struct origin){sl_protocol_ops(config->protocol), source, config->trace_id};
        }
        if (!SL_RESERVE(*text, ROOM_BESIDE_TEXT + sl_escaped_room(SL_MAX_PACKET_TEXT) +
                                   3 * (size_t)packet.size))
            return SL_ERR_MEMORY;

        char *out = text->items + text->count;
        sl_text_end_at(text,
                       json ? put_json(out, &origin, &packet) : put_text(out, &origin, &packet));
        count(totals, &packet);
    }
    return SL_OK;
}

enum sl_status sl_list_packets(const struct sl_job *job, bool json, struct sl_sink sink,
                               struct sl_packet_totals *totals)
{
    struct sl_walk *walk = NULL;
    sl_text text = {0};
    enum sl_status status = sl_walk_new(job, &walk);

    *totals = (struct sl_packet_totals){0};
    while (status == SL_OK || status == SL_NEED_INPUT) {
        status = fill(walk, job->capture, json, &text, totals);
        if (sl_sink_drain(sink, &text) != SL_OK)
            status = SL_ERR_IO;
    }
    sl_walk_free(walk);
    free(text.items);
    return status == SL_END ? SL_OK : status;
}
