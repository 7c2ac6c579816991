/* Packet boundaries: finding A-sync, and finding it again after damage. */
#include "protocol/aarch32/parser.h"

enum {
    ASYNC_END = 0x80,
    UNSYNCED_LINE = 16, /* skipped bytes are reported about this many at a time */
    LONGEST_ZEROS = 32  /* of a longer run, the start is skipped as filler */
};

struct span {
    const uint8_t *bytes;
    size_t size;
    bool last;
};

void sl_aarch32_parser_init(struct sl_aarch32_parser *parser, const struct sl_source *source,
                            sl_aarch32_atoms_of *atoms_of)
{
    parser->config = sl_aarch32_config_of(source);
    for (unsigned i = 0; i < SL_COUNT_OF(parser->atom_headers); i++)
        parser->atom_headers[i] = atoms_of(&parser->config, (uint8_t)(0x80 | i << 1));
}

void sl_aarch32_parser_reset(struct sl_aarch32_parser *parser, bool assume_sync)
{
    parser->history = (struct sl_aarch32_history){
        .isa = parser->config.is_ptm ? SL_ISA_T32 : SL_ISA_A32,
        .alignment = assume_sync ? SL_ALIGNMENT_KNOWN : SL_ALIGNMENT_UNKNOWN};
}

size_t sl_aarch32_find_last_sync(const uint8_t *bytes, size_t size)
{
    return sl_find_last_async(bytes, size, SL_ASYNC_ZEROS);
}

void sl_aarch32_skip_unsynced(struct sl_flow *flow, struct sl_input *input)
{
    static const uint8_t zeros[SL_ASYNC_ZEROS];

    sl_skip_to_pattern(flow, input, zeros, sizeof zeros, sizeof zeros);
}

static size_t count_zeros(struct span span, size_t from, size_t most)
{
    size_t count = 0;
    while (count < most && from + count < span.size && !span.bytes[from + count])
        count++;
    return count;
}

/* Each of the next three returns the packet's size, or 0 if it needs more bytes. */

static size_t skip(struct sl_aarch32_packet *packet, size_t size)
{
    *packet = (struct sl_aarch32_packet){.kind = SL_AARCH32_NOT_SYNC};
    return size;
}

static size_t hunt(struct span span, bool is_ptm, struct sl_aarch32_packet *packet)
{
    size_t at = 0;

    while (at < UNSYNCED_LINE) {
        size_t zeros = count_zeros(span, at, LONGEST_ZEROS);
        if (zeros == LONGEST_ZEROS)
            return skip(packet, at ? at : UNSYNCED_LINE);
        if (at + zeros == span.size)
            return span.last ? skip(packet, span.size) : 0;
        if (zeros >= SL_ASYNC_ZEROS && span.bytes[at + zeros] == ASYNC_END) {
            /* ETMv3 listings count surplus zeros among the skipped bytes. */
            size_t start = is_ptm ? at : at + zeros - SL_ASYNC_ZEROS;
            if (start)
                return skip(packet, start);
            packet->kind = SL_AARCH32_ASYNC;
            return zeros + 1;
        }
        at += zeros + 1;
    }
    return skip(packet, at);
}

static size_t read_async(struct span span, bool is_ptm, struct sl_aarch32_packet *packet)
{
    size_t zeros = count_zeros(span, 0, LONGEST_ZEROS);

    if (zeros == LONGEST_ZEROS)
        return skip(packet, UNSYNCED_LINE);
    packet->kind = SL_AARCH32_ASYNC;
    if (zeros == span.size) {
        sl_aarch32_reject(packet, SL_AARCH32_INCOMPLETE);
        return span.last ? zeros : 0;
    }

    bool ends = span.bytes[zeros] == ASYNC_END;
    if (!ends || zeros < SL_ASYNC_ZEROS) {
        sl_aarch32_reject(packet, SL_AARCH32_BAD_SEQUENCE);
        packet->realigns = ends; /* a misread packet has probably taken the first zeros */
    }
    return ends || is_ptm ? zeros + 1 : zeros;
}

/* Where an A-sync starts inside the first `size` bytes, else `size`; 0 if it needs more bytes. */
static size_t find_swallowed_async(struct span span, size_t size)
{
    for (size_t at = 1; at < size; at++) {
        size_t zeros = count_zeros(span, at, SL_ASYNC_ZEROS);
        if (at + zeros == span.size) {
            if (!span.last)
                return 0;
        } else if (zeros == SL_ASYNC_ZEROS && span.bytes[at + zeros] == ASYNC_END) {
            return at;
        }
    }
    return size;
}

static size_t read_packet(struct sl_aarch32_parser *parser, sl_aarch32_read_packet *read,
                          struct span span, struct sl_aarch32_packet *packet)
{
    bool counts_follow = parser->config.is_ptm && parser->config.cycle_accurate;

    if ((packet->header & 0x81) == 0x80 && !counts_follow) {
        sl_aarch32_take_atoms(parser, packet);
        return 1;
    }

    struct sl_aarch32_reader reader = {span.bytes + 1, &parser->config, packet, parser->history};
    read(&reader);
    size_t size = (size_t)(reader.at - span.bytes);
    if (SL_UNLIKELY(size > span.size && !span.last))
        return 0;
    if (SL_UNLIKELY(parser->history.alignment == SL_ALIGNMENT_DOUBTFUL)) {
        size_t shown = SL_MIN(size, span.size);
        size_t async = find_swallowed_async(span, shown);
        if (async < shown)
            return skip(packet, async);
    }
    if (SL_UNLIKELY(size > span.size)) {
        *packet = (struct sl_aarch32_packet){.kind = SL_AARCH32_INCOMPLETE};
        return span.size;
    }
    parser->history = reader.history;
    return size;
}

static enum sl_packet_class class_of(enum sl_aarch32_kind kind)
{
    switch (kind) {
    case SL_AARCH32_RESERVED:
    case SL_AARCH32_BAD_MODE: return SL_PACKET_RESERVED;
    case SL_AARCH32_BAD_SEQUENCE: return SL_PACKET_MALFORMED;
    case SL_AARCH32_INCOMPLETE: return SL_PACKET_CUT;
    case SL_AARCH32_NOT_SYNC: return SL_PACKET_UNSYNCED;
    case SL_AARCH32_ASYNC: return SL_PACKET_SYNC;
    default: return SL_PACKET_NORMAL;
    }
}

bool sl_aarch32_parse(struct sl_aarch32_parser *parser, sl_aarch32_read_packet *read,
                      const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_aarch32_packet *packet = (struct sl_aarch32_packet *)out->fields;
    struct span span = {bytes, size, last};
    uint8_t *alignment = &parser->history.alignment;

    memset(packet, 0, sizeof *packet);
    packet->header = bytes[0];
    packet->m_profile = parser->config.m_profile;
    if (*alignment == SL_ALIGNMENT_UNKNOWN)
        out->size = (uint32_t)hunt(span, parser->config.is_ptm, packet);
    else if (bytes[0] == 0)
        out->size = (uint32_t)read_async(span, parser->config.is_ptm, packet);
    else
        out->size = (uint32_t)read_packet(parser, read, span, packet);
    if (!out->size)
        return false;

    out->class = class_of(packet->kind);
    if (out->class == SL_PACKET_SYNC || packet->realigns)
        *alignment = SL_ALIGNMENT_KNOWN;
    else if (out->class == SL_PACKET_RESERVED || out->class == SL_PACKET_MALFORMED)
        *alignment = SL_ALIGNMENT_DOUBTFUL;
    return true;
}
