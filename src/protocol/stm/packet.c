/* Positions count nibbles, the low one of each byte first. Whether a packet starts on a high
 * nibble, and whether its opcode is escaped, are as good as random, so neither is a branch. */
#include "protocol/stm/packet.h"

enum { ASYNC_ONES = 21, MOST_ONES = 64, MOST_SKIPPED = 32, LONGEST = 36, BAD_TIME_SIZE = 15 };
enum { TIMED = 1, MARKED = 2 };

struct opcode {
    _Alignas(4) uint8_t kind;
    uint8_t nibbles, flags;
};

#define OP(kind, flags)                                                                            \
    {                                                                                              \
        SL_STM_PACKET_##kind, SL_STM_NIBBLES_##kind, flags                                         \
    }

/* Row n is for the opcodes of n + 1 nibbles: x, Fx, F0x and F0Fx. */
/* clang-format off */
static const struct opcode opcodes[4][16] = {
    {OP(NULL, 0), OP(M8, 0), OP(MERR, 0), OP(C8, 0),
     OP(D8, 0), OP(D16, 0), OP(D32, 0), OP(D64, 0),
     OP(D8, MARKED | TIMED), OP(D16, MARKED | TIMED), OP(D32, MARKED | TIMED),
     OP(D64, MARKED | TIMED), OP(D4, 0), OP(D4, MARKED | TIMED), OP(FLAG, TIMED)},
    {[1] = OP(M16, 0), OP(GERR, 0), OP(C16, 0),
     OP(D8, TIMED), OP(D16, TIMED), OP(D32, TIMED), OP(D64, TIMED),
     OP(D8, MARKED), OP(D16, MARKED), OP(D32, MARKED), OP(D64, MARKED),
     OP(D4, TIMED), OP(D4, MARKED), OP(FLAG, 0), OP(ASYNC, 0)},
    {OP(VERSION, 0), OP(NULL, TIMED), [6] = OP(TRIG, 0), OP(TRIG, TIMED),
     OP(FREQ, 0), OP(FREQ, TIMED)},
    {OP(FREQ_40, 0), OP(FREQ_40, TIMED), [3] = OP(CERR, 0)},
};
/* clang-format on */

static const uint8_t time_nibbles[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16};

/* Reads may run past `end`, into the padding; `at` then shows that the packet is cut. */
struct reader {
    const uint8_t *bytes;
    size_t at, end;
};

SL_INLINE unsigned nibble_at(const uint8_t *bytes, size_t at)
{
    return bytes[at / 2] >> at % 2 * 4 & 0xf;
}

SL_INLINE unsigned take_nibble(struct reader *reader)
{
    return nibble_at(reader->bytes, reader->at++);
}

SL_INLINE uint64_t take_field(struct reader *reader, unsigned nibbles, bool low_first)
{
    const uint64_t lows = UINT64_C(0x0f0f0f0f0f0f0f0f);
    const uint8_t *from = reader->bytes + reader->at / 2;
    unsigned shift = reader->at % 2 * 4, half_spare = 32 - 2 * nibbles; /* 64 is no valid shift */
    uint64_t field = sl_load64(from) >> shift | (uint64_t)from[8] << 1 << (63 - shift);

    reader->at += nibbles;
    if (SL_UNLIKELY(low_first))
        return field & sl_low_mask(4 * nibbles);
    return __builtin_bswap64((field & lows) << 4 | (field >> 4 & lows)) >> half_spare >> half_spare;
}

SL_INLINE struct opcode take_opcode(struct reader *reader)
{
    unsigned next = sl_load32(reader->bytes + reader->at / 2) >> reader->at % 2 * 4;
    unsigned row = ((next & 0xf) == 0xf) + ((next & 0xff) == 0x0f) + ((next & 0xfff) == 0xf0f);

    reader->at += row + 1;
    return opcodes[row][next >> 4 * row & 0xf];
}

/* The run of 0xf that ends at `end`, given the one that ended at `start`. */
SL_INLINE uint8_t ones_before(const uint8_t *bytes, size_t start, size_t end, unsigned earlier)
{
    size_t at = end;

    while (at > start && nibble_at(bytes, at - 1) == 0xf)
        at--;
    return (uint8_t)SL_MIN(end - at + (at == start ? earlier : 0), ASYNC_ONES);
}

