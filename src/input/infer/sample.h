/* A bounded piece of every trace ID's bytes, on which to try hypotheses. */
#ifndef SL_INPUT_INFER_SAMPLE_H
#define SL_INPUT_INFER_SAMPLE_H

#include "frame/demux.h"
#include "input/capture.h"

/* The bytes from `index` on do not follow from those before. */
struct sl_sample_break {
    size_t index;
    uint32_t fragment;
};

struct sl_sample {
    struct sl_bytes bytes;
    SL_ARRAY(struct sl_sample_break) breaks; /* the first is at index 0 */
    uint64_t total;                          /* the ID's bytes in all that was read */
    size_t sync_index;                       /* of the first run of bytes like a sync packet */
    bool has_sync;
};

/* An unformatted buffer is all ID 0. */
struct sl_samples {
    struct sl_sample by_id[SL_TRACE_IDS];
    uint8_t ids[SL_TRACE_IDS]; /* those that were met */
    size_t id_count;
    uint64_t unknown_bytes; /* before the first ID, or after a discontinuity */
    uint64_t barriers, realignments;
};

/* Which capture offsets to read, and about how many bytes to keep for each ID. */
struct sl_sampling {
    uint64_t from, to;
    size_t size;
};

/* Each sample holds its ID's first sync packet, or else its first bytes, and no zeros at the end.
 * Returns NULL if memory runs out. */
struct sl_samples *sl_samples_take(const struct sl_buffer *buffer, struct sl_sampling sampling);
void sl_samples_free(struct sl_samples *samples);

/* Leaves it empty. */
void sl_sample_release(struct sl_sample *sample);

/* The bytes that were read under any ID but 0. */
uint64_t sl_samples_total(const struct sl_samples *samples);

/* The same for bytes that belong to no buffer yet. */
struct sl_samples *sl_samples_of(struct sl_fragment bytes, enum sl_framing framing, size_t size);

/* Takes all of the bytes, into the storage of earlier samples unless `*samples` is NULL. False if
 * memory runs out. The caller frees them either way. */
bool sl_samples_refill(struct sl_samples **samples, struct sl_fragment bytes,
                       enum sl_framing framing);

/* The ID under which a source's bytes are found. */
static inline unsigned sl_sample_id(enum sl_framing framing, const struct sl_source *source)
{
    return framing == SL_FRAMING_RAW ? 0 : source->trace_id;
}

/* The bytes from one break to the next, or to `limit` if that comes first. */
struct sl_input sl_sample_stretch(const struct sl_sample *sample, size_t stretch, size_t limit);

/* The index of the next run of bytes like a sync packet, or the sample's size. */
size_t sl_find_sync(const struct sl_sample *sample, size_t from);

/* Drops what lies between each break and the next sync packet, unless that is all. Its capture
 * offsets then mean nothing. */
void sl_sample_keep_synced(struct sl_sample *sample);

uint64_t sl_sample_offset(const struct sl_sample *sample, size_t index);

/* `size` bytes from `start` in the fragment, or as many as there are. */
static inline struct sl_fragment sl_fragment_part(struct sl_fragment whole, size_t start,
                                                  size_t size)
{
    start = SL_MIN(start, whole.size);
    return (struct sl_fragment){whole.data + start, SL_MIN(size, whole.size - start),
                                whole.offset + start, whole.start};
}

/* How many zeros come first, in whole DSTREAM records, so that frames stay aligned without them. */
size_t sl_leading_zeros(struct sl_fragment bytes);

/* The size without the zeros or the padding frames at the end; 0 if there is nothing else. */
size_t sl_size_without_padding(struct sl_fragment bytes);

#endif
