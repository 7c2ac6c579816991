#include "input/infer/sample.h"

#include <stdlib.h>

enum {
    CHUNK = 8192,
    BYTES_PER_MARK = sizeof(struct sl_mark),
    LONGEST_SYNC = 10,
    ETM4_EXTRA_ZEROS = 6
};

struct sampler {
    struct sl_samples *samples;
    struct sl_demux *demux;
    size_t size;
    uint32_t fragment;
    uint32_t stretch;                    /* counts discontinuities, from 1 */
    uint32_t last_stretch[SL_TRACE_IDS]; /* in which each sample last grew */
    size_t examined[SL_TRACE_IDS];
    struct sl_samples *syncless; /* first bytes, set aside while a sync packet is looked for */
};

void sl_sample_release(struct sl_sample *sample)
{
    sl_bytes_release(&sample->bytes);
    free(sample->breaks.items);
    *sample = (struct sl_sample){0};
}

void sl_samples_free(struct sl_samples *samples)
{
    for (size_t id = 0; samples && id < SL_TRACE_IDS; id++)
        sl_sample_release(&samples->by_id[id]);
    free(samples);
}

uint64_t sl_samples_total(const struct sl_samples *samples)
{
    uint64_t total = 0;

    for (unsigned id = 1; id < SL_TRACE_IDS; id++)
        total += samples->by_id[id].total;
    return total;
}

/* Atoms can make a run of ones too, but STM's is followed by a zero nibble and another F. */
static bool ends_stm_sync(const uint8_t *ones, const uint8_t *end)
{
    while (ones + 1 < end && *ones == 0xff)
        ones++;
    return *ones == 0xf0 || (*ones == 0x0f && ones + 1 < end && ones[1] == 0x0f);
}

/* STM's sync packet holds a run of ones; every other ends with five zeros and 0x80. */
size_t sl_find_sync(const struct sl_sample *sample, size_t from)
{
    static const uint8_t ones[LONGEST_SYNC] = {0xff, 0xff, 0xff, 0xff, 0xff,
                                               0xff, 0xff, 0xff, 0xff, 0xff};
    static const uint8_t zeros[] = {0, 0, 0, 0, 0, 0x80};
    const uint8_t *data = sample->bytes.data.items;
    size_t size = sample->bytes.data.count;

    if (from >= size)
        return size;

    const uint8_t *found = memmem(data + from, size - from, zeros, sizeof zeros);
    size_t end = found ? (size_t)(found - data) : size;
    for (size_t more = 0; found && more < ETM4_EXTRA_ZEROS && end > from && !data[end - 1]; more++)
        end--;
    found = memmem(data + from, end - from, ones, sizeof ones);
    return found && ends_stm_sync(found, data + size) ? (size_t)(found - data) : end;
}

static void look_for_sync(struct sl_sample *sample, size_t from)
{
    if (sample->has_sync)
        return;

    size_t index = sl_find_sync(sample, from - SL_MIN(from, LONGEST_SYNC));
    sample->has_sync = index < sample->bytes.data.count;
    sample->sync_index = sample->has_sync ? index : 0;
}

static bool is_full(const struct sl_sample *sample, size_t size)
{
    return sample->bytes.data.count >= sample->sync_index + size ||
           sample->bytes.marks.count >= SL_MAX(size, CHUNK * 8) / BYTES_PER_MARK;
}

static bool start_afresh(struct sampler *sampler, unsigned id)
{
    struct sl_sample *sample = &sampler->samples->by_id[id];

    if (!sampler->syncless && !(sampler->syncless = calloc(1, sizeof *sampler->syncless)))
        return false;
    if (!sampler->syncless->by_id[id].bytes.data.count) {
        sampler->syncless->by_id[id] = *sample;
        *sample = (struct sl_sample){.total = sample->total};
    }
    sl_bytes_clear(&sample->bytes);
    sample->breaks.count = sampler->examined[id] = sampler->last_stretch[id] = 0;
    return true;
}

