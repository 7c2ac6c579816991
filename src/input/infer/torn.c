#include "input/infer/torn.h"

#include "input/infer/salvage.h"

#include <stdlib.h>

enum { MANY_STRAYS = 4, HEAD = 512 << 10, LATE_WINDOW = 32 << 10 };

static bool may_be_torn(const struct sl_buffer *buffer, const struct sl_samples *samples)
{
    size_t strays = 0;

    if (buffer->framing != SL_FRAMING_FRAMES)
        return samples->realignments;
    for (unsigned id = 1; id < SL_TRACE_IDS; id++)
        strays += samples->by_id[id].total && !samples->by_id[id].has_sync;
    return buffer->slips.count || strays >= MANY_STRAYS;
}

/* The first place from `from` on where some ID's sample begins to be of use, or SIZE_MAX. */
static size_t next_debut(const struct sl_samples *samples, struct sl_fragment whole, size_t from)
{
    size_t next = SIZE_MAX;

    for (unsigned id = 1; id < SL_TRACE_IDS; id++) {
        const struct sl_sample *sample = &samples->by_id[id];
        if (!sample->bytes.data.count)
            continue;

        size_t at = (size_t)(sl_sample_offset(sample, sample->sync_index) - whole.offset);
        if (at >= from)
            next = SL_MIN(next, at);
    }
    return next;
}

/* A large buffer would take too long, so past its head this looks only where an ID first shows. */
static bool salvage_buffer(struct sl_salvage *salvage, const struct sl_buffer *buffer,
                           const struct sl_samples *samples)
{
    struct sl_fragment whole = buffer->slips.count ? buffer->unsplit : buffer->fragments.items[0];

    for (size_t at = next_debut(samples, whole, 0), size = HEAD; at < whole.size;
         size = LATE_WINDOW) {
        at -= SL_MIN(at, LATE_WINDOW / 4);
        at -= at % SL_DSTREAM_RECORD;
        if (!sl_salvage(salvage, sl_fragment_part(whole, at, size), buffer->framing))
            return false;
        at = next_debut(samples, whole, at + size - SL_DSTREAM_RECORD);
    }
    return true;
}

/* Returns `all` itself if its frames are all sound, and NULL if memory runs out. */
static struct sl_samples *sample_again(const struct sl_buffer *buffer, struct sl_samples *all,
                                       size_t size, bool *is_torn)
{
    struct sl_salvage salvage = {0};
    struct sl_samples *sound = NULL;

    if (!may_be_torn(buffer, all) || (buffer->fragments.count > 1 && !buffer->slips.count))
        return all;
    if (salvage_buffer(&salvage, buffer, all)) {
        *is_torn = buffer->fragments.count > 1 || salvage.slipped_oddly ||
                   (all->realignments && salvage.slipped && !salvage.met_noise);
        sound = *is_torn || salvage.met_noise
                    ? sl_samples_of(sl_salvaged(&salvage), SL_FRAMING_FRAMES, size)
                    : all;
    }
    free(salvage.frames.items);
    return sound;
}

struct sl_samples *sl_sample_sound_frames(const struct sl_buffer *buffer, size_t size,
                                          bool *is_torn)
{
    struct sl_samples *all =
        sl_samples_take(buffer, (struct sl_sampling){.to = UINT64_MAX, .size = size});
    struct sl_samples *sound = all ? sample_again(buffer, all, size, is_torn) : NULL;

    if (sound == all)
        return all;
    sl_samples_free(all);

    /* Bytes that no hypothesis can read would drown the differences between them. */
    for (unsigned id = 1; sound && id < SL_TRACE_IDS; id++)
        sl_sample_keep_synced(&sound->by_id[id]);
    return sound;
}

bool sl_drop_stray_ids(struct sl_samples *samples, const struct sl_buffer *buffer)
{
    bool is_torn;
    struct sl_samples *sound = sample_again(buffer, samples, 1, &is_torn);

    if (!sound || sound == samples)
        return sound;
    for (unsigned id = 1; id < SL_TRACE_IDS; id++)
        if (!sound->by_id[id].total)
            sl_sample_release(&samples->by_id[id]);
    sl_samples_free(sound);
    return true;
}
