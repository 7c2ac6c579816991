/* OpenCSD's decode tree on Sightline's decoders: trace is pushed in, and packets and elements come
 * out in capture order. The lister and the C API are both clients of it.
 *
 * Every step can stop at a WAIT, and is taken up again by dcd_tree_drain. */
#ifndef DCD_TREE_TREE_H
#define DCD_TREE_TREE_H

#include "flow/graph.h"
#include "text/logger.h"
#include "tree/decoder.h"
#include "tree/frames.h"

/* The caller's bytes, for the length of one call. */
struct dcd_block {
    const uint8_t *bytes;
    size_t size, at;
    ocsd_trc_index_t index; /* of bytes[0] */
};

enum { DCD_HELD_BYTES = 4096 };

/* Bytes of one source that have been consumed but not yet decoded. */
struct dcd_held {
    struct sl_input input;
    ocsd_trc_index_t indexes[DCD_HELD_BYTES + SL_FRAME_SIZE];
    uint8_t data[DCD_HELD_BYTES + SL_PADDING];
};

struct dcd_tree {
    FnTraceElemIn on_element;
    const void *element_context;
    ocsd_datapath_resp_t response; /* the highest of this call */
    struct dcd_decoder *current;   /* has work left, on `held` or of its own */

    enum dcd_signal sweep; /* is going to each decoder in turn */
    unsigned sweep_at;     /* the next one's slot, or SL_TRACE_IDS */

    /* A WAIT must say exactly how much was consumed, which costs speed. So trace is decoded in
     * large pieces once this many elements have passed without any WAIT. */
    size_t elements_until_bulk;
    bool has_waited;

    bool framed;
    bool tells_of_flush; /* some decoder or sink wants to know */
    bool code_changed;   /* since the graph was built */
    bool uncached;       /* a reader's code may change between any two packets */
    struct sl_graph *graph;
    struct dcd_logger *logger;
    struct dcd_decoder *decoders[SL_TRACE_IDS + 1]; /* by trace ID; without frames, in slot 0 */
    struct dcd_frames frames;
    struct dcd_held held;
};

/* `frame_flags` are OCSD_DFRMTR_*, or 0 for one unformatted source. False if memory runs out. */
bool dcd_tree_init(struct dcd_tree *tree, uint32_t frame_flags, struct dcd_logger *logger);
void dcd_tree_release(struct dcd_tree *tree);

/* Where the decoder of a trace ID is kept. */
struct dcd_decoder **dcd_tree_slot(struct dcd_tree *tree, uint8_t trace_id);
void dcd_tree_remove(struct dcd_tree *tree, struct dcd_decoder **slot);

/* `block` is only for DATA, and may have any size. Its `at` says how much was consumed. */
ocsd_datapath_resp_t dcd_tree_process(struct dcd_tree *tree, ocsd_datapath_op_t op,
                                      struct dcd_block *block);

/* Whether a FLUSH is sure to do nothing. */
static inline bool dcd_tree_is_idle(const struct dcd_tree *tree)
{
    return tree->has_waited && !tree->current && !tree->framed && !tree->tells_of_flush &&
           tree->sweep_at == SL_TRACE_IDS;
}

/* NULL for a protocol that keeps none. */
ocsd_decode_stats_t *dcd_tree_statistics(const struct dcd_tree *tree, struct dcd_decoder *decoder);

/* ---- For decoders and frames ---- */

/* Finishes what was interrupted; false if the client stops that again. */
bool dcd_tree_drain(struct dcd_tree *tree);

/* Sends a signal to each decoder as the tree is drained. */
void dcd_tree_sweep(struct dcd_tree *tree, enum dcd_signal signal);

/* The one that receives a slot's trace, or NULL. */
SL_INLINE struct dcd_decoder *dcd_tree_decoder(const struct dcd_tree *tree, unsigned slot)
{
    return tree->frames.hidden[slot] ? NULL : tree->decoders[slot];
}

/* Notes a response, and says whether the call may go on. */
SL_INLINE bool dcd_tree_respond(struct dcd_tree *tree, ocsd_datapath_resp_t response)
{
    tree->response = SL_MAX(tree->response, response);
    return OCSD_DATA_RESP_IS_CONT(tree->response);
}

/* Counts elements, or a sink's packets, towards decoding in bulk. */
SL_INLINE void dcd_tree_count(struct dcd_tree *tree, size_t count)
{
    tree->elements_until_bulk -= SL_MIN(tree->elements_until_bulk, count);
}

SL_INLINE bool dcd_tree_in_bulk(const struct dcd_tree *tree)
{
    return !tree->elements_until_bulk && !tree->has_waited;
}

#endif