static bool examine_new_bytes(struct sampler *sampler, unsigned id)
{
    struct sl_sample *sample = &sampler->samples->by_id[id];
    struct sl_sample_break next = {sampler->examined[id], sampler->fragment};

    if (!sample->total) {
        sample->total = sample->bytes.data.count;
        sampler->samples->ids[sampler->samples->id_count++] = (uint8_t)id;
    }
    if (sampler->last_stretch[id] != sampler->stretch && !SL_APPEND(sample->breaks, next))
        return false;
    sampler->last_stretch[id] = sampler->stretch;
    look_for_sync(sample, sampler->examined[id]);
    sampler->examined[id] = sample->bytes.data.count;

    if (!is_full(sample, sampler->size))
        return true;
    if (sample->has_sync)
        sl_demux_route(sampler->demux, id, NULL);
    return sample->has_sync || start_afresh(sampler, id);
}

static bool read_part(struct sampler *sampler, struct sl_fragment part)
{
    for (size_t at = 0, used; at < part.size; at += used) {
        enum sl_demux_stop stop = sl_demux_feed(
            sampler->demux, part.data + at, SL_MIN(part.size - at, CHUNK), part.offset + at, &used);
        if (stop == SL_DEMUX_NO_MEMORY)
            return false;
        for (unsigned id = 0; id < SL_TRACE_IDS; id++)
            if (sampler->samples->by_id[id].bytes.data.count != sampler->examined[id] &&
                !examine_new_bytes(sampler, id))
                return false;
        sampler->stretch += stop != SL_DEMUX_CONSUMED;
        sampler->samples->barriers += stop == SL_DEMUX_BARRIER;
        sampler->samples->realignments += stop == SL_DEMUX_REALIGNED;
    }
    return true;
}

static bool read_buffer(struct sampler *sampler, const struct sl_buffer *buffer,
                        struct sl_sampling sampling)
{
    uint64_t position = 0; /* since the last restart */

    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        sl_demux_route(sampler->demux, id, &sampler->samples->by_id[id].bytes);
    SL_EACH (fragment, buffer->fragments) {
        if (fragment->start != SL_FRAGMENT_CONTINUES) {
            sl_demux_restart(sampler->demux);
            sampler->stretch++;
            position = 0;
        }
        uint64_t skipped = sampling.from - SL_MIN(sampling.from, fragment->offset);
        uint64_t end = SL_MIN(sampling.to - SL_MIN(sampling.to, fragment->offset), fragment->size);

        skipped -= SL_MIN(skipped, (position + skipped) % SL_DSTREAM_RECORD);
        position += fragment->size;
        sampler->fragment = (uint32_t)(fragment - buffer->fragments.items);
        if (skipped < end && sampling.from < fragment->offset + fragment->size &&
            !read_part(sampler, sl_fragment_part(*fragment, skipped, end - skipped)))
            return false;
    }
    return true;
}

static void finish_sample(struct sampler *sampler, unsigned id)
{
    struct sl_sample *sample = &sampler->samples->by_id[id];

    if (!sample->has_sync && sampler->syncless && sampler->syncless->by_id[id].bytes.data.count) {
        sl_sample_release(sample);
        *sample = sampler->syncless->by_id[id];
        sampler->syncless->by_id[id] = (struct sl_sample){0};
    }
    sample->total = sl_demux_bytes_seen(sampler->demux, id);
    while (sample->bytes.data.count && !SL_LAST(sample->bytes.data))
        sample->bytes.data.count--;
}

static bool fill(struct sl_samples *samples, const struct sl_buffer *buffer,
                 struct sl_sampling sampling)
{
    struct sampler sampler = {.samples = samples,
                              .demux = sl_demux_new(buffer->framing),
                              .size = sampling.size,
                              .stretch = 1};
    bool filled = sampler.demux && read_buffer(&sampler, buffer, sampling);

