/* Orbuculum's OFLOW: COBS frames that each hold a tag, data and a checksum. They are rewritten as
 * CoreSight frames with the tag as trace ID, and a barrier in place of any that was damaged. */
#ifndef SL_INPUT_LIVE_OFLOW_H
#define SL_INPUT_LIVE_OFLOW_H

#include "util/array.h"

#define SL_OFLOW_MAGIC "%%ORBFLOW1.0.0%%"

enum { SL_OFLOW_LONGEST = 4096 };

/* A zeroed one can start anywhere in a stream. The caller empties and frees `frames`. */
struct sl_oflow {
    SL_ARRAY(uint8_t) frames;
    uint64_t good, damaged; /* OFLOW frames; the first may be a tail, and then is neither */
    uint64_t good_bytes;

    uint8_t frame[SL_OFLOW_LONGEST];
    size_t size;
    unsigned group_left;
    bool zero_due, too_long, joined;
};

/* Appends to `frames`; false if memory runs out. The input may be cut anywhere. */
bool sl_oflow_feed(struct sl_oflow *oflow, const uint8_t *data, size_t size);

/* Whether most of these bytes are good OFLOW frames. */
bool sl_is_oflow(const uint8_t *data, size_t size);

#endif
