/* Reads a capture's buffers once, and hands out each source's bytes in pieces. The pieces of a
 * capture on disk, and their order, depend on nothing but the arguments of sl_reader_new. */
#ifndef SL_PIPELINE_READER_H
#define SL_PIPELINE_READER_H

#include "frame/bytes.h"
#include "input/capture.h"

/* The part of a capture to decode. Zeroed, it is everything. */
struct sl_selection {
    const bool *sources; /* by index; NULL for all */
    uint64_t tail_bytes; /* if not 0, only about this many bytes at the end of each buffer */
};

static inline bool sl_selects(struct sl_selection selection, size_t source)
{
    return !selection.sources || selection.sources[source];
}

/* How much of the capture a reader goes through. */
uint64_t sl_selected_bytes(const struct sl_capture *capture, struct sl_selection selection);

enum sl_piece_start {
    SL_PIECE_CONTINUES,
    SL_PIECE_RESTARTS,
    SL_PIECE_AFTER_LOSS,
    SL_PIECE_AFTER_BAD_FRAME
};

struct sl_piece {
    struct sl_bytes bytes; /* may be empty */
    uint32_t source;
    uint32_t fragment;
    enum sl_piece_start start;
    uint64_t loss_offset; /* for the two kinds of loss */
    bool last;            /* every selected source ends with such a piece */
};

struct sl_reader;

/* A piece is handed out once it holds `piece_bytes`. Returns NULL if memory runs out. */
struct sl_reader *sl_reader_new(const struct sl_capture *capture, struct sl_selection selection,
                                size_t piece_bytes);
void sl_reader_free(struct sl_reader *reader);

/* Swaps the next piece into `piece`, whose old storage the reader reuses; the caller releases the
 * last. Returns SL_OK, SL_END, SL_ERR_MEMORY, or SL_NEED_INPUT while a live buffer is idle. */
enum sl_status sl_reader_next(struct sl_reader *reader, struct sl_piece *piece);

/* Bytes of the capture read so far, and in all. */
uint64_t sl_reader_done(const struct sl_reader *reader);
uint64_t sl_reader_total(const struct sl_reader *reader);

#endif
