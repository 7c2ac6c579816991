/* Splits a trace buffer by trace ID. The input may be cut anywhere. */
#ifndef SL_FRAME_DEMUX_H
#define SL_FRAME_DEMUX_H

#include "frame/bytes.h"
#include "frame/unpack.h"

#include <sightline/source.h>

struct sl_demux;

enum sl_demux_stop {
    SL_DEMUX_CONSUMED,  /* all of the input was taken */
    SL_DEMUX_BARRIER,   /* four FSYNCs: no source's next bytes follow from its last */
    SL_DEMUX_REALIGNED, /* the same, because frame alignment was lost */
    SL_DEMUX_NO_MEMORY
};

/* Returns NULL if memory runs out. */
struct sl_demux *sl_demux_new(enum sl_framing framing);
void sl_demux_free(struct sl_demux *demux);

/* Every level gives the same results; this lets tests reach the plainer ones. */
void sl_demux_limit_vectors(struct sl_demux *demux, enum sl_vector_level limit);

/* Bytes of `trace_id` are appended to `bytes` from now on; IDs without a route are only counted.
 * An unformatted buffer is all ID 0. The caller may empty or swap the storage between calls. */
void sl_demux_route(struct sl_demux *demux, unsigned trace_id, struct sl_bytes *bytes);

/* Takes input whose first byte has capture offset `offset`, up to the end of the first
 * discontinuity. `*used` is how much was taken. */
enum sl_demux_stop sl_demux_feed(struct sl_demux *demux, const uint8_t *data, size_t size,
                                 uint64_t offset, size_t *used);

/* Drops any partial frame and forgets the ID and alignment, for input that does not continue. */
void sl_demux_restart(struct sl_demux *demux);

/* Data bytes seen so far with this ID, or with SL_ID_UNKNOWN. */
uint64_t sl_demux_bytes_seen(const struct sl_demux *demux, unsigned trace_id);

#endif
