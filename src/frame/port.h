/* Assembles frames from a trace port's bytes, which hold FSYNC and HSYNC words. The input may be
 * cut anywhere. DSTREAM footers are the caller's to leave out. */
#ifndef SL_FRAME_PORT_H
#define SL_FRAME_PORT_H

#include "frame/frame.h"

struct sl_port_frame {
    uint8_t bytes[SL_FRAME_SIZE];
    uint64_t offsets[SL_FRAME_SIZE]; /* of each byte */
    uint64_t start;                  /* its span runs from here, syncs included, to offsets[15] */
    uint64_t base;                   /* just after the FSYNCs that lead it: OpenCSD's B */
    uint64_t fsyncs, hsyncs;         /* in the span */
};

/* A zeroed one is looking for its first FSYNC. */
struct sl_port {
    struct sl_port_frame frame;
    uint8_t size;    /* frame bytes so far */
    uint8_t ones;    /* 0xff bytes just seen, up to 3 */
    uint8_t pending; /* how many of those began a sync word */
    bool aligned;
    bool begun; /* frame.start and the sync counts belong to the frame being assembled */
};

enum sl_port_event {
    SL_PORT_MORE,  /* all of the input was taken */
    SL_PORT_FRAME, /* port->frame is complete, until the next call */
    SL_PORT_LOST   /* an FSYNC inside a frame, or a broken sync word: frames resume at an FSYNC */
};

/* Takes input whose first byte has offset `offset`, up to the first event. */
enum sl_port_event sl_port_next(struct sl_port *port, const uint8_t *data, size_t size,
                                uint64_t offset, size_t *used);

/* Between frames, whole ones that have no 0xff at an even place can be read without the port. */
static inline bool sl_port_between_frames(const struct sl_port *port)
{
    return port->aligned && !port->size && !port->pending;
}

/* Tells the port that frames were read so, the last one ending in `last_byte`. */
static inline void sl_port_skipped(struct sl_port *port, uint8_t last_byte)
{
    port->ones = last_byte == 0xff;
    port->begun = false;
}

#endif
