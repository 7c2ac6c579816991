/* Keeps a stream of frames without FSYNCs in step, by judging its latest bytes now and then. What
 * arrives between a lost byte and the next look is decoded out of step, and shows as gaps. */
#ifndef SL_INPUT_LIVE_ALIGNER_H
#define SL_INPUT_LIVE_ALIGNER_H

#include "input/infer/realign.h"
#include "input/live/feed.h"

/* Zero it, and set the first three. */
struct sl_aligner {
    struct sl_feed *feed;
    const struct sl_capture *capture;
    unsigned phase; /* frames start at this stream offset, modulo their size */

    uint8_t latest[SL_ALIGNMENT_WINDOW + SL_FRAME_SIZE];
    size_t fresh; /* bytes since the last look */
    uint64_t last_look;
    bool slipped;
    struct sl_fragment rest; /* read, but held back until the slip is reported */
};

/* As sl_live.read. */
enum sl_live_result sl_aligner_read(struct sl_aligner *aligner, const uint8_t **data, size_t *size);

#endif
