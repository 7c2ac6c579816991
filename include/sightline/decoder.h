/* Turns trace into elements or packets. Use a decoder from one thread at a time; separate decoders
 * share no state. How the input is cut into pieces never changes what a source yields. */
#ifndef SIGHTLINE_DECODER_H
#define SIGHTLINE_DECODER_H

#include <sightline/capture.h>
#include <sightline/code.h>
#include <sightline/element.h>
#include <sightline/source.h>

struct sl_decoder;

/* A decoder for bytes that the caller feeds. `code` may be NULL, and must outlive the decoder.
 * Returns SL_OK, SL_ERR_MEMORY, SL_ERR_LIMIT, or SL_ERR_ARGUMENT: no source, two sources with one
 * trace ID, or several without frames. */
SL_API enum sl_status sl_decoder_new(enum sl_framing framing, const struct sl_source *sources,
                                     size_t source_count, const struct sl_code *code,
                                     struct sl_decoder **decoder);

/* A decoder for all of a capture, which must outlive it. Returns SL_OK, SL_ERR_LIMIT or
 * SL_ERR_MEMORY. */
SL_API enum sl_status sl_decoder_open(const struct sl_capture *capture,
                                      struct sl_decoder **decoder);

SL_API void sl_decoder_free(struct sl_decoder *decoder);

/* Lends the next piece of trace, of any size, until a read returns SL_NEED_INPUT.
 * Returns SL_ERR_ARGUMENT while the previous piece is still in use, or after the end. */
SL_API enum sl_status sl_decoder_feed(struct sl_decoder *decoder, const void *bytes, size_t size);

/* Says that no more trace will be fed, so that reads deliver what was held back. */
SL_API void sl_decoder_finish(struct sl_decoder *decoder);

/* Stores the next elements in out[0..capacity), each source in execution order.
 *
 * Damaged trace does not fail the call: it yields SL_ELEMENT_GAP, and decoding resumes.
 * Returns SL_OK with *count > 0, SL_NEED_INPUT, SL_END, SL_ERR_MEMORY, or SL_ERR_ARGUMENT if
 * capacity is 0 or packets have been read from this decoder. */
SL_API enum sl_status sl_decoder_read(struct sl_decoder *decoder, struct sl_element *out,
                                      size_t capacity, size_t *count);

/* What one source did next: table[order[0]] to table[order[count - 1]], and then one other element.
 * The pointers are valid until the decoder is next used. */
struct sl_sequence {
    const struct sl_range *table;
    const uint32_t *order;
    size_t count;                  /* may be 0 */
    const struct sl_element *then; /* never a range; may be NULL */
    uint32_t generation; /* while it stays the same, so does the range that each index stands for */
    uint32_t source;
    uint8_t trace_id;
};

/* Reads the same elements as sl_decoder_read, with the same results, but faster, since it copies
 * none of them. The two can be mixed. */
SL_API enum sl_status sl_decoder_read_sequence(struct sl_decoder *decoder,
                                               struct sl_sequence *sequence);

/* The pointers are valid until the decoder is next used. */
struct sl_packet {
    uint64_t offset; /* of its first byte in the capture */
    const uint8_t *bytes;
    size_t size;
    const char *text;
    uint32_t source;
    uint8_t trace_id;
    bool damaged; /* reserved, malformed or cut short */
};

/* Reads the next packet instead of elements; the results are those of sl_decoder_read. */
SL_API enum sl_status sl_decoder_read_packet(struct sl_decoder *decoder, struct sl_packet *packet);

#endif
