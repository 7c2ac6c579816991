/* The register fields that change how trace parses or what it means. */
#ifndef SL_INPUT_INFER_KNOBS_H
#define SL_INPUT_INFER_KNOBS_H

#include "util/base.h"

#include <sightline/source.h>

/* With a width of 0, it stands for the core's profile. */
struct sl_field {
    uint8_t reg; /* enum sl_register */
    uint8_t low, width;
};

struct sl_knob {
    const char *name;
    unsigned protocols; /* bit n: enum sl_protocol n has it */
    struct sl_field field;
    uint8_t value_count;
    uint8_t values[8]; /* worth trying, likeliest first */
    struct {
        struct sl_field field; /* raised to this value, without which the knob has no effect */
        uint8_t least;
    } needs;
    bool shapes_packets; /* it decides where common packets end */
};

/* There are at most 32, so that a mask can name them. */
extern const struct sl_knob sl_knobs[];
extern const size_t sl_knob_count;

uint32_t sl_knob_get(const struct sl_knob *knob, const struct sl_source *config);
struct sl_source sl_knob_turn(const struct sl_knob *knob, struct sl_source config, uint32_t value);

#endif