SL_INLINE void fail(struct sl_stm_packet *packet, enum sl_stm_fault fault)
{
    packet->kind = SL_STM_PACKET_BAD_SEQUENCE;
    packet->fault = fault;
}

/* An endless run of 0xf is given out in pieces, as NOT_SYNC. */
static void take_async(struct reader *reader, size_t start, struct sl_stm_packet *packet)
{
    while (reader->at < reader->end && reader->at < MOST_ONES &&
           nibble_at(reader->bytes, reader->at) == 0xf)
        reader->at++;
    if (reader->at == MOST_ONES) {
        packet->kind = SL_STM_PACKET_NOT_SYNC;
        reader->at = MOST_SKIPPED;
        return;
    }

    size_t ones = packet->state.ones + reader->at - start;
    if (take_nibble(reader) != 0 || ones < ASYNC_ONES)
        fail(packet, SL_STM_BAD_ASYNC);
}

/* Takes an ASYNC if one starts here, and otherwise some of the nibbles before the next. */
static void search(struct reader *reader, struct sl_stm_packet *packet)
{
    size_t start = reader->at, run = start; /* where the latest run of 0xf began */

    packet->kind = packet->intended = SL_STM_PACKET_NOT_SYNC;
    while (reader->at < reader->end && reader->at < MOST_ONES) {
        size_t ones = reader->at - run + (run == start ? packet->state.ones : 0);
        unsigned nibble = take_nibble(reader);

        if (nibble == 0 && ones >= ASYNC_ONES) {
            packet->ends_search = run == start;
            if (packet->ends_search)
                packet->kind = SL_STM_PACKET_ASYNC;
            else
                reader->at = run;
            return;
        }
        if (nibble != 0xf)
            run = reader->at;
        if (run > MOST_SKIPPED)
            break;
    }
    reader->at = run > MOST_SKIPPED || reader->at == MOST_ONES ? MOST_SKIPPED : reader->end + 1;
}

static void take_version(struct reader *reader, struct sl_stm_packet *packet)
{
    static const uint8_t codes[8] = {SL_STM_TIME_V1, SL_STM_TIME_V1, SL_STM_TIME_DELTA,
                                     SL_STM_TIME_BINARY, SL_STM_TIME_GRAY};
    struct sl_stm_state *state = &packet->state;
    bool low_first = packet->value & 8 && take_field(reader, 2, false) & 0x80;

    if (codes[packet->value & 7] == SL_STM_TIME_UNKNOWN) {
        fail(packet, SL_STM_BAD_VERSION);
        return;
    }
    state->time_code = codes[packet->value & 7];
    state->low_first = low_first;
    state->master = state->channel = 0;
    state->master_known = true;
}

SL_INLINE void take_timestamp(struct reader *reader, struct sl_stm_packet *packet)
{
    struct sl_stm_state *state = &packet->state;
    unsigned size = state->time_code == SL_STM_TIME_V1 ? 2 : take_nibble(reader);
    unsigned bits = 4U * time_nibbles[size];
    uint64_t sent = take_field(reader, bits / 4, state->low_first), time = state->timestamp;

    if (size == BAD_TIME_SIZE || state->time_code == SL_STM_TIME_UNKNOWN) {
        fail(packet, size == BAD_TIME_SIZE ? SL_STM_BAD_TIME_SIZE : SL_STM_NO_TIME_CODE);
        return;
    }
    packet->has_timestamp = true;
    packet->timestamp_bits = (uint8_t)bits;
    if (state->time_code == SL_STM_TIME_GRAY)
        state->timestamp = sl_from_gray(sl_replace_low(time ^ time >> 1, sent, bits));
    else if (state->time_code == SL_STM_TIME_DELTA)
        state->timestamp = time + sent;
    else
        state->timestamp = sl_replace_low(time, sent, bits);
}

