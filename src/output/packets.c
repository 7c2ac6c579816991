#include "output/packets.h"

#include "output/fields.h"
#include "pipeline/walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { OFFSET_WIDTH = 9, BYTES_WIDTH = 26, ROOM_BESIDE_TEXT = 256, SHOWN_UNSYNCED = 16 };

static const struct sl_snippet class_names[] = {
    [SL_PACKET_NORMAL] = SL_SNIPPET("normal"),       [SL_PACKET_SYNC] = SL_SNIPPET("sync"),
    [SL_PACKET_UNSYNCED] = SL_SNIPPET("unsynced"),   [SL_PACKET_RESERVED] = SL_SNIPPET("reserved"),
    [SL_PACKET_MALFORMED] = SL_SNIPPET("malformed"), [SL_PACKET_CUT] = SL_SNIPPET("cut")};

/* One source. Bytes that are skipped in search of a sync packet come as many packets, and are
 * gathered here to make one row. */
struct origin {
    const struct sl_protocol_ops *ops;
    struct sl_snippet opening; /* of its rows in JSON */
    uint8_t trace_id;
    bool is_guess; /* sync was assumed, and no sync packet has come yet */
    uint64_t unsynced_size;
    struct sl_parsed unsynced; /* the first of them, but with `bytes` in the array below */
    uint8_t unsynced_bytes[SHOWN_UNSYNCED];
};

/* The digits that nearby offsets share: all but the last two. */
struct hundreds {
    uint64_t value;
    size_t size;
    char text[2 * SL_TEXT_SLACK];
};

struct lister {
    struct hundreds hundreds;
    struct origin *origins;
    uint32_t origin_count;
    const struct sl_capture *capture;
    bool json;
    sl_text text;
    struct sl_packet_totals *totals;
};

SL_INLINE char *put_offset(char *out, struct hundreds *hundreds, uint64_t offset)
{
    if (SL_UNLIKELY(offset < 100))
        return sl_put_decimal(out, offset);
    if (SL_UNLIKELY(offset / 100 != hundreds->value)) {
        hundreds->value = offset / 100;
        hundreds->size = (size_t)(sl_put_decimal(hundreds->text, offset / 100) - hundreds->text);
    }
    memcpy(out, hundreds->text, SL_TEXT_SLACK);
    out += hundreds->size;
    out[0] = (char)('0' + offset % 100 / 10);
    out[1] = (char)('0' + offset % 10);
    return out + 2;
}

/* In these three, `size` is more than packet->size if only the first bytes are shown. */

SL_INLINE char *put_text(char *out, struct hundreds *hundreds, const struct origin *origin,
                         const struct sl_parsed *packet, uint64_t size)
{
    out = sl_pad(out, put_offset(out, hundreds, packet->offset), OFFSET_WIDTH);
    out = sl_put(sl_put_hex(sl_put(out, " 0x"), origin->trace_id, 2), "  ");

    char *end = sl_put_spaced_hex(out, packet->bytes, packet->size);
    if (size > packet->size)
        end = sl_put(sl_put_decimal(sl_put(end, " ... ("), size), " bytes)");
    out = sl_put(sl_pad(out, end, BYTES_WIDTH), "  ");
    return sl_put(origin->ops->text(out, packet), "\n");
}

/* A packet's text is our own, and needs no escaping. */
SL_INLINE char *put_json(char *out, struct hundreds *hundreds, const struct origin *origin,
                         const struct sl_parsed *packet, uint64_t size)
{
    out = put_offset(sl_put_snippet(out, &origin->opening), hundreds, packet->offset);
    out = sl_put_decimal(sl_put(out, ",\"size\":"), size);
    if (origin->is_guess)
        out = sl_put(out, ",\"best_effort\":true");
    out = sl_put_snippet(sl_put(out, ",\"class\":\""), &class_names[packet->class]);
    out = sl_put_spaced_hex(sl_put(out, "\",\"bytes\":\""), packet->bytes, packet->size);
    return sl_put(origin->ops->text(sl_put(out, "\",\"text\":\""), packet), "\"}\n");
}

