/* Picks the sound frames out of bytes that may have lost some, before any source is known. */
#ifndef SL_INPUT_INFER_SALVAGE_H
#define SL_INPUT_INFER_SALVAGE_H

#include "input/capture.h"

/* Zero it first, and free `frames.items` at the end. */
struct sl_salvage {
    SL_ARRAY(uint8_t) frames; /* as in memory, with a barrier wherever some are left out */
    bool slipped;             /* perhaps: trace of an unusual kind can suggest another offset */
    bool slipped_oddly;       /* surely, since the IDs moved between even and odd offsets */
    bool met_noise;
    unsigned first_offset; /* of the first frames, in bytes that have no sync words */
};

/* Adds the frames of these bytes, which do not follow from any before. False if memory runs out. */
bool sl_salvage(struct sl_salvage *salvage, struct sl_fragment bytes, enum sl_framing framing);

static inline struct sl_fragment sl_salvaged(const struct sl_salvage *salvage)
{
    return (struct sl_fragment){.data = salvage->frames.items, .size = salvage->frames.count};
}

#endif
