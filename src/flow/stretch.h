/* Remembers long stretches of code without a waypoint. Real code has few, but a wrong or blank
 * image is all one, and each new address in it would otherwise cost a walk up to the range limit.
 */
#ifndef SL_FLOW_STRETCH_H
#define SL_FLOW_STRETCH_H

#include "isa/isa.h"
#include "util/map.h"

enum { SL_STRETCH_BYTES = 1024 };

struct sl_stretch {
    uint16_t size; /* 0 if it holds a waypoint or an undefined instruction */
    uint16_t instructions;
    uint8_t it_after;
};

/* The instructions that start in the first SL_STRETCH_BYTES - `late` bytes, for `late` of 0 to 3.
 * The bytes must never change. `known` only saves time, so a failure to add to it is no error. */
struct sl_stretch sl_stretch_at(struct sl_map *known, const uint8_t *bytes, unsigned late,
                                enum sl_isa isa, unsigned gates, unsigned it_before);

#endif
