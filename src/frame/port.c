#include "frame/port.h"

static void begin_frame(struct sl_port *port, uint64_t offset)
{
    port->frame.start = port->frame.base = offset;
    port->frame.fsyncs = port->frame.hsyncs = 0;
    port->begun = true;
}

/* An FSYNC has just ended, before `end`. */
static enum sl_port_event take_fsync(struct sl_port *port, uint64_t end)
{
    bool expected = port->aligned && port->pending == 3 && !port->size;
    bool lost = port->aligned && !expected;

    if (!expected)
        begin_frame(port, end - SL_MIN(end, 4));
    port->frame.base = end;
    port->frame.fsyncs++;
    port->size = port->pending = 0;
    port->aligned = true;
    return lost ? SL_PORT_LOST : SL_PORT_MORE;
}

static enum sl_port_event continue_sync_word(struct sl_port *port, uint8_t byte)
{
    if (byte == 0xff && port->pending < 3) {
        port->pending++;
    } else if (byte == 0x7f && port->pending == 1) {
        port->pending = 0;
        port->frame.hsyncs++;
    } else {
        port->aligned = false;
        port->size = port->pending = 0;
        return SL_PORT_LOST;
    }
    return SL_PORT_MORE;
}

SL_INLINE enum sl_port_event take_byte(struct sl_port *port, uint8_t byte, uint64_t offset)
{
    bool ends_fsync = byte == 0x7f && port->ones == 3;

    port->ones = byte == 0xff ? SL_MIN(port->ones + 1, 3) : 0;
    if (ends_fsync)
        return take_fsync(port, offset + 1);
    if (!port->aligned)
        return SL_PORT_MORE;
    /* 0xff at an even place would be the forbidden ID 0x7f, so it can only begin a sync word. */
    if (port->pending || (byte == 0xff && port->size % 2 == 0))
        return continue_sync_word(port, byte);

    port->frame.bytes[port->size] = byte;
    port->frame.offsets[port->size] = offset;
    if (++port->size < SL_FRAME_SIZE)
        return SL_PORT_MORE;
    port->size = 0;
    port->begun = false;
    return SL_PORT_FRAME;
}

/* An idle port sends nothing but sync words, so take those whole. Leaves at least one byte. */
static size_t take_idle(struct sl_port *port, const uint8_t *data, size_t size, uint64_t offset)
{
    size_t at = 0;

    while (size - at > 4) {
        if (sl_load16(data + at) == SL_HSYNC) {
            at += 2;
            port->frame.hsyncs++;
        } else if (sl_load32(data + at) == SL_FSYNC && !port->size) {
            at += 4;
            port->frame.fsyncs++;
            port->frame.base = offset + at;
        } else {
            break;
        }
        port->ones = 0;
    }
    return at;
}

enum sl_port_event sl_port_next(struct sl_port *port, const uint8_t *data, size_t size,
                                uint64_t offset, size_t *used)
{
    enum sl_port_event event = SL_PORT_MORE;
    size_t at = 0;

    if (!port->begun && size)
        begin_frame(port, offset);
    while (at < size && event == SL_PORT_MORE) {
        if (data[at] == 0xff && port->aligned && !port->pending && port->size % 2 == 0)
            at += take_idle(port, data + at, size - at, offset + at);
        event = take_byte(port, data[at], offset + at);
        at++;
    }
    *used = at;
    return event;
}