static void select_channel(struct sl_stm_packet *packet)
{
    struct sl_stm_state *state = &packet->state;

    switch (packet->kind) {
    case SL_STM_PACKET_M8:
    case SL_STM_PACKET_M16:
        state->master = (uint16_t)sl_replace_low(state->master, packet->value, 4 * packet->nibbles);
        state->master_known = state->master_sent = true;
        state->channel = 0;
        break;
    case SL_STM_PACKET_C8:
    case SL_STM_PACKET_C16:
        state->channel =
            (uint16_t)sl_replace_low(state->channel, packet->value, 4 * packet->nibbles);
        break;
    case SL_STM_PACKET_GERR:
        state->master = state->channel = 0;
        state->master_known = state->master_sent = false;
        break;
    case SL_STM_PACKET_MERR: state->channel = 0; break;
    default: break;
    }
}

SL_INLINE bool is_message(enum sl_stm_packet_kind kind)
{
    return kind >= SL_STM_PACKET_FLAG && kind <= SL_STM_PACKET_D64;
}

SL_INLINE void take_payload(struct reader *reader, struct opcode opcode,
                            struct sl_stm_packet *packet)
{
    packet->kind = packet->intended = opcode.kind;
    packet->marked = opcode.flags & MARKED;
    packet->nibbles = opcode.nibbles;
    packet->value = take_field(reader, opcode.nibbles, packet->state.low_first);
}

static void take_packet(struct reader *reader, struct sl_stm_packet *packet)
{
    size_t start = reader->at;
    struct opcode opcode = take_opcode(reader);

    if (reader->at > reader->end)
        return;
    take_payload(reader, opcode, packet);
    if (opcode.flags & TIMED)
        take_timestamp(reader, packet);
    else if (opcode.kind == SL_STM_PACKET_ASYNC)
        take_async(reader, start, packet);
    else if (opcode.kind == SL_STM_PACKET_VERSION)
        take_version(reader, packet);
    else
        select_channel(packet);
}

static enum sl_packet_class class_of(enum sl_stm_packet_kind kind)
{
    switch (kind) {
    case SL_STM_PACKET_NOT_SYNC: return SL_PACKET_UNSYNCED;
    case SL_STM_PACKET_INCOMPLETE: return SL_PACKET_CUT;
    case SL_STM_PACKET_BAD_SEQUENCE: return SL_PACKET_MALFORMED;
    case SL_STM_PACKET_RESERVED: return SL_PACKET_RESERVED;
    case SL_STM_PACKET_ASYNC: return SL_PACKET_SYNC;
    default: return SL_PACKET_NORMAL;
    }
}

SL_INLINE void begin(const struct sl_stm_state *stm, struct sl_stm_packet *packet)
{
    *packet = (struct sl_stm_packet){.state = *stm, .starts_high = stm->at_high_nibble};
}

/* Closes the packet at `end`, and hands its state on. */
SL_INLINE void finish(struct sl_stm_state *stm, const uint8_t *bytes, size_t end,
                      struct sl_parsed *out)
{
    struct sl_stm_packet *packet = (struct sl_stm_packet *)out->fields;
    uint8_t ones = ones_before(bytes, stm->at_high_nibble, end, stm->ones);

    packet->last_byte = bytes[(end - 1) / 2];
    packet->state.ones = stm->ones = ones;
    packet->state.at_high_nibble = stm->at_high_nibble = end % 2;
    out->size = (uint32_t)(end / 2);
}

static SL_NOINLINE bool parse_any(struct sl_stm_state *stm, struct reader reader, bool last,
                                  struct sl_parsed *out)
{
    struct sl_stm_packet *packet = (struct sl_stm_packet *)out->fields;

    begin(stm, packet);
    if (stm->synced)
        take_packet(&reader, packet);
    else
        search(&reader, packet);
    if (reader.at > reader.end) {
        if (!last)
            return false;
        reader.at = reader.end;
        *packet = (struct sl_stm_packet){.state = *stm,
                                         .kind = stm->synced ? SL_STM_PACKET_INCOMPLETE
                                                             : SL_STM_PACKET_NOT_SYNC,
                                         .intended = packet->intended,
                                         .marked = packet->marked,
                                         .starts_high = packet->starts_high};
    }
    out->class = class_of(packet->kind);
    packet->state.synced = out->class == SL_PACKET_NORMAL || out->class == SL_PACKET_SYNC;
    packet->state.master_known &= packet->state.synced;
    *stm = packet->state;
    finish(stm, reader.bytes, reader.at, out);
    return true;
}

