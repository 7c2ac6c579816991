/* One 16-byte CoreSight frame, split plainly. */
#ifndef SL_FRAME_FRAME_H
#define SL_FRAME_FRAME_H

#include "util/base.h"

enum { SL_TRACE_IDS = 128, SL_ID_UNKNOWN = SL_TRACE_IDS };
enum { SL_FRAME_SIZE = 16, SL_FRAME_DATA = 15, SL_MAX_FRAME_RUNS = 8 };
enum { SL_FSYNC = 0x7fffffff, SL_HSYNC = 0x7fff }; /* as little-endian words */
enum { SL_DSTREAM_RECORD = 512, SL_DSTREAM_DATA = 504 };

/* Consecutive data bytes of one ID. */
struct sl_frame_run {
    uint8_t trace_id; /* or SL_ID_UNKNOWN */
    uint8_t index;    /* OpenCSD numbers byte k of the run as the frame's base + index + k */
    uint8_t size;     /* only a frame's last run can be empty */
    uint8_t data[SL_FRAME_DATA];
    uint8_t places[SL_FRAME_DATA]; /* where each byte lies in the frame */
};

/* `*trace_id` carries the current ID from frame to frame. Returns the number of runs. */
size_t sl_frame_split(const uint8_t *frame, unsigned *trace_id,
                      struct sl_frame_run runs[SL_MAX_FRAME_RUNS]);

/* Linux puts four FSYNCs in place of a frame where trace was lost. */
static const uint32_t sl_barrier[] = {SL_FSYNC, SL_FSYNC, SL_FSYNC, SL_FSYNC};

static inline bool sl_frame_is_barrier(const uint8_t *frame)
{
    return sl_load32(frame) == SL_FSYNC && memcmp(frame, frame + 4, SL_FRAME_SIZE - 4) == 0;
}

/* IDs 0 and 0x70 to 0x7f name no source. */
static inline bool sl_trace_id_is_source(unsigned trace_id)
{
    return trace_id >= 0x01 && trace_id <= 0x6f;
}

#endif
