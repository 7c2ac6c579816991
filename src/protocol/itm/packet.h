/* ITM and DWT packets. */
#ifndef SL_PROTOCOL_ITM_PACKET_H
#define SL_PROTOCOL_ITM_PACKET_H

#include "protocol/protocol.h"

/* Each row: the kind, and the name and description that listings use. */
#define SL_ITM_PACKETS(X)                                                                          \
    X(NOT_SYNC, "ITM_NOTSYNC", "ITM data stream not synchronised")                                 \
    X(INCOMPLETE, "ITM_INCOMPLETE_EOT", "Incomplete packet flushed at end of trace")               \
    X(BAD_SEQUENCE, "ITM_BAD_SEQUENCE", "Invalid sequence in packet")                              \
    X(RESERVED, "ITM_RESERVED", "Reserved Packet Header")                                          \
    X(ASYNC, "ITM_ASYNC", "Alignment synchronisation packet")                                      \
    X(OVERFLOW, "ITM_OVERFLOW", "ITM overflow packet")                                             \
    X(STIMULUS, "ITM_SWIT", "Software Stimulus write packet")                                      \
    X(HARDWARE, "ITM_DWT", "DWT hardware stimulus write")                                          \
    X(LOCAL_TIME, "ITM_TS_LOCAL", "Local Timestamp")                                               \
    X(GLOBAL_LOW, "ITM_GTS_1", "Global Timestamp [25:0]")                                          \
    X(GLOBAL_HIGH, "ITM_GTS_2", "Global Timestamp [{63|42}:26]")                                   \
    X(EXTENSION, "ITM_EXTENSION", "Extension packet")

enum sl_itm_packet_kind {
#define X(id, name, description) SL_ITM_PACKET_##id,
    SL_ITM_PACKETS(X)
#undef X
};

enum { SL_ITM_LONGEST = 7 }; /* syncs aside */

struct SL_FIELDS sl_itm_packet {
    uint64_t value;   /* the bits sent, unshifted */
    uint8_t kind;     /* enum sl_itm_packet_kind */
    uint8_t intended; /* for INCOMPLETE and BAD_SEQUENCE, what it would have been */
    uint8_t id;       /* port within the page, discriminator, relation, or an extension's H bit */
    uint8_t size;     /* payload bytes: 0 for a short local timestamp or a page */
    bool clock_changed, high_changed; /* GLOBAL_LOW */
};

_Static_assert(sizeof(struct sl_itm_packet) <= sizeof((struct sl_parsed *)0)->fields, "fits");

static inline const struct sl_itm_packet *sl_itm_packet_of(const struct sl_parsed *parsed)
{
    return (const struct sl_itm_packet *)parsed->fields;
}

static inline bool sl_itm_sets_page(const struct sl_itm_packet *packet)
{
    return packet->kind == SL_ITM_PACKET_EXTENSION && !packet->id && !packet->size;
}

/* Reads the packet that starts at bytes[0], and returns its size, or 0 if it needs more bytes;
 * `intended` is set in any case. */
size_t sl_itm_read(const uint8_t *bytes, size_t size, struct sl_itm_packet *packet);

char *sl_itm_text(char *out, const struct sl_parsed *parsed);

/* The bytes as OpenCSD's lister shows them: without a GLOBAL_LOW's two flags. `out` has room for
 * SL_MAX_PACKET bytes. Returns their number. */
size_t sl_itm_listed_bytes(const struct sl_parsed *parsed, uint8_t *out);

#endif
