#include "input/infer/torn.h"

#include "input/infer/fit.h"
#include "input/infer/realign.h"

enum {
    MAIN_SHARE = 16,
    MANY_STRAYS = 4,
    BLOCK = 128,
    NO_PARITY = 2,
    COMMON_BLOCKS = 8 /* a common byte comes once in so many */
};

/* What lies in the blocks where it is clear which bytes can be IDs. */
struct census {
    uint64_t blocks[2]; /* by the parity of those bytes' offsets */
    uint64_t as_id[256], as_data[256];
};

static bool may_have_slipped(const struct sl_buffer *buffer, const struct sl_samples *samples)
{
    size_t strays = 0;

    for (unsigned id = 1; id < SL_TRACE_IDS; id++)
        strays += samples->by_id[id].total && !samples->by_id[id].has_sync;
    return buffer->framing == SL_FRAMING_FRAMES && (buffer->slips.count || strays >= MANY_STRAYS);
}

static bool is_main(const struct sl_sample *sample, uint64_t total_of_all)
{
    return sample->has_sync && sample->total > total_of_all / MAIN_SHARE;
}

/* Frames out of step often parse as some protocol, but seldom as that of their source. */
static bool realign_by_main_sources(struct sl_buffer *buffer, const struct sl_samples *samples,
                                    struct sl_trial trial, const struct sl_settings *stated)
{
    struct sl_parser_set parsers = {0};
    struct sl_source configs[MAIN_SHARE];
    uint64_t total = sl_samples_total(samples);
    size_t count = 0;

    for (unsigned id = 1; id < SL_TRACE_IDS; id++) {
        trial.sample = &samples->by_id[id];
        if (!is_main(trial.sample, total))
            continue;

        struct sl_source start = sl_settings_source(stated, (uint8_t)id);
        configs[count] = sl_fit_protocol(&trial, &start, stated).config;
        parsers.by_id[id] = &configs[count++];
    }

    bool done = !count || sl_realign_closely(&parsers, buffer, stated->has_frame_offset);
    return !sl_parser_set_release(&parsers) && done;
}

/* IDs lie in every second byte of a frame, so however frames are shifted, they are all at even
 * offsets or all at odd ones: those at which far fewer different values look like an ID. */
static unsigned parity_of_ids(const uint8_t *block)
{
    bool seen[2][SL_TRACE_IDS] = {0};
    unsigned kinds[2] = {0};

    for (size_t i = 0; i < BLOCK; i++) {
        bool *id = &seen[i % 2][block[i] >> 1];
        kinds[i % 2] += block[i] & !*id;
        *id |= block[i] & 1;
    }
    return kinds[0] * 2 < kinds[1] ? 0 : kinds[1] * 2 < kinds[0] ? 1 : NO_PARITY;
}

/* Trusts a block only if those on both sides agree with it. */
static void take_census(struct sl_fragment bytes, struct census *census)
{
    unsigned before = NO_PARITY, parity = NO_PARITY;

    for (size_t next = 0; next + BLOCK <= bytes.size; next += BLOCK) {
        unsigned after = parity_of_ids(bytes.data + next);

        if (parity != NO_PARITY && parity == before && parity == after) {
            for (size_t at = next - BLOCK; at < next; at++)
                (at % 2 == parity ? census->as_id : census->as_data)[bytes.data[at]]++;
            census->blocks[parity]++;
        }
        before = parity;
        parity = after;
    }
}

/* A stray can have many bytes and a sync packet, but only if it is also a common byte of data. */
static void drop_stray_ids(struct sl_samples *samples, const struct census *census)
{
    uint64_t total = sl_samples_total(samples), blocks = census->blocks[0] + census->blocks[1];

    for (unsigned id = 1; blocks && id < SL_TRACE_IDS; id++) {
        unsigned byte = id << 1 | 1;
        bool is_common = census->as_data[byte] * COMMON_BLOCKS >= blocks;

        if (!census->as_id[byte] && (is_common || !is_main(&samples->by_id[id], total)))
            sl_sample_release(&samples->by_id[id]);
    }
}

void sl_drop_stray_ids(struct sl_samples *samples, const struct sl_buffer *buffer)
{
    struct census census = {0};

    if (may_have_slipped(buffer, samples))
        take_census(buffer->unsplit, &census);
    drop_stray_ids(samples, &census);
}

/* A slip is only roughly placed, so the frames near one are left out, except for an ID that has
 * most of its bytes elsewhere but its only sync packet there. */
static struct sl_samples *sample_between_slips(struct sl_buffer *buffer,
                                               struct sl_sampling sampling)
{
    struct sl_samples *all = sl_samples_take(buffer, sampling);

    if (!all || buffer->fragments.count < 2)
        return all;
    sl_widen_slips(buffer);

    struct sl_samples *sound = sl_samples_take(buffer, sampling);
    for (unsigned id = 1; sound && id < SL_TRACE_IDS; id++) {
        struct sl_sample narrowed = sound->by_id[id];
        if (!narrowed.has_sync && all->by_id[id].has_sync &&
            narrowed.total * 2 > all->by_id[id].total) {
            sound->by_id[id] = all->by_id[id];
            all->by_id[id] = narrowed;
        }
    }
    sl_samples_free(all);
    return sound;
}

struct sl_samples *sl_sample_sound_frames(struct sl_buffer *buffer, size_t size,
                                          struct sl_trial *trial, const struct sl_settings *stated)
{
    const struct sl_sampling sampling = {.to = UINT64_MAX, .size = size};
    struct sl_samples *samples = sl_samples_take(buffer, sampling);

    if (!samples || !may_have_slipped(buffer, samples))
        return samples;

    struct census census = {0};
    if (!sl_settings_declare_ids(stated))
        take_census(buffer->unsplit, &census);
    drop_stray_ids(samples, &census);

    trial->is_torn = true;
    bool realigned = realign_by_main_sources(buffer, samples, *trial, stated);
    trial->is_torn = buffer->fragments.count > 1 || (census.blocks[0] && census.blocks[1]);
    sl_samples_free(samples);
    samples = realigned ? sample_between_slips(buffer, sampling) : NULL;
    if (samples)
        drop_stray_ids(samples, &census);
    return samples;
}
