#include "input/sigrok/wiring.h"

#include "frame/port.h"
#include "input/infer/parsing.h"

#include <stdlib.h>

enum { MOST_PULSES = 4096, MOST_PORT_PINS = 6, SURE_BYTES = 500 };

struct trial {
    const struct sl_changes *changes;
    const struct sl_wiring_hints *hints;
    uint32_t edges[SL_MAX_PINS];
    struct sl_line line;
    bool out_of_memory;
    struct sl_wiring_guess best;

    struct sl_parser_set parsers;
    uint64_t port_pins; /* those that may carry a port's data */
    bool lacks_fsync[1 << MOST_PORT_PINS][MOST_PORT_PINS];

    /* The best port of the width in hand, and what its frames hold. */
    struct sl_wiring_guess best_port;
    uint64_t fewest_ids;
    struct sl_parsing parsing;
};

static uint64_t changed_at(const struct sl_changes *changes, size_t i)
{
    return changes->items[i].pins ^ (i ? changes->items[i - 1].pins : changes->before);
}

static const struct sl_line *decode(struct trial *trial, const struct sl_wiring *wiring)
{
    trial->line = (struct sl_line){.wiring = *wiring, .bytes = trial->line.bytes};
    trial->line.bytes.count = 0;
    trial->out_of_memory |= !sl_line_decode(&trial->line, trial->changes);
    return &trial->line;
}

/* Each is its length << 1 | its level. */
struct pulses {
    uint32_t items[MOST_PULSES];
    size_t count;
};

