/* Marks seams as losses, and rotates wrapped buffers. */
#include "analysis/doctor/exam.h"

#include <inttypes.h>

/* Splits the buffer's last fragment at the frame that holds the offset. */
static bool split_at(struct sl_buffer *buffer, uint64_t offset)
{
    uint64_t start = SL_LAST(buffer->fragments).offset;

    if (buffer->framing == SL_FRAMING_FRAMES && offset > start)
        offset -= (offset - start) % SL_FRAME_SIZE;
    return sl_buffer_split(buffer, offset, SL_FRAGMENT_AFTER_LOSS);
}

static void rotate(struct sl_buffer *buffer)
{
    struct sl_fragment *parts = buffer->fragments.items, newer = parts[0];

    parts[0] = parts[1];
    parts[1] = newer;
    parts[0].start = SL_FRAGMENT_CONTINUES;
}

/* A mark makes decoders wait for a sync packet, so where those are rare it would do more harm. */
enum sl_status sl_mend_seams(struct sl_exam *exam)
{
    bool mended = false;

    SL_EACH (spoilt, exam->spoilt) {
        struct sl_finding *finding =
            spoilt->finding ? &exam->diagnosis->findings.items[spoilt->finding - 1] : NULL;
        struct sl_buffer *buffer =
            &exam->capture->buffers.items[spoilt->buffer - exam->capture->buffers.items];
        size_t count = buffer->fragments.count;

        if (!finding || buffer->framing == SL_FRAMING_DSTREAM ||
            exam->capture->sources.items[0].chooser.choose ||
            (finding->cause == SL_CAUSE_UNROTATED_WRAP
                 ? count > 1
                 : finding->cost.lost > finding->cost.total / 4))
            continue;
        if (!split_at(buffer, spoilt->first))
            return SL_ERR_MEMORY;
        if (buffer->fragments.count == count)
            continue;
        mended = true;
        if (finding->cause == SL_CAUSE_UNROTATED_WRAP) {
            rotate(buffer);
            sl_say(&finding->change, "rotated the buffer to start at offset %" PRIu64,
                   buffer->fragments.items[0].offset);
        } else if (!finding->change.text) {
            sl_say(&finding->change, "marked the loss, so that no decode runs across it");
        }
    }
    return mended ? sl_survey_take(&exam->survey, exam->capture) : SL_OK;
}
