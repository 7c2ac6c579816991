/* The vectorised half of deformatting: it treats every frame alike, so it has no branches to
 * mispredict, and leaves the few ID bytes for the demultiplexer to act on. */
#ifndef SL_FRAME_UNPACK_H
#define SL_FRAME_UNPACK_H

#include "frame/frame.h"

enum sl_vector_level { SL_VECTOR_NONE, SL_VECTOR_BASE /* SSE2 or NEON */, SL_VECTOR_AVX2 };

/* Writes 15 bytes a frame to `data` (and may scribble on one more), with each even byte's low bit
 * replaced by its auxiliary bit. Bit k of ids[n] says that byte 2k of frame n is an ID.
 * Stops before a frame with 0xff at an even place. Returns the number of frames unpacked. */
typedef size_t sl_unpack_fn(const uint8_t *frames, size_t count, uint8_t *data, uint8_t *ids);

/* The best version up to `limit` that this CPU runs. */
sl_unpack_fn *sl_unpack_for(enum sl_vector_level limit);

#endif
