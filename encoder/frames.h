/* A CoreSight formatter and trace port: packs several sources' bytes into one buffer. */
#ifndef SL_ENCODER_FRAMES_H
#define SL_ENCODER_FRAMES_H

#include "encoder/base.h"
#include "frame/frame.h"

#include <sightline/source.h>

/* Zero it and set the settings. Release it with free(formatter.bytes.items). */
struct enc_formatter {
    /* Settings. A period is an average, and 0 means never. */
    enum sl_framing framing;
    uint64_t seed;
    uint32_t id_period;    /* frames between repeats of the current ID */
    uint32_t fsync_period; /* frames; a port always starts with an FSYNC */
    uint32_t hsync_period; /* byte pairs */

    SL_ARRAY(uint8_t) bytes;

    uint8_t frame[SL_FRAME_SIZE];
    uint64_t *offsets[SL_FRAME_SIZE];
    unsigned size, trace_id;
    bool has_id, has_fsync;
};

struct enc_framed_source {
    uint8_t trace_id;
    const uint8_t *data;
    size_t size;
    uint64_t *offsets; /* NULL, or receives where each byte lies, by the time of the next flush */
};

void enc_format(struct enc_formatter *formatter, struct enc_framed_source source);

/* All of the sources, in random turns of 1 to `longest_turn` bytes, and a flush. */
void enc_format_interleaved(struct enc_formatter *formatter,
                            const struct enc_framed_source *sources, size_t count,
                            uint32_t longest_turn);

/* Pads the last frame with ID 0. */
void enc_format_flush(struct enc_formatter *formatter);

/* A flush, and the four FSYNCs with which Linux marks a loss in aligned frames. */
void enc_format_barrier(struct enc_formatter *formatter);

#endif