    for (size_t i = 0; filled && i < samples->id_count; i++)
        finish_sample(&sampler, samples->ids[i]);
    if (filled)
        samples->unknown_bytes = sl_demux_bytes_seen(sampler.demux, SL_ID_UNKNOWN);
    sl_samples_free(sampler.syncless);
    sl_demux_free(sampler.demux);
    return filled;
}

struct sl_samples *sl_samples_take(const struct sl_buffer *buffer, struct sl_sampling sampling)
{
    struct sl_samples *samples = calloc(1, sizeof *samples);

    if (samples && fill(samples, buffer, sampling))
        return samples;
    sl_samples_free(samples);
    return NULL;
}

static void empty(struct sl_samples *samples)
{
    while (samples->id_count) {
        struct sl_sample *sample = &samples->by_id[samples->ids[--samples->id_count]];

        *sample = (struct sl_sample){.bytes = sample->bytes, .breaks = sample->breaks};
        sl_bytes_clear(&sample->bytes);
        sample->breaks.count = 0;
    }
    samples->barriers = samples->realignments = 0;
}

bool sl_samples_refill(struct sl_samples **samples, struct sl_fragment bytes,
                       enum sl_framing framing)
{
    struct sl_buffer buffer = {.framing = framing, .fragments = {&bytes, 1, 1}};

    if (!*samples && !(*samples = calloc(1, sizeof **samples)))
        return false;
    empty(*samples);
    return fill(*samples, &buffer, (struct sl_sampling){.to = UINT64_MAX, .size = bytes.size + 1});
}

struct sl_samples *sl_samples_of(struct sl_fragment bytes, enum sl_framing framing, size_t size)
{
    struct sl_buffer buffer = {.framing = framing, .fragments = {&bytes, 1, 1}};

    return sl_samples_take(&buffer, (struct sl_sampling){.to = UINT64_MAX, .size = size});
}

struct sl_input sl_sample_stretch(const struct sl_sample *sample, size_t stretch, size_t limit)
{
    struct sl_input input = sl_input_of(&sample->bytes);

    input.size = SL_MIN(input.size, limit);
    if (stretch + 1 < sample->breaks.count)
        input.size = SL_MIN(input.size, sample->breaks.items[stretch + 1].index);
    input.at = SL_MIN(input.size, sample->breaks.items[stretch].index);
    return input;
}

void sl_sample_keep_synced(struct sl_sample *sample)
{
    uint8_t *data = sample->bytes.data.items;
    size_t size = 0, count = 0, sync = sample->sync_index;

    for (size_t i = 0; sample->has_sync && i < sample->breaks.count; i++) {
        struct sl_input stretch = sl_sample_stretch(sample, i, SIZE_MAX);

        sync = sync < stretch.at ? sl_find_sync(sample, stretch.at) : sync;
        if (sync >= stretch.size)
            continue;
        memmove(data + size, data + sync, stretch.size - sync);
        sample->breaks.items[count++].index = size;
        size += stretch.size - sync;
    }
    if (count) {
        sample->bytes.data.count = size;
        sample->breaks.count = count;
        sample->sync_index = 0;
    }
}

uint64_t sl_sample_offset(const struct sl_sample *sample, size_t index)
{
    struct sl_input input = sl_input_of(&sample->bytes);

    return sl_input_offset(&input, index);
}

size_t sl_leading_zeros(struct sl_fragment bytes)
{
    size_t count = 0;

    while (bytes.size - count >= 8 && !sl_load64(bytes.data + count))
        count += 8;
    count -= SL_MIN(count, SL_FRAME_SIZE); /* a sync packet begins with zeros */
    return count - count % SL_DSTREAM_RECORD;
}

size_t sl_size_without_padding(struct sl_fragment bytes)
{
    enum { NULL_ID_BYTE = 1 };
    size_t size = bytes.size;

    while (size && bytes.data[size - 1] <= NULL_ID_BYTE)
        size--;
    return size;
}