SL_INLINE bool add_row(struct lister *lister, const struct origin *origin,
                       const struct sl_parsed *packet, uint64_t size)
{
    sl_text *text = &lister->text;

    if (!SL_RESERVE(*text, ROOM_BESIDE_TEXT + SL_MAX_PACKET_TEXT + 3 * (size_t)packet->size))
        return false;

    char *out = text->items + text->count;
    sl_text_end_at(text, lister->json ? put_json(out, &lister->hundreds, origin, packet, size)
                                      : put_text(out, &lister->hundreds, origin, packet, size));
    return true;
}

static void gather_unsynced(struct origin *origin, const struct sl_parsed *packet)
{
    struct sl_parsed *run = &origin->unsynced;

    if (!origin->unsynced_size) {
        *run = *packet;
        run->bytes = origin->unsynced_bytes;
        run->size = 0;
    }

    uint32_t shown = SL_MIN(packet->size, SHOWN_UNSYNCED - run->size);
    memcpy(origin->unsynced_bytes + run->size, packet->bytes, shown);
    run->size += shown;
    origin->unsynced_size += packet->size;
}

static bool end_unsynced(struct lister *lister, struct origin *origin)
{
    uint64_t size = origin->unsynced_size;

    origin->unsynced_size = 0;
    return !size || add_row(lister, origin, &origin->unsynced, size);
}

static bool add_packet(struct lister *lister, struct origin *origin, const struct sl_parsed *packet)
{
    lister->totals->bytes += packet->size;
    lister->totals->sound += packet->class <= SL_PACKET_SYNC;
    lister->totals->damaged += packet->class >= SL_PACKET_RESERVED;
    origin->is_guess &= packet->class != SL_PACKET_SYNC;
    if (packet->class == SL_PACKET_UNSYNCED) {
        gather_unsynced(origin, packet);
        return true;
    }
    return (!origin->unsynced_size || end_unsynced(lister, origin)) &&
           add_row(lister, origin, packet, packet->size);
}

static SL_NOINLINE void add_origin(struct lister *lister)
{
    uint32_t source = lister->origin_count++;
    const struct sl_capture_source *declared = &lister->capture->sources.items[source];
    struct origin *origin = &lister->origins[source];

    *origin = (struct origin){.ops = sl_protocol_ops(declared->config.protocol),
                              .trace_id = declared->config.trace_id,
                              .is_guess = declared->assume_sync};
    origin->opening.size = (uint8_t)snprintf(
        origin->opening.text, sizeof origin->opening.text,
        "{\"trace_id\":%u,\"source\":%" PRIu32 ",\"offset\":", origin->trace_id, source);
}

/* Origins are set up as they are met, since a live capture can gain sources. */
static struct origin *origin_of(struct lister *lister, uint32_t source)
{
    while (SL_UNLIKELY(lister->origin_count <= source))
        add_origin(lister);
    return &lister->origins[source];
}

/* Returns SL_OK once the text is a full piece, or else why the walk stopped. */
static enum sl_status fill(struct lister *lister, struct sl_walk *walk)
{
    enum sl_status status = SL_OK;

    while (status == SL_OK && lister->text.count < SL_SINK_PIECE) {
        struct sl_parsed packet;
        uint32_t source;

        status = sl_walk_next_packet(walk, &source, &packet);
        if (status == SL_OK && !add_packet(lister, origin_of(lister, source), &packet))
            return SL_ERR_MEMORY;
    }
    for (size_t i = 0; status != SL_OK && i < lister->origin_count; i++) {
        if (!end_unsynced(lister, &lister->origins[i]))
            return SL_ERR_MEMORY;
    }
    return status;
}

enum sl_status sl_list_packets(const struct sl_job *job, bool json, struct sl_sink sink,
                               struct sl_packet_totals *totals)
{
    struct lister lister = {
        .origins = calloc(sl_capture_source_room(job->capture) + 1, sizeof(struct origin)),
        .capture = job->capture,
        .json = json,
        .totals = totals};
    struct sl_walk *walk = NULL;
    enum sl_status status = lister.origins ? sl_walk_new(job, &walk) : SL_ERR_MEMORY;

    *totals = (struct sl_packet_totals){0};
    while (status == SL_OK || status == SL_NEED_INPUT) {
        status = fill(&lister, walk);
        if (sl_sink_drain(sink, &lister.text) != SL_OK)
            status = SL_ERR_IO;
    }
    sl_walk_free(walk);
    free(lister.text.items);
    free(lister.origins);
    return status == SL_END ? SL_OK : status;
}
