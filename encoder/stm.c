/* An STM that sends one random message for each step of the flow. */
#include "encoder/protocol.h"

enum { M8 = 0x1, C8 = 0x3, M16 = 0xf1, C16 = 0xf3, FLAG = 0xfe, FLAG_TS = 0xe };
enum { VERSION = 0xf00, NULL_TS = 0xf01, TRIG = 0xf06, FREQ = 0xf08, FREQ_40 = 0xf0f0 };
enum { DELTA = 2, BINARY = 3, GRAY = 4 };

struct stm {
    struct enc_trace *trace;
    uint64_t seed, time;
    unsigned version, master, channel;
    bool half_full; /* the last byte has only its low nibble */
};

static void put_field(struct stm *stm, uint64_t value, unsigned nibbles)
{
    while (nibbles--) {
        unsigned nibble = value >> 4 * nibbles & 0xf;

        if (stm->half_full)
            stm->trace->bytes.items[stm->trace->bytes.count - 1] |= nibble << 4;
        else
            enc_put(stm->trace, nibble);
        stm->half_full = !stm->half_full;
    }
}

static unsigned nibbles_of(uint64_t value)
{
    return value ? (67 - (unsigned)__builtin_clzll(value)) / 4 : 0;
}

static void put_packet(struct stm *stm, unsigned opcode, uint64_t value, unsigned nibbles)
{
    put_field(stm, opcode, nibbles_of(opcode));
    put_field(stm, value, nibbles);
}

static void put_timestamp(struct stm *stm)
{
    bool leaps = enc_has(stm->trace, ENC_CORNERS) && enc_one_in(&stm->seed, 64);
    uint64_t mask = sl_low_mask(enc_below(&stm->seed, leaps ? 62 : 20));
    uint64_t before = stm->time, sent = stm->time += enc_random(&stm->seed) & mask;

    if (stm->version == GRAY) {
        sent ^= sent >> 1;
        before ^= before >> 1;
    } else if (stm->version == DELTA) {
        sent -= before;
        before = 0;
    }

    unsigned nibbles = nibbles_of(sent ^ before);
    nibbles += nibbles > 12 && nibbles % 2;
    put_field(stm, nibbles > 12 ? 6 + nibbles / 2 : nibbles, 1);
    put_field(stm, sent, nibbles);
}

/* `item` gives the kind, size and flags. */
static void put_item(struct stm *stm, unsigned opcode, struct sl_stm item)
{
    item.value = enc_random(&stm->seed) & sl_low_mask(item.bits);
    put_packet(stm, opcode, item.value, item.bits / 4);
    if (item.has_timestamp) {
        put_timestamp(stm);
        item.timestamp = stm->time;
    }
    item.master = (uint16_t)stm->master;
    item.channel = (uint16_t)stm->channel;
    item.has_master = true;
    enc_expect(stm->trace, (struct sl_element){.kind = SL_ELEMENT_STM, .stm = item});
}

static void put_sync(struct stm *stm)
{
    put_field(stm, UINT64_MAX, 16);
    put_field(stm, 0xfffff0, 6);
    put_packet(stm, VERSION, stm->version, 1);
    stm->master = 0x40;
    stm->channel = 0;
    put_packet(stm, M8, stm->master, 2);
}

static void select_channel(struct stm *stm)
{
    uint64_t *seed = &stm->seed;

    if (enc_one_in(seed, 16)) {
        bool is_wide = enc_has(stm->trace, ENC_CORNERS) && enc_one_in(seed, 2);
        unsigned sent = enc_below(seed, is_wide ? 0x10000 : 0x100);

        put_packet(stm, is_wide ? M16 : M8, sent, is_wide ? 4 : 2);
        stm->master = (unsigned)sl_replace_low(stm->master, sent, is_wide ? 16 : 8);
        stm->channel = 0;
    }
    if (enc_one_in(seed, 4)) {
        unsigned channel = enc_below(seed, enc_one_in(seed, 8) ? 0x10000 : 8);
        bool is_near = channel >> 8 == stm->channel >> 8;

        put_packet(stm, is_near ? C8 : C16, channel, is_near ? 2 : 4);
        stm->channel = channel;
    }
}

static void put_data(struct stm *stm, bool timed)
{
    /* By size, then plain, marked, timed, and both. */
    static const uint8_t opcodes[5][4] = {{0xc, 0xfd, 0xfc, 0xd},
                                          {0x4, 0xf8, 0xf4, 0x8},
                                          {0x5, 0xf9, 0xf5, 0x9},
                                          {0x6, 0xfa, 0xf6, 0xa},
                                          {0x7, 0xfb, 0xf7, 0xb}};
    unsigned size = enc_one_in(&stm->seed, 2) ? 3 : enc_below(&stm->seed, 5);
    bool marked = enc_one_in(&stm->seed, 4);

    put_item(stm, opcodes[size][2 * timed + marked],
             (struct sl_stm){
                 .kind = SL_STM_DATA, .bits = 4 << size, .marked = marked, .has_timestamp = timed});
}

static void put_event(struct stm *stm, bool timed)
{
    bool corners = enc_has(stm->trace, ENC_CORNERS);
    struct sl_stm item = {.kind = SL_STM_FREQUENCY, .bits = 32, .has_timestamp = timed};
    unsigned opcode = FREQ;

    if (enc_one_in(&stm->seed, 2)) {
        item = (struct sl_stm){.kind = SL_STM_TRIGGER, .bits = 8, .has_timestamp = timed};
        opcode = TRIG;
    } else if (timed && !corners) {
        item = (struct sl_stm){.kind = SL_STM_TIME, .has_timestamp = true};
        opcode = NULL_TS - 1;
    } else if (corners && enc_one_in(&stm->seed, 2)) {
        item.bits = 40;
        opcode = FREQ_40;
    }
    put_item(stm, opcode + timed, item);
}

static void put_message(struct stm *stm)
{
    bool timed = enc_has(stm->trace, ENC_TIMESTAMPS) && enc_one_in(&stm->seed, 3);

    select_channel(stm);
    if (enc_has(stm->trace, ENC_EVENTS) && enc_one_in(&stm->seed, 16))
        put_event(stm, timed);
    else if (enc_one_in(&stm->seed, 8))
        put_item(stm, timed ? FLAG_TS : FLAG,
                 (struct sl_stm){.kind = SL_STM_FLAG, .marked = true, .has_timestamp = timed});
    else
        put_data(stm, timed);
}

static void encode(struct enc_trace *trace, struct enc_flow *flow)
{
    struct stm stm = {.trace = trace, .seed = trace->options.seed};
    struct enc_step step = {0};
    size_t last_sync = 0;

    stm.version = GRAY - enc_below(&stm.seed, enc_has(trace, ENC_CORNERS) ? 3 : 2);
    while (enc_next_step(trace, flow, &step)) {
        if (!trace->bytes.count || enc_sync_is_due(trace, last_sync)) {
            last_sync = trace->bytes.count;
            put_sync(&stm);
        }
        put_message(&stm);
    }
}

const struct enc_protocol enc_stm = {
    .features = ENC_TIMESTAMPS | ENC_EVENTS | ENC_CORNERS,
    .kinds = 1U << SL_ELEMENT_STM,
    .encode = encode,
};
