#include "encoder/frames.h"

static void send_byte(struct enc_formatter *formatter, uint8_t byte, uint64_t *offset)
{
    if (offset)
        *offset = formatter->bytes.count;
    ENC_APPEND(formatter->bytes, byte);
    while (formatter->framing == SL_FRAMING_DSTREAM &&
           formatter->bytes.count % SL_DSTREAM_RECORD >= SL_DSTREAM_DATA)
        ENC_APPEND(formatter->bytes, (uint8_t)enc_random(&formatter->seed));
}

static void send_sync(struct enc_formatter *formatter, unsigned size)
{
    while (--size)
        send_byte(formatter, 0xff, NULL);
    send_byte(formatter, 0x7f, NULL);
}

static void send_hsyncs(struct enc_formatter *formatter)
{
    while (enc_one_in(&formatter->seed, formatter->hsync_period))
        send_sync(formatter, 2);
}

static void send_frame(struct enc_formatter *formatter)
{
    bool is_port = formatter->framing != SL_FRAMING_FRAMES;

    if (is_port &&
        (!formatter->has_fsync || enc_one_in(&formatter->seed, formatter->fsync_period))) {
        send_hsyncs(formatter);
        send_sync(formatter, 4);
        formatter->has_fsync = true;
    }
    for (unsigned at = 0; at < SL_FRAME_SIZE; at++) {
        if (is_port && at % 2 == 0)
            send_hsyncs(formatter);
        send_byte(formatter, formatter->frame[at], formatter->offsets[at]);
        formatter->offsets[at] = NULL;
    }
    formatter->frame[15] = 0;
    formatter->size = 0;
}

static void put_place(struct enc_formatter *formatter, unsigned value, uint64_t *offset)
{
    formatter->frame[formatter->size] = (uint8_t)value;
    formatter->offsets[formatter->size] = offset;
    if (++formatter->size == SL_FRAME_DATA)
        send_frame(formatter);
}

/* An ID needs an even place. If the last byte took it, that byte moves behind a delayed ID. */
static void put_id(struct enc_formatter *formatter, unsigned trace_id)
{
    formatter->trace_id = trace_id;
    formatter->has_id = true;
    if (formatter->size % 2 == 0) {
        put_place(formatter, trace_id << 1 | 1, NULL);
        return;
    }

    unsigned at = --formatter->size;
    unsigned moved = formatter->frame[at] | sl_bit(formatter->frame[15], at / 2);
    uint64_t *offset = formatter->offsets[at];

    formatter->frame[15] |= 1 << at / 2;
    put_place(formatter, trace_id << 1 | 1, NULL);
    put_place(formatter, moved, offset);
}

static void put_data(struct enc_formatter *formatter, unsigned trace_id, uint8_t byte,
                     uint64_t *offset)
{
    if (!formatter->has_id || trace_id != formatter->trace_id ||
        (!formatter->size && enc_one_in(&formatter->seed, formatter->id_period)))
        put_id(formatter, trace_id);
    if (formatter->size % 2 == 0) {
        formatter->frame[15] |= (byte & 1) << formatter->size / 2;
        byte &= 0xfe;
    }
    put_place(formatter, byte, offset);
}

void enc_format(struct enc_formatter *formatter, struct enc_framed_source source)
{
    for (size_t i = 0; i < source.size; i++) {
        uint64_t *offset = source.offsets ? source.offsets + i : NULL;

        if (formatter->framing == SL_FRAMING_RAW)
            send_byte(formatter, source.data[i], offset);
        else
            put_data(formatter, source.trace_id, source.data[i], offset);
    }
}

void enc_format_interleaved(struct enc_formatter *formatter,
                            const struct enc_framed_source *sources, size_t count,
                            uint32_t longest_turn)
{
    size_t sent[SL_TRACE_IDS] = {0}, left = 0;

    for (size_t i = 0; i < count; i++)
        left += sources[i].size;
    while (left) {
        size_t i = enc_below(&formatter->seed, (uint32_t)count);
        size_t wanted = 1 + enc_below(&formatter->seed, longest_turn);
        struct enc_framed_source turn = sources[i];

        turn.size = SL_MIN(wanted, turn.size - sent[i]);
        if (!turn.size)
            continue;
        turn.data += sent[i];
        if (turn.offsets)
            turn.offsets += sent[i];
        enc_format(formatter, turn);
        sent[i] += turn.size;
        left -= turn.size;
    }
    enc_format_flush(formatter);
}

void enc_format_flush(struct enc_formatter *formatter)
{
    if (formatter->size)
        put_id(formatter, 0);
    while (formatter->size)
        put_data(formatter, 0, 0, NULL);
}

void enc_format_barrier(struct enc_formatter *formatter)
{
    enc_format_flush(formatter);
    for (int i = 0; i < 4; i++)
        send_sync(formatter, 4);
    formatter->has_id = false;
}
