/* One source's bytes after deformatting, with the way back to capture offsets. */
#ifndef SL_FRAME_BYTES_H
#define SL_FRAME_BYTES_H

#include "util/array.h"

/* Readable bytes past the end of every sl_input, so that parsers can load whole words. */
enum { SL_PADDING = 32 };

/* Offsets are not stored for each byte. A mark says where the bytes from `index` on came from, and
 * holds until the next mark:
 * - mask 0: they lie side by side from `offset` on;
 * - otherwise the first ones lie at `offset` + each set bit, and the rest fill the frames from
 *   `offset` + 16 on, 15 to a frame. */
struct sl_mark {
    uint64_t offset;
    uint32_t index;
    uint16_t mask;
};

/* Owned storage. A zeroed one is empty. */
struct sl_bytes {
    SL_ARRAY(uint8_t) data; /* keeps SL_PADDING bytes of capacity spare */
    SL_ARRAY(struct sl_mark) marks;
};

/* A borrowed view that a parser advances through. The first mark has index 0. */
struct sl_input {
    const uint8_t *data;
    size_t size, at;
    const struct sl_mark *marks;
    size_t mark_count, mark_at;
    const uint32_t *offsets; /* if set, each byte's own, in place of the marks */
    struct {
        size_t index, size;
        uint64_t offset;
    } frames; /* the whole frames that the latest search of the marks found */
};

/* Appends unformatted bytes that start at capture offset `offset`; false if memory runs out. */
bool sl_bytes_append(struct sl_bytes *bytes, const uint8_t *data, size_t size, uint64_t offset);
void sl_bytes_release(struct sl_bytes *bytes);

static inline void sl_bytes_clear(struct sl_bytes *bytes)
{
    bytes->data.count = bytes->marks.count = 0;
}

static inline struct sl_input sl_input_of(const struct sl_bytes *bytes)
{
    return (struct sl_input){.data = bytes->data.items,
                             .size = bytes->data.count,
                             .marks = bytes->marks.items,
                             .mark_count = bytes->marks.count};
}

SL_INLINE uint64_t sl_offset_in_frames(const struct sl_input *input, size_t index)
{
    uint32_t skipped = (uint32_t)(index - input->frames.index);
    return input->frames.offset + skipped + skipped / 15;
}

uint64_t sl_input_offset_by_marks(struct sl_input *input, size_t index);

/* The capture offset of data[index]. Cheapest when asked in rising order. */
SL_INLINE uint64_t sl_input_offset(struct sl_input *input, size_t index)
{
    if (index - input->frames.index < input->frames.size)
        return sl_offset_in_frames(input, index);
    if (input->offsets)
        return input->offsets[index];
    if (input->mark_count == 1 && !input->marks->mask)
        return input->marks->offset + index;
    return sl_input_offset_by_marks(input, index);
}

#endif
