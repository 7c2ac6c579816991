/* Turns the levels on trace pins into bytes. Times count samples. */
#ifndef SL_INPUT_SIGROK_LINE_H
#define SL_INPUT_SIGROK_LINE_H

#include "input/names.h"
#include "util/array.h"

enum { SL_MAX_PINS = 64, SL_MAX_WIDTH = 4 };

struct sl_change {
    uint64_t time, pins;
};

/* A stretch of a capture. */
struct sl_changes {
    const struct sl_change *items;
    size_t count;
    uint64_t before; /* the pins until the first change */
    uint64_t end;
};

struct sl_wiring {
    enum sl_wire code;
    unsigned width;             /* 1 for SWO */
    uint8_t data[SL_MAX_WIDTH]; /* the earliest bit's pin first */
    uint8_t clock;              /* parallel */
    unsigned delay;             /* parallel: from a clock edge to the moment of reading */
    double bit_time;            /* SWO */
};

/* Zero it and set `wiring`. The caller empties `bytes` when it likes, and frees it. */
struct sl_line {
    struct sl_wiring wiring;
    SL_ARRAY(uint8_t) bytes;
    uint64_t faults;      /* broken bytes or bursts; on a port, FSYNCs out of step */
    uint64_t first_fault; /* its time */
    uint64_t fsyncs;

    uint64_t mark; /* the start bit, the last mid-bit edge, or when to read the port */
    uint32_t shifter;
    unsigned bits, ones;
    bool busy;
};

/* The pins that the wiring uses. */
uint64_t sl_wiring_mask(const struct sl_wiring *wiring);

/* Appends the stretch's bytes; false if memory runs out. */
bool sl_line_decode(struct sl_line *line, const struct sl_changes *changes);

#endif
