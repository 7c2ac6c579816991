#include "input/sigrok/line.h"

#include "frame/frame.h"

enum { STOP_BIT = 9, FSYNC_ONES = 31 };

uint64_t sl_wiring_mask(const struct sl_wiring *wiring)
{
    uint64_t mask = (uint64_t)(wiring->code == SL_WIRE_PARALLEL) << wiring->clock;

    for (unsigned i = 0; i < wiring->width; i++)
        mask |= UINT64_C(1) << wiring->data[i];
    return mask;
}

static void put_byte(struct sl_line *line, uint32_t byte)
{
    line->bytes.items[line->bytes.count++] = (uint8_t)byte;
}

static void count_fault(struct sl_line *line, uint64_t time)
{
    if (!line->faults++)
        line->first_fault = time;
}

/* The line had `level` until `time`: reads the bits whose middles lie before that. A byte without
 * its stop bit is kept, because dropping it would also break the frames' alignment. */
static void uart_until(struct sl_line *line, uint64_t time, bool level)
{
    double bit_time = line->wiring.bit_time, elapsed = (double)(time - line->mark);

    for (; line->busy && (line->bits + 0.5) * bit_time < elapsed; line->bits++) {
        line->shifter |= (uint32_t)level << line->bits;
        line->busy = line->bits < STOP_BIT && !(line->shifter & 1); /* or it was a glitch */
        if (line->bits == STOP_BIT)
            put_byte(line, line->shifter >> 1);
        if (line->bits == STOP_BIT ? !level : !line->busy)
            count_fault(line, line->mark);
    }
}

static void uart_edge(struct sl_line *line, uint64_t time, bool level)
{
    uart_until(line, time, !level);
    if (!line->busy && !level) {
        line->busy = true;
        line->mark = time;
        line->shifter = line->bits = 0;
    }
}

/* `bits` counts the start bit too. `mark` is its rising edge, and then the last mid-bit edge. */
static void manchester_edge(struct sl_line *line, uint64_t time, bool level)
{
    double bit_times = (double)(time - line->mark) / line->wiring.bit_time;

    if (line->busy && bit_times > (line->bits ? 1.25 : 0.75)) {
        if (!level || line->bits != 1)
            count_fault(line, line->mark);
        line->busy = false;
    }
    if (!line->busy) {
        line->busy = level;
        line->mark = time;
        line->bits = 0;
    } else if (!line->bits || bit_times >= 0.75) {
        line->mark = time;
        line->shifter = line->shifter >> 1 | (uint32_t)!level << 7;
        if (++line->bits == 9) {
            put_byte(line, line->shifter);
            line->bits = 1;
        }
    }
}

/* A byte can start on either clock edge; an FSYNC that ends inside one shows the true step. */
static void take_fsync(struct sl_line *line)
{
    if (line->bits) {
        if (line->fsyncs)
            count_fault(line, line->mark);
        for (unsigned shift = 0; shift < 32; shift += 8)
            put_byte(line, (uint32_t)SL_FSYNC >> shift);
        line->bits = 0;
    }
    line->fsyncs++;
}

static void port_until(struct sl_line *line, uint64_t time, uint64_t pins)
{
    const struct sl_wiring *wiring = &line->wiring;
    bool ends_fsync = false;

    if (!line->busy || line->mark >= time)
        return;
    line->busy = false;
    for (unsigned i = 0; i < wiring->width; i++) {
        unsigned bit = pins >> wiring->data[i] & 1;

        ends_fsync = !bit && line->ones == FSYNC_ONES;
        line->ones = bit * SL_MIN(line->ones + 1, FSYNC_ONES);
        line->shifter = line->shifter >> 1 | bit << 7;
    }
    line->bits = (line->bits + wiring->width) % 8;
    if (!line->bits)
        put_byte(line, line->shifter);
    if (ends_fsync)
        take_fsync(line);
}

static void port_change(struct sl_line *line, const struct sl_change *change, uint64_t before)
{
    bool clocked = (change->pins ^ before) >> line->wiring.clock & 1;

    port_until(line, clocked ? UINT64_MAX : change->time, before);
    if (clocked) {
        line->busy = true;
        line->mark = change->time + line->wiring.delay;
    }
}

bool sl_line_decode(struct sl_line *line, const struct sl_changes *changes)
{
    enum sl_wire code = line->wiring.code;
    unsigned pin = line->wiring.data[0];
    uint64_t before = changes->before;

    /* At most a byte for each change, as an FSYNC's four take eight changes or more. */
    if (!SL_RESERVE(line->bytes, changes->count + 8))
        return false;
    for (size_t i = 0; i < changes->count; before = changes->items[i++].pins) {
        const struct sl_change *change = &changes->items[i];

        if (code == SL_WIRE_PARALLEL)
            port_change(line, change, before);
        else if ((change->pins ^ before) >> pin & 1)
            (code == SL_WIRE_UART ? uart_edge : manchester_edge)(line, change->time,
                                                                 change->pins >> pin & 1);
    }
    if (code == SL_WIRE_PARALLEL)
        port_until(line, changes->end, before);
    else if (code == SL_WIRE_UART)
        uart_until(line, changes->end, before >> pin & 1);
    return true;
}
