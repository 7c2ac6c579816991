/* Packet boundaries, synchronisation, and what the parser remembers between packets. */
#include "protocol/etm4/parse.h"

#include "protocol/etm4/payload.h"

enum {
    UNSYNCED_PIECE = 8,
    LONGEST_ZERO_RUN = 40 /* more is padding, handed out in pieces */
};

static void mark_damaged(struct sl_etm4_packet *packet, enum sl_etm4_kind kind,
                         enum sl_etm4_kind intended)
{
    packet->intended = (uint8_t)intended;
    packet->kind = (uint8_t)kind;
}

/* A packet that starts with a zero: an A-Sync, an extension, or padding. */
static void read_zeros(struct sl_etm4_reading *r)
{
    struct sl_etm4_packet *packet = r->packet;
    size_t zeros = 1;

    while (zeros < r->size && zeros < LONGEST_ZERO_RUN && !r->bytes[zeros])
        zeros++;
    r->seen = r->at = zeros + 1;
    packet->kind = zeros > 1 ? SL_ETM4_ASYNC : SL_ETM4_EXTENSION;
    if (zeros == r->size)
        return;

    uint8_t next = r->bytes[zeros];
    bool is_async = next == 0x80 && zeros + r->parser->zeros_swallowed >= SL_ETM4_ASYNC_ZEROS;
    if (zeros == LONGEST_ZERO_RUN ||
        (is_async && !r->parser->synced && zeros > SL_ETM4_ASYNC_ZEROS)) {
        packet->kind = SL_ETM4_NOT_SYNC;
        r->at = zeros - SL_ETM4_ASYNC_ZEROS;
    } else if (is_async) {
        packet->kind = SL_ETM4_ASYNC;
    } else if (!r->parser->synced) {
        packet->kind = SL_ETM4_NOT_SYNC;
    } else if (zeros == 1 && (next == 3 || next == 5)) {
        packet->kind = next == 3 ? SL_ETM4_DISCARD : SL_ETM4_OVERFLOW;
    } else {
        mark_damaged(packet, SL_ETM4_BAD_SEQUENCE, packet->kind);
    }
}

static void read_unsynced(struct sl_etm4_reading *r)
{
    r->packet->kind = SL_ETM4_NOT_SYNC;
    while (r->at < r->size && r->at < UNSYNCED_PIECE && r->bytes[r->at])
        r->at++;
    if (r->at < UNSYNCED_PIECE)
        r->seen = r->at + 1;
}

/* A context packet leaves out what earlier ones sent, even if those were then cancelled. */
static void merge_context(struct sl_etm4_context *known, const struct sl_etm4_context *sent)
{
    known->exception_level = sent->exception_level;
    known->security = sent->security;
    known->is_64bit = sent->is_64bit;
    known->has_payload = true;
    if (sent->has_context_id)
        known->context_id = sent->context_id;
    if (sent->has_vmid)
        known->vmid = sent->vmid;
    known->has_context_id |= sent->has_context_id;
    known->has_vmid |= sent->has_vmid;
}

static void remember(struct sl_etm4_parser *parser, const struct sl_etm4_reading *r)
{
    const struct sl_etm4_packet *packet = r->packet;

    if (r->pushes) {
        sl_etm4_push(&parser->history, r->entry);
        parser->provenance[2] = parser->provenance[1];
        parser->provenance[1] = parser->provenance[0];
        parser->provenance[0] = r->provenance;
    }
    if (packet->context.has_payload) {
        parser->is_64bit = packet->context.is_64bit;
        merge_context(&parser->context, &packet->context);
    }
    if (packet->kind == SL_ETM4_TIMESTAMP)
        parser->timestamp = packet->value;
    if (packet->kind == SL_ETM4_TRACE_INFO) {
        parser->history = (struct sl_etm4_history){0};
        memset(parser->provenance, 0, sizeof parser->provenance);
        memset(&parser->context, 0, sizeof parser->context);
        parser->timestamp = 0;
        parser->threshold = packet->trace_info.threshold;
        parser->has_trace_info = true;
    }
}