static int compare_pulses(const void *a, const void *b)
{
    return SL_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void list_pulses(const struct sl_changes *changes, unsigned pin, struct pulses *pulses)
{
    const struct sl_change *last = NULL;

    pulses->count = 0;
    for (size_t i = 0; i < changes->count && pulses->count < MOST_PULSES; i++) {
        if (!(changed_at(changes, i) >> pin & 1))
            continue;
        if (last)
            pulses->items[pulses->count++] =
                (uint32_t)SL_MIN(changes->items[i].time - last->time, INT32_MAX) << 1 |
                (last->pins >> pin & 1);
        last = &changes->items[i];
    }
    qsort(pulses->items, pulses->count, sizeof *pulses->items, compare_pulses);
}

/* The mean of the shortest pulses, glitches aside. There must be a pulse. */
static double shortest_pulse(const struct pulses *pulses)
{
    size_t first = pulses->count / 64, end = first;
    uint32_t shortest = pulses->items[first] >> 1;
    uint32_t longest = shortest + SL_MAX(shortest / 2, shortest > 1);
    double sum = 0;

    for (; end < pulses->count && pulses->items[end] >> 1 <= longest; end++)
        sum += pulses->items[end] >> 1;
    return sum / (double)(end - first);
}

/* Pulses of the level that is not the idle one last a whole number of units, up to `most`.
 * Each round trusts longer ones, which fix the unit more finely. */
static double fit_unit(const struct pulses *pulses, bool level, unsigned most)
{
    double unit = shortest_pulse(pulses);

    for (unsigned trusted = 2; trusted <= most; trusted++) {
        double time = 0, units = 0;

        for (size_t i = 0; i < pulses->count; i++) {
            uint32_t length = pulses->items[i] >> 1, whole = (uint32_t)(length / unit + 0.5);

            if (whole && whole <= trusted && ((pulses->items[i] & 1) == level || whole == 1)) {
                time += length;
                units += whole;
            }
        }
        unit = units ? time / units : unit;
    }
    return unit;
}

/* A clock or a regular pulse also decodes cleanly, but as one or two bytes over and over. */
static bool has_variety(const struct sl_line *line)
{
    bool seen[256] = {0};
    unsigned kinds = 0;

    for (size_t i = 0; i < line->bytes.count; i++) {
        kinds += !seen[line->bytes.items[i]];
        seen[line->bytes.items[i]] = true;
    }
    return kinds > 2;
}

static void try_swo(struct trial *trial, struct sl_wiring wiring)
{
    const struct sl_line *line = decode(trial, &wiring);
    struct sl_wiring_guess *best = &trial->best;
    uint64_t penalty = 10 * line->faults - SL_MIN(line->faults, 1) * 9; /* joining costs one */

    if (line->bytes.count <= penalty || !(has_variety(line) || trial->hints->known.width))
        return;
    best->rivals |= sl_wiring_mask(&wiring);
    if (line->bytes.count - penalty > best->score) {
        best->wiring = wiring;
        best->score = line->bytes.count - penalty;
    }
}

static void try_swo_pin(struct trial *trial, unsigned pin)
{
    const struct sl_wiring_hints *hints = trial->hints;
    struct pulses pulses;

    list_pulses(trial->changes, pin, &pulses);
    for (unsigned code = SL_WIRE_UART; pulses.count && code <= SL_WIRE_MANCHESTER; code++) {
        struct sl_wiring wiring = {code, 1, {(uint8_t)pin}, .bit_time = hints->known.bit_time};

        if (!wiring.bit_time)
            wiring.bit_time =
                code == SL_WIRE_UART ? fit_unit(&pulses, 0, 9) : 2 * fit_unit(&pulses, 1, 2);
        if (sl_bit(hints->codes, code))
            try_swo(trial, wiring);
    }
}

/* Data is meant to be read at the clock's edges. If it changes there, read between them. */
static unsigned reading_delay(const struct trial *trial, const struct sl_wiring *wiring,
                              double half_period)
{
    uint64_t clock = UINT64_C(1) << wiring->clock, data = sl_wiring_mask(wiring) & ~clock;
    size_t moves = 0, at_edges = 0;

    for (size_t i = 0; i < trial->changes->count; i++) {
        uint64_t changed = changed_at(trial->changes, i);

        moves += (changed & data) != 0;
        at_edges += (changed & data) && (changed & clock);
    }
    return at_edges > moves / 16 ? (unsigned)(half_period / 2) : 0;
}

/* The number of frames, or 0 unless they keep step with their FSYNCs. Also counts their ID bytes.
 */
static uint64_t count_frames(const struct sl_line *line, uint64_t *ids)
{
    struct sl_port port = {0};
    uint64_t slips = 0, frames = 0;

    for (size_t at = 0, used; at < line->bytes.count; at += used) {
        enum sl_port_event event =
            sl_port_next(&port, line->bytes.items + at, line->bytes.count - at, at, &used);

        slips += event == SL_PORT_LOST;
        frames += event == SL_PORT_FRAME;
        for (unsigned i = 0; event == SL_PORT_FRAME && i < SL_FRAME_SIZE; i += 2)
            *ids += port.frame.bytes[i] & 1;
    }
    return slips * 8 <= line->fsyncs ? frames : 0;
}

/* Whether pins send an FSYNC depends on which of them is last, but not on the others' order. This
 * marks them by their rank in `trial->port_pins`. */
static bool *lacks_fsync(struct trial *trial, const struct sl_wiring *wiring)
{
    unsigned set = 0, rank = 0;

    for (unsigned i = 0; i < wiring->width; i++) {
        rank = (unsigned)__builtin_popcountll(trial->port_pins & sl_low_mask(wiring->data[i]));
        set |= 1U << rank;
    }
    return &trial->lacks_fsync[set][rank];
}

/* FSYNCs show which pin has the last bit, the rarity of ID bytes which has the first, and only the
 * packets tell the others apart. Between equals, the analyser's order wins by coming first. */
static void try_port(struct trial *trial, struct sl_wiring wiring, double half_period)
{
    if (*lacks_fsync(trial, &wiring))
        return;
    wiring.delay = reading_delay(trial, &wiring, half_period);

    uint64_t ids = 0, frames = count_frames(decode(trial, &wiring), &ids);
    *lacks_fsync(trial, &wiring) = !trial->line.fsyncs;
    if (!frames || (trial->best_port.score && ids > trial->fewest_ids))
        return;

    struct sl_fragment bytes = {.data = trial->line.bytes.items, .size = trial->line.bytes.count};
    struct sl_parsing parsing =
        sl_judge_parsing(&trial->parsers, bytes, SL_FRAMING_TPIU, UINT64_MAX);
    if (trial->best_port.score && ids == trial->fewest_ids && parsing.cost >= trial->parsing.cost)
        return;
    trial->best_port = (struct sl_wiring_guess){.wiring = wiring, .score = frames * SL_FRAME_SIZE};
    trial->fewest_ids = ids;
    trial->parsing = parsing;
}

/* Tries every way to fill wiring.data from `filled` on with the pins left. */
static void try_orders(struct trial *trial, struct sl_wiring wiring, unsigned filled, uint64_t left,
                       double half_period)
{
    if (filled == wiring.width) {
        try_port(trial, wiring, half_period);
        return;
    }
    for (uint64_t pins = left; pins; pins &= pins - 1) {
        wiring.data[filled] = (uint8_t)__builtin_ctzll(pins);
        try_orders(trial, wiring, filled + 1, left & ~(pins & -pins), half_period);
    }
}

/* Up to `count` of the pins in `among` that change most. */
static uint64_t busiest_pins(const struct trial *trial, uint64_t among, unsigned count)
{
    uint64_t chosen = 0;

    while (count--) {
        uint64_t busiest = 0;
        uint32_t most = 0;

        for (unsigned pin = 0; pin < SL_MAX_PINS; pin++) {
            if ((among & ~chosen) >> pin & 1 && trial->edges[pin] > most) {
                most = trial->edges[pin];
                busiest = UINT64_C(1) << pin;
            }
        }
        chosen |= busiest;
    }
    return chosen;
}

/* No data pin can change more often than its clock. */
static void try_ports(struct trial *trial)
{
    uint64_t clock = busiest_pins(trial, trial->hints->clocks, 1);
    struct sl_wiring wiring = trial->hints->known;
    struct pulses pulses;

    if (!clock)
        return;
    wiring.code = SL_WIRE_PARALLEL;
    wiring.clock = (uint8_t)__builtin_ctzll(clock);
    list_pulses(trial->changes, wiring.clock, &pulses);
    if (!pulses.count)
        return;

    double half_period = shortest_pulse(&pulses);
    unsigned stated = wiring.width;
    uint64_t most_sense = 0;

    trial->port_pins =
        stated ? sl_wiring_mask(&wiring) : busiest_pins(trial, ~clock, MOST_PORT_PINS);
    for (wiring.width = 1; wiring.width <= SL_MAX_WIDTH; wiring.width *= 2) {
        trial->best_port.score = 0;
        if (!stated || stated == wiring.width)
            try_orders(trial, wiring, stated, trial->port_pins, half_period);
        if (trial->best_port.score && trial->parsing.bytes >= most_sense) {
            trial->best = trial->best_port;
            most_sense = trial->parsing.bytes;
        }
    }
}

enum sl_status sl_guess_wiring(const struct sl_changes *changes,
                               const struct sl_wiring_hints *hints, struct sl_wiring_guess *best)
{
    struct trial trial = {.changes = changes, .hints = hints};

    for (size_t i = 0; i < changes->count; i++)
        for (uint64_t pins = changed_at(changes, i); pins; pins &= pins - 1)
            trial.edges[__builtin_ctzll(pins)]++;
    for (unsigned pin = 0; pin < SL_MAX_PINS; pin++)
        if (trial.edges[pin] && (!hints->known.width || hints->known.data[0] == pin))
            try_swo_pin(&trial, pin);
    trial.best.rivals &= ~sl_wiring_mask(&trial.best.wiring);
    if (sl_bit(hints->codes, SL_WIRE_PARALLEL))
        try_ports(&trial);

    trial.best.is_sure = trial.best.score >= SURE_BYTES;
    if (trial.best.score > best->score)
        *best = trial.best;
    free(trial.line.bytes.items);
    return sl_parser_set_release(&trial.parsers) || trial.out_of_memory ? SL_ERR_MEMORY : SL_OK;
}
