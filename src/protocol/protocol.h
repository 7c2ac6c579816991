/* What a protocol provides: its packets, their text, and their meaning. */
#ifndef SL_PROTOCOL_PROTOCOL_H
#define SL_PROTOCOL_PROTOCOL_H

#include "flow/flow.h"
#include "frame/bytes.h"

#include <sightline/source.h>

enum {
    SL_MAX_PACKET = 64,      /* a parser never needs more bytes than this to decide on a packet */
    SL_MAX_PACKET_TEXT = 320 /* slack for util/text.h included */
};

enum sl_packet_class {
    SL_PACKET_NORMAL,
    SL_PACKET_SYNC,
    SL_PACKET_UNSYNCED, /* bytes skipped in the search for a sync packet */
    SL_PACKET_RESERVED,
    SL_PACKET_MALFORMED,
    SL_PACKET_CUT /* by the end of the trace */
};

struct sl_parsed {
    uint64_t offset;
    const uint8_t *bytes;
    uint32_t size; /* bytes consumed; STM's is 0 for a packet that only takes a low nibble */
    enum sl_packet_class class;
    _Alignas(8) unsigned char fields[128]; /* the protocol's own packet struct, see SL_FIELDS */
};

/* Marks a struct that is kept in sl_parsed.fields. */
#define SL_FIELDS __attribute__((may_alias))

/* `state` is plain data, zeroed before `init`, with no pointers into itself or the graph: threads
 * copy it and compare it. After a sync point it should soon stop depending on earlier trace. */
struct sl_protocol_ops {
    size_t state_size;
    size_t unzeroed_size; /* at the end of the state, written before it is read, and seldom used */

    /* Sets flow->dialect too. Returns SL_OK, or SL_ERR_LIMIT for settings past our limits. */
    enum sl_status (*init)(void *state, const struct sl_source *source, struct sl_flow *flow);

    /* Back to looking for a sync packet, with nothing held. */
    void (*reset)(void *state, struct sl_flow *flow);

    /* Parses one packet from `size` > 0 bytes, filling size, class and fields. Returns false, with
     * the state untouched, if it needs more bytes; with `last` set there are none, and it must
     * yield a packet. The result must not depend on how many bytes it was shown. */
    bool (*parse)(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out);

    /* Acts on a packet. The first SL_ELEMENT_UNSYNCED after a start or reset is the caller's. */
    void (*apply)(void *state, struct sl_flow *flow, const struct sl_parsed *packet);

    /* Optional. Goes on with work that stopped because the flow paused. */
    void (*resume)(void *state, struct sl_flow *flow);

    /* Optional. Parses and applies the common packets from input->at on in one loop, with the same
     * effect as `parse` and `apply`, and stops at any other, at a packet that the input cuts short,
     * or when the flow wants draining. */
    void (*run)(void *state, struct sl_flow *flow, struct sl_input *input);

    /* Optional. The trace ends: releases what is held. True if an overflow is still unreported. */
    bool (*drain)(void *state, struct sl_flow *flow);

    /* Optional. Gives equivalent states equal bytes, and returns how many of them matter. */
    size_t (*settle)(void *state);

    /* Writes the packet's text, from its fields alone, and returns the end. It is printable ASCII
     * without quotes or backslashes, so that JSON can hold it as it is. */
    char *(*text)(char *out, const struct sl_parsed *packet);

    /* Optional. The index of the last sync packet that lies wholly in the bytes, or `size`. */
    size_t (*find_last_sync)(const uint8_t *bytes, size_t size);
};

/* NULL if the protocol is not one of enum sl_protocol. */
const struct sl_protocol_ops *sl_protocol_ops(enum sl_protocol protocol);

/* A `find_last_sync` for syncs made of at least `zeros` zero bytes and 0x80. */
size_t sl_find_last_async(const uint8_t *bytes, size_t size, size_t zeros);

/* Skips to just before `pattern`, counting the bytes as unsynced. Without a match it leaves the
 * last `keep` bytes, where one could still begin. */
void sl_skip_to_pattern(struct sl_flow *flow, struct sl_input *input, const uint8_t *pattern,
                        size_t size, size_t keep);

#endif
