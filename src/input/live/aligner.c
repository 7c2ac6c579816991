#include "input/live/aligner.h"

#include "system/clock.h"

enum { LOOK_MS = 20 };

static size_t bytes_to_next_frame(const struct sl_aligner *aligner, uint64_t offset)
{
    return (size_t)((aligner->phase - offset) % SL_FRAME_SIZE);
}

static void look(struct sl_aligner *aligner)
{
    size_t skip = bytes_to_next_frame(aligner, aligner->feed->received - sizeof aligner->latest);
    unsigned shift = sl_find_shift(aligner->capture, aligner->latest + skip);

    aligner->phase = (aligner->phase + shift) % SL_FRAME_SIZE;
    aligner->slipped = shift != 0;
    aligner->fresh = 0;
    aligner->last_look = sl_milliseconds();
}

static void remember(struct sl_aligner *aligner, const uint8_t *data, size_t size)
{
    size_t taken = SL_MIN(size, sizeof aligner->latest), kept = sizeof aligner->latest - taken;

    memmove(aligner->latest, aligner->latest + taken, kept);
    memcpy(aligner->latest + kept, data + size - taken, taken);
    aligner->fresh += taken;
}

enum sl_live_result sl_aligner_read(struct sl_aligner *aligner, const uint8_t **data, size_t *size)
{
    struct sl_fragment *rest = &aligner->rest;

    if (!rest->size && aligner->fresh >= sizeof aligner->latest &&
        sl_milliseconds() - aligner->last_look >= LOOK_MS)
        look(aligner);

    size_t to_next_frame = bytes_to_next_frame(aligner, aligner->feed->received - rest->size);
    if (aligner->slipped && !to_next_frame) {
        aligner->slipped = false;
        return SL_LIVE_SLIP;
    }
    if (!rest->size) {
        enum sl_live_result result = sl_feed_read(aligner->feed, &rest->data, &rest->size);
        if (result != SL_LIVE_DATA)
            return result;
        remember(aligner, rest->data, rest->size);
    }
    *data = rest->data;
    *size = aligner->slipped ? SL_MIN(to_next_frame, rest->size) : rest->size;
    rest->data += *size;
    rest->size -= *size;
    return SL_LIVE_DATA;
}
