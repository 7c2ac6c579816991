/* An ITM and DWT that watch the flow: PC samples and exceptions follow it, the rest is random. */
#include "encoder/protocol.h"

enum { OVERFLOW = 0x70, GLOBAL_LOW = 0x94, GLOBAL_HIGH = 0xb4, LOW_BITS = 26 };
enum { DWT_COUNTERS, DWT_EXCEPTION, DWT_PC_SAMPLE, DWT_WATCH_PC = 8, DWT_WATCH_VALUE = 16 };

struct itm {
    struct enc_trace *trace;
    uint64_t seed;
    uint64_t local_time, global_time;
    unsigned page;
    bool overflowed, sent_global;
};

static void expect(struct itm *itm, struct sl_itm item)
{
    item.after_overflow = itm->overflowed;
    itm->overflowed = false;
    enc_expect(itm->trace, (struct sl_element){.kind = SL_ELEMENT_ITM, .itm = item});
}

static void put_source(struct itm *itm, enum sl_itm_kind kind, unsigned port, uint64_t value,
                       unsigned size)
{
    value &= sl_low_mask(8 * size);
    enc_put(itm->trace, port % 32 << 3 | (kind == SL_ITM_HARDWARE) << 2 | SL_MIN(size, 3));
    enc_put_le(itm->trace, value, size);
    expect(itm, (struct sl_itm){.kind = kind, .port = port, .value = value, .size = size});
}

static void put_random_value(struct itm *itm, enum sl_itm_kind kind, unsigned port)
{
    unsigned size = 1U << enc_below(&itm->seed, 3);

    put_source(itm, kind, port, enc_random(&itm->seed), size);
}

static void put_stimulus(struct itm *itm)
{
    uint64_t *seed = &itm->seed;
    unsigned port =
        enc_below(seed, enc_has(itm->trace, ENC_EVENTS) && enc_one_in(seed, 16) ? 256 : 3);

    if (port / 32 != itm->page) {
        itm->page = port / 32;
        enc_put(itm->trace, itm->page << 4 | 0x08);
    }
    if (port == 0)
        put_source(itm, SL_ITM_STIMULUS, 0, enc_one_in(seed, 30) ? '\n' : 'a' + enc_below(seed, 26),
                   1);
    else
        put_random_value(itm, SL_ITM_STIMULUS, port);
}

static void put_event(struct itm *itm, uint64_t pc)
{
    uint64_t *seed = &itm->seed;
    unsigned comparator = 2 * enc_below(seed, 4);

    if (enc_one_in(seed, 16)) {
        struct sl_element gap = {.kind = SL_ELEMENT_GAP, .gap.reason = SL_GAP_OVERFLOW};

        gap.offset = itm->trace->bytes.count;
        enc_expect(itm->trace, gap);
        enc_put(itm->trace, OVERFLOW);
        itm->overflowed = true;
        itm->local_time = 0;
    } else if (enc_one_in(seed, 4)) {
        put_source(itm, SL_ITM_HARDWARE, DWT_COUNTERS, 1U << enc_below(seed, 6), 1);
    } else {
        put_source(itm, SL_ITM_HARDWARE, DWT_WATCH_PC + comparator, pc, 4);
        put_random_value(itm, SL_ITM_HARDWARE, DWT_WATCH_VALUE + comparator + enc_below(seed, 2));
    }
}

static void put_local_time(struct itm *itm)
{
    uint32_t delta = (uint32_t)enc_of_any_width(&itm->seed, 28);
    unsigned relation = enc_one_in(&itm->seed, 4) ? enc_below(&itm->seed, 4) : 0;

    if (!relation && delta >= 1 && delta <= 6) {
        enc_put(itm->trace, delta << 4);
    } else {
        enc_put(itm->trace, 0xc0 | relation << 4);
        enc_put_varint(itm->trace, delta);
    }
    itm->local_time += delta;
    expect(itm, (struct sl_itm){.kind = SL_ITM_LOCAL_TIME,
                                .port = relation,
                                .value = delta,
                                .time = itm->local_time});
}

static void put_chain(struct itm *itm, unsigned header, uint64_t value, unsigned size)
{
    enc_put(itm->trace, header);
    for (; size--; value >>= 7)
        enc_put(itm->trace, (value & 0x7f) | (size ? 0x80 : 0));
}

static void put_global_time(struct itm *itm)
{
    uint64_t time = itm->global_time + enc_of_any_width(&itm->seed, 30),
             changed = time ^ itm->global_time;
    bool high_changed = changed >> LOW_BITS || !itm->sent_global;
    unsigned size = high_changed ? 4 : (70 - (unsigned)__builtin_clzll(changed | 1)) / 7;

    put_chain(itm, GLOBAL_LOW, (time & sl_low_mask(LOW_BITS)) | (uint64_t)high_changed << 27, size);
    if (high_changed)
        put_chain(itm, GLOBAL_HIGH, time >> LOW_BITS, time >> 48 ? 6 : 4);
    itm->global_time = time;
    itm->sent_global = true;
    expect(itm, (struct sl_itm){.kind = SL_ITM_GLOBAL_TIME, .time = time});
}

static void put_step(struct itm *itm, const struct enc_step *step)
{
    if (step->kind == ENC_STEP_EXCEPTION)
        put_source(itm, SL_ITM_HARDWARE, DWT_EXCEPTION, 0x1000 | (16 + step->exception), 2);
    else if (step->exception_return)
        put_source(itm, SL_ITM_HARDWARE, DWT_EXCEPTION, 0x3000, 2);
    else if (enc_has(itm->trace, ENC_EVENTS) && enc_one_in(&itm->seed, 8))
        put_event(itm, step->next);
    else if (enc_one_in(&itm->seed, 2))
        put_source(itm, SL_ITM_HARDWARE, DWT_PC_SAMPLE, step->next, 4);
    else
        put_stimulus(itm);

    if (enc_has(itm->trace, ENC_CYCLES) && enc_one_in(&itm->seed, 2))
        put_local_time(itm);
    if (enc_has(itm->trace, ENC_TIMESTAMPS) && enc_one_in(&itm->seed, 32))
        put_global_time(itm);
}

static void encode(struct enc_trace *trace, struct enc_flow *flow)
{
    struct itm itm = {.trace = trace, .seed = trace->options.seed};
    struct enc_step step = {0};
    size_t last_sync = 0;

    while (enc_next_step(trace, flow, &step)) {
        if (!trace->bytes.count || enc_sync_is_due(trace, last_sync)) {
            last_sync = trace->bytes.count;
            enc_put_async(trace, 5);
        }
        put_step(&itm, &step);
    }
}

const struct enc_protocol enc_itm = {
    .features = ENC_CYCLES | ENC_TIMESTAMPS | ENC_EVENTS,
    .kinds = 1U << SL_ELEMENT_ITM,
    .encode = encode,
};
