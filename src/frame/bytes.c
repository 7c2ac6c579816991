#include "frame/bytes.h"

#include <stdlib.h>

bool sl_bytes_append(struct sl_bytes *bytes, const uint8_t *data, size_t size, uint64_t offset)
{
    struct sl_mark mark = {.offset = offset, .index = (uint32_t)bytes->data.count};

    if (!SL_RESERVE(bytes->data, size + SL_PADDING) || !SL_APPEND(bytes->marks, mark))
        return false;
    memcpy(bytes->data.items + bytes->data.count, data, size);
    bytes->data.count += size;
    return true;
}

void sl_bytes_release(struct sl_bytes *bytes)
{
    free(bytes->data.items);
    free(bytes->marks.items);
    *bytes = (struct sl_bytes){0};
}

/* The builtin is a library call on baseline x86-64. */
static uint32_t count_bits(unsigned mask)
{
    static const uint8_t in_nibble[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

    return (uint32_t)in_nibble[mask & 15] + in_nibble[mask >> 4 & 15] + in_nibble[mask >> 8 & 15] +
           in_nibble[mask >> 12];
}

uint64_t sl_input_offset_by_marks(struct sl_input *input, size_t index)
{
    const struct sl_mark *marks = input->marks;
    size_t at = input->mark_at;

    while (marks[at].index > index)
        at--;
    while (at + 1 < input->mark_count && marks[at + 1].index <= index)
        at++;
    input->mark_at = at;

    uint32_t skipped = (uint32_t)index - marks[at].index;
    unsigned mask = marks[at].mask;
    if (!mask)
        return marks[at].offset + skipped;

    uint32_t in_first_frame = count_bits(mask);
    if (skipped >= in_first_frame) {
        size_t end = at + 1 < input->mark_count ? marks[at + 1].index : input->size;

        input->frames.index = marks[at].index + in_first_frame;
        input->frames.size = SL_MAX(end, index) - input->frames.index;
        input->frames.offset = marks[at].offset + 16;
        return sl_offset_in_frames(input, index);
    }
    for (; skipped; skipped--)
        mask &= mask - 1;
    return marks[at].offset + (unsigned)__builtin_ctz(mask);
}
