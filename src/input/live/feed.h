/* Reads an endpoint as its bytes arrive, and tells of stalls and drops. */
#ifndef SL_INPUT_LIVE_FEED_H
#define SL_INPUT_LIVE_FEED_H

#include "input/live/endpoint.h"
#include "input/open.h"

struct sl_feed {
    struct sl_endpoint endpoint;
    struct sl_live_options options;
    uint64_t received;
    uint64_t quiet_since, last_idle; /* milliseconds */
    uint64_t stalls;                 /* reported so far; each doubles the wait for the next */
    bool is_quiet, stall_reported, ended;
    unsigned reads_after_stop;
    uint8_t block[1 << 17];
};

/* Like sl_live.read, but never SL_LIVE_LOSS. It says SL_LIVE_IDLE as soon as the bytes run out,
 * and in any case ten times a second. */
enum sl_live_result sl_feed_read(struct sl_feed *feed, const uint8_t **data, size_t *size);

void sl_feed_report(const struct sl_feed *feed, const char *format, ...) SL_PRINTF(2, 3);

#endif