/* After damage, a misread packet can take the first zeros of the next A-Sync for its payload.
 * Counting them lets that A-Sync still be recognised. */
static void track_sync(struct sl_etm4_parser *parser, const struct sl_parsed *out,
                       const uint8_t *bytes)
{
    size_t zeros = 0;

    if (out->class == SL_PACKET_SYNC) {
        parser->synced = true;
        parser->in_doubt = false;
    } else if (out->class == SL_PACKET_RESERVED || out->class == SL_PACKET_MALFORMED) {
        parser->in_doubt = true;
    }
    while (parser->in_doubt && zeros < out->size && !bytes[out->size - 1 - zeros])
        zeros++;
    parser->zeros_swallowed = (uint8_t)zeros;
}

static enum sl_packet_class class_of(enum sl_etm4_kind kind)
{
    switch (kind) {
    case SL_ETM4_ASYNC: return SL_PACKET_SYNC;
    case SL_ETM4_NOT_SYNC: return SL_PACKET_UNSYNCED;
    case SL_ETM4_RESERVED:
    case SL_ETM4_RESERVED_CFG: return SL_PACKET_RESERVED;
    case SL_ETM4_BAD_SEQUENCE: return SL_PACKET_MALFORMED;
    case SL_ETM4_INCOMPLETE: return SL_PACKET_CUT;
    default: return SL_PACKET_NORMAL;
    }
}

/* Drops the fields of a packet that turned out to be unreadable. */
static void spoil(struct sl_etm4_reading *r, enum sl_etm4_kind kind)
{
    struct sl_etm4_packet *packet = r->packet;
    bool is_exception = packet->header == 0x06 && r->parser->synced;

    *packet = (struct sl_etm4_packet){.kind = (uint8_t)kind,
                                      .intended = is_exception ? SL_ETM4_EXCEPTION : packet->kind,
                                      .header = packet->header,
                                      .version = packet->version,
                                      .atoms = SL_NO_ATOMS};
    r->at = SL_MIN(r->at, r->size);
    r->pushes = false;
}

/* Any packet but atoms. */
static bool parse_fields(struct sl_etm4_parser *parser, const struct sl_etm4_config *config,
                         const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_etm4_packet *packet = (struct sl_etm4_packet *)out->fields;
    struct sl_etm4_reading r = {.parser = parser,
                                .config = config,
                                .bytes = bytes,
                                .size = size,
                                .at = 1,
                                .packet = packet};

    if (!packet->header)
        read_zeros(&r);
    else if (!parser->synced)
        read_unsynced(&r);
    else
        sl_etm4_read_payload(&r);

    if (SL_MAX(r.at, r.seen) > size) {
        if (!last)
            return false;
        spoil(&r, size == SL_MAX_PACKET ? SL_ETM4_BAD_SEQUENCE : SL_ETM4_INCOMPLETE);
    } else if (r.too_long) {
        spoil(&r, SL_ETM4_BAD_SEQUENCE);
    }
    out->size = (uint32_t)r.at;
    out->class = class_of(packet->kind);
    remember(parser, &r);
    track_sync(parser, out, bytes);
    return true;
}

bool sl_etm4_parse(struct sl_etm4_parser *parser, const struct sl_etm4_config *config,
                   const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_etm4_packet *packet = (struct sl_etm4_packet *)out->fields;
    uint8_t header = bytes[0];

    *packet = config->blank_packet;
    packet->kind = config->kinds[header];
    packet->header = header;
    if (header < SL_ETM4_FIRST_ATOM_HEADER || !parser->synced)
        return parse_fields(parser, config, bytes, size, last, out);

    packet->atoms = sl_etm4_atoms[header - SL_ETM4_FIRST_ATOM_HEADER];
    parser->zeros_swallowed = 0;
    out->size = 1;
    out->class = SL_PACKET_NORMAL;
    return true;
}

void sl_etm4_parser_reset(struct sl_etm4_parser *parser, bool synced)
{
    memset(parser, 0, sizeof *parser);
    parser->synced = synced;
    parser->provenance[0].width = 32;
}
