/* STM packets: MIPI's System Trace Protocol, version 2. A packet can start and end in the middle of
 * a byte; such a byte is consumed by the packet that takes its high nibble. */
#ifndef SL_PROTOCOL_STM_PACKET_H
#define SL_PROTOCOL_STM_PACKET_H

#include "protocol/protocol.h"

/* Each row: the kind, its payload nibbles, and the name and description that listings use.
 * OpenCSD lacks the kinds from M16 on. */
#define SL_STM_PACKETS(X)                                                                          \
    X(RESERVED, 0, "RESERVED", "Reserved Packet Header")                                           \
    X(NOT_SYNC, 0, "NOTSYNC", "STM not synchronised")                                              \
    X(INCOMPLETE, 0, "INCOMPLETE_EOT", "Incomplete packet flushed at end of trace")                \
    X(BAD_SEQUENCE, 0, "BAD_SEQUENCE", "Invalid sequence in packet")                               \
    X(ASYNC, 0, "ASYNC", "Alignment synchronisation packet")                                       \
    X(VERSION, 1, "VERSION", "Version packet")                                                     \
    X(FREQ, 8, "FREQ", "Frequency packet")                                                         \
    X(NULL, 0, "NULL", "Null packet")                                                              \
    X(TRIG, 2, "TRIG", "Trigger packet")                                                           \
    X(GERR, 2, "GERR", "Global Error")                                                             \
    X(MERR, 2, "MERR", "Master Error")                                                             \
    X(M8, 2, "M8", "Set current master")                                                           \
    X(C8, 2, "C8", "Set current channel")                                                          \
    X(C16, 4, "C16", "Set current channel")                                                        \
    X(FLAG, 0, "FLAG", "Flag packet")                                                              \
    X(D4, 1, "D4", "4 bit data")                                                                   \
    X(D8, 2, "D8", "8 bit data")                                                                   \
    X(D16, 4, "D16", "16 bit data")                                                                \
    X(D32, 8, "D32", "32 bit data")                                                                \
    X(D64, 16, "D64", "64 bit data")                                                               \
    X(M16, 4, "M16", "Set current master")                                                         \
    X(FREQ_40, 10, "FREQ_40", "Frequency packet")                                                  \
    X(CERR, 2, "CERR", "Channel Error")

enum sl_stm_packet_kind {
#define X(id, nibbles, name, description) SL_STM_PACKET_##id,
    SL_STM_PACKETS(X)
#undef X
};

enum {
#define X(id, nibbles, name, description) SL_STM_NIBBLES_##id = (nibbles),
    SL_STM_PACKETS(X)
#undef X
};

enum sl_stm_time_code {
    SL_STM_TIME_UNKNOWN, /* no VERSION yet */
    SL_STM_TIME_BINARY,
    SL_STM_TIME_GRAY,
    SL_STM_TIME_DELTA,
    SL_STM_TIME_V1
};

enum sl_stm_fault {
    SL_STM_BAD_ASYNC,
    SL_STM_BAD_VERSION,
    SL_STM_BAD_TIME_SIZE,
    SL_STM_NO_TIME_CODE
};

/* What carries from packet to packet. */
struct sl_stm_state {
    uint64_t timestamp; /* binary */
    uint16_t master, channel;
    uint8_t time_code; /* enum sl_stm_time_code */
    uint8_t ones;      /* 0xf nibbles just before the next one, up to an ASYNC's 21 */
    bool low_first;    /* fields start with their least significant nibble */
    bool master_known, master_sent;
    bool synced;
    bool at_high_nibble;
};

struct SL_FIELDS sl_stm_packet {
    struct sl_stm_state state; /* after this packet */
    uint64_t value;
    uint8_t kind;     /* enum sl_stm_packet_kind */
    uint8_t intended; /* for INCOMPLETE and BAD_SEQUENCE; RESERVED if the opcode was cut */
    uint8_t fault;    /* for BAD_SEQUENCE: enum sl_stm_fault */
    uint8_t nibbles;  /* of payload */
    uint8_t timestamp_bits;
    uint8_t last_byte; /* its last; shared with the next packet if state.at_high_nibble */
    bool has_timestamp, marked;
    bool starts_high;
    bool ends_search; /* an ASYNC that was looked for */
};

_Static_assert(sizeof(struct sl_stm_packet) <= sizeof((struct sl_parsed *)0)->fields, "fits");

static inline const struct sl_stm_packet *sl_stm_packet_of(const struct sl_parsed *parsed)
{
    return (const struct sl_stm_packet *)parsed->fields;
}

/* The state, and what sl_stm_run makes of a packet's first two nibbles. */
struct sl_stm_counter {
    struct sl_stm_state state;
    uint8_t shapes[256];
};

void sl_stm_list_shapes(struct sl_stm_counter *counter);

/* As sl_protocol_ops has them. The parser needs only the struct sl_stm_state. */
bool sl_stm_parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out);
void sl_stm_run(void *state, struct sl_flow *flow, struct sl_input *input);
char *sl_stm_text(char *out, const struct sl_parsed *parsed);

/* Copies every byte that holds some of the packet, and returns their number. */
static inline size_t sl_stm_touched_bytes(const struct sl_parsed *parsed, uint8_t *out)
{
    memcpy(out, parsed->bytes, SL_PADDING); /* no packet is longer, and the bytes are padded */
    out[parsed->size] = sl_stm_packet_of(parsed)->last_byte;
    return parsed->size + sl_stm_packet_of(parsed)->state.at_high_nibble;
}

/* What OpenCSD adds to the index of a packet's first byte, for its line and its elements. */
static inline unsigned sl_stm_index_bias(const struct sl_parsed *parsed)
{
    return sl_stm_packet_of(parsed)->starts_high && !sl_stm_packet_of(parsed)->ends_search;
}

/* The bytes as OpenCSD's lister shows them. `out` has room for SL_MAX_PACKET bytes. Returns their
 * number. */
size_t sl_stm_listed_bytes(const struct sl_parsed *parsed, uint8_t *out);

#endif