/* Whole, sound messages change little of the state, and take a short way. */
bool sl_stm_parse(void *state, const uint8_t *bytes, size_t size, bool last, struct sl_parsed *out)
{
    struct sl_stm_state *stm = state;
    struct sl_stm_packet *packet = (struct sl_stm_packet *)out->fields;
    struct reader start = {bytes, stm->at_high_nibble, 2 * SL_MIN(size, SL_MAX_PACKET)};
    struct reader reader = start;
    struct opcode opcode = take_opcode(&reader);

    if (!stm->synced || !is_message(opcode.kind))
        return parse_any(stm, start, last, out);
    begin(stm, packet);
    take_payload(&reader, opcode, packet);
    if (opcode.flags & TIMED)
        take_timestamp(&reader, packet);
    if (reader.at > reader.end && !last)
        return false;
    if (reader.at > reader.end || packet->kind == SL_STM_PACKET_BAD_SEQUENCE)
        return parse_any(stm, start, last, out);
    out->class = SL_PACKET_NORMAL;
    stm->timestamp = packet->state.timestamp;
    finish(stm, bytes, reader.at, out);
    return true;
}

/* A shape is the bits of a packet's opcode and payload, and two flags in the two bits left over. */
enum {
    SHAPE_TIMED = 1,
    SHAPE_MESSAGE = 2,
    SHAPE_BITS = 0xfc,
    WINDOW_BITS = 56,
    PLAIN_TIME_SIZE = 12
};

void sl_stm_list_shapes(struct sl_stm_counter *counter)
{
    for (unsigned first_two = 0; first_two < SL_COUNT_OF(counter->shapes); first_two++) {
        unsigned escaped = (first_two & 0xf) == 0xf;
        struct opcode opcode = opcodes[escaped][first_two >> 4 * escaped & 0xf];
        bool is_silent = opcode.kind == SL_STM_PACKET_NULL || opcode.kind == SL_STM_PACKET_M16 ||
                         (opcode.kind >= SL_STM_PACKET_M8 && opcode.kind <= SL_STM_PACKET_C16);

        if (is_silent || is_message(opcode.kind))
            counter->shapes[first_two] = (uint8_t)(4 * (1 + escaped + opcode.nibbles) |
                                                   (opcode.flags & TIMED ? SHAPE_TIMED : 0) |
                                                   (is_silent ? 0 : SHAPE_MESSAGE));
    }
}

/* If nobody wants the elements, their number needs only the packets' sizes. */
void sl_stm_run(void *state, struct sl_flow *flow, struct sl_input *input)
{
    struct sl_stm_counter *counter = state;
    struct sl_stm_state *stm = &counter->state;
    const uint8_t *bytes = input->data;
    size_t start = 2 * input->at + stm->at_high_nibble;
    uint64_t bit = 4 * (uint64_t)start, end = 8 * (uint64_t)input->size, count = 0;

    if (!stm->synced || stm->time_code == SL_STM_TIME_UNKNOWN || stm->time_code == SL_STM_TIME_V1 ||
        flow->options.kinds & SL_KIND_BIT(SL_ELEMENT_STM))
        return;
    while (bit + 4 * LONGEST <= end) {
        uint64_t window = sl_load64(bytes + bit / 8) >> bit % 8;
        unsigned shape = counter->shapes[(uint8_t)window], bits = shape & SHAPE_BITS;
        unsigned timed = -(shape & SHAPE_TIMED);
        unsigned time_size = (unsigned)(window >> bits % 64) & 0xf & timed;

        if (SL_UNLIKELY(!shape || time_size > PLAIN_TIME_SIZE || (bits & timed) > WINDOW_BITS))
            break;
        bit += bits + (4 & timed) + 4 * time_size;
        count += (shape & SHAPE_MESSAGE) != 0;
    }
    flow->totals.elements[SL_ELEMENT_STM] += count;
    stm->ones = ones_before(bytes, start, (size_t)(bit / 4), stm->ones);
    stm->at_high_nibble = bit % 8 != 0;
    input->at = (size_t)(bit / 8);
}
