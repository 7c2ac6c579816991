#include "tree/tree.h"

/* perf answers WAIT at least once in 1023 ranges of a source, so it seldom meets bulk decoding. */
enum { ELEMENTS_BEFORE_BULK = 4096 };

/* Up to this many bytes are copied to get padding behind them; a longer block is its own. */
enum { COPIED_BYTES = 1024 };

bool dcd_tree_init(struct dcd_tree *tree, uint32_t frame_flags, struct dcd_logger *logger)
{
    *tree = (struct dcd_tree){.sweep_at = SL_TRACE_IDS,
                              .elements_until_bulk = ELEMENTS_BEFORE_BULK,
                              .framed = frame_flags != 0,
                              .graph = sl_graph_new(),
                              .logger = logger};
    dcd_frames_init(&tree->frames, frame_flags);
    return tree->graph != NULL;
}

void dcd_tree_release(struct dcd_tree *tree)
{
    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        dcd_tree_remove(tree, &tree->decoders[id]);
    dcd_output_hold(&tree->frames.printer, NULL);
    sl_graph_free(tree->graph);
}

struct dcd_decoder **dcd_tree_slot(struct dcd_tree *tree, uint8_t trace_id)
{
    return &tree->decoders[tree->framed ? SL_MIN(trace_id, SL_ID_UNKNOWN) : 0];
}

static void drop_held(struct dcd_tree *tree)
{
    tree->current = NULL;
    tree->held.input.size = tree->held.input.at = 0;
}

void dcd_tree_remove(struct dcd_tree *tree, struct dcd_decoder **slot)
{
    struct dcd_decoder *decoder = *slot;

    if (!decoder)
        return;
    if (tree->current == decoder)
        drop_held(tree);
    *slot = NULL;
    dcd_output_hold(&decoder->sink.printer, NULL);
    dcd_output_hold(&decoder->monitor.printer, NULL);
    decoder->ops->destroy(decoder);
}

void dcd_tree_sweep(struct dcd_tree *tree, enum dcd_signal signal)
{
    tree->sweep = signal;
    tree->sweep_at = 0;
}

static bool signal_next(struct dcd_tree *tree)
{
    while (tree->sweep_at < SL_TRACE_IDS && !tree->current)
        tree->current = dcd_tree_decoder(tree, tree->sweep_at++);
    if (tree->current)
        tree->current->ops->signal(tree->current, tree->sweep);
    return tree->current != NULL;
}

bool dcd_tree_drain(struct dcd_tree *tree)
{
    while (OCSD_DATA_RESP_IS_CONT(tree->response)) {
        if (tree->current) {
            if (tree->current->ops->work(tree->current, &tree->held.input))
                tree->current = NULL;
        } else if (!signal_next(tree)) {
            return true;
        }
    }
    return false;
}

static bool may_run_ahead(const struct dcd_tree *tree)
{
    const struct dcd_decoder *decoder = tree->decoders[0];

    return !tree->has_waited && !decoder->watched && !OCSD_PROTOCOL_IS_CUSTOM(decoder->protocol);
}

/* What a WAIT leaves unread stays with the caller, so nothing is held. In bulk the last byte goes
 * alone, because a client that waits takes "all consumed" to mean that no FLUSH is needed. */
static void feed_unformatted(struct dcd_tree *tree, struct dcd_block *block)
{
    if (!dcd_tree_is_idle(tree) && !dcd_tree_drain(tree))
        return;
    while (block->at < block->size && OCSD_DATA_RESP_IS_CONT(tree->response)) {
        struct sl_mark mark = {.offset = (uint64_t)block->index + block->at};
        struct sl_input input = {.data = block->bytes + block->at,
                                 .size = block->size - block->at,
                                 .marks = &mark,
                                 .mark_count = 1};

        if (input.size <= COPIED_BYTES) {
            input.data = memcpy(tree->held.data, input.data, input.size);
            input.size -= input.size > 1 && may_run_ahead(tree);
        } else {
            input.size -= SL_PADDING;
        }
        if (!tree->decoders[0]->ops->work(tree->decoders[0], &input))
            tree->current = tree->decoders[0];
        block->at += input.at;
    }
}

static void feed(struct dcd_tree *tree, struct dcd_block *block)
{
    if (tree->framed)
        dcd_frames_feed(tree, block);
    else
        feed_unformatted(tree, block);
}

static void signal_all(struct dcd_tree *tree, enum dcd_signal signal)
{
    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        if (dcd_tree_decoder(tree, id))
            tree->decoders[id]->ops->signal(tree->decoders[id], signal);
}

static void flush(struct dcd_tree *tree)
{
    struct dcd_decoder *current = tree->current;

    if (tree->tells_of_flush)
        signal_all(tree, DCD_FLUSH);
    else if (current && current->ops->resume_ranges && !current->ops->resume_ranges(current))
        return;
    if (dcd_tree_drain(tree) && tree->framed)
        dcd_frames_feed(tree, &(struct dcd_block){0});
}

static void reset(struct dcd_tree *tree)
{
    drop_held(tree);
    tree->sweep_at = SL_TRACE_IDS;
    dcd_frames_reset(&tree->frames);
    signal_all(tree, DCD_RESET);
}

/* What is still held comes first. If the client waits in the middle of that, FLUSH goes on. */
static void end(struct dcd_tree *tree)
{
    tree->frames.ending = tree->framed;
    if (!tree->framed)
        dcd_tree_sweep(tree, DCD_END);
    feed(tree, &(struct dcd_block){0});
}

ocsd_datapath_resp_t dcd_tree_process(struct dcd_tree *tree, ocsd_datapath_op_t op,
                                      struct dcd_block *block)
{
    tree->response = OCSD_RESP_CONT;
    switch (op) {
    case OCSD_OP_DATA: feed(tree, block); break;
    case OCSD_OP_EOT: end(tree); break;
    case OCSD_OP_FLUSH: flush(tree); break;
    case OCSD_OP_RESET: reset(tree); break;
    default: return OCSD_RESP_FATAL_INVALID_OP;
    }
    tree->has_waited |= !OCSD_DATA_RESP_IS_CONT(tree->response);
    return tree->response;
}

ocsd_decode_stats_t *dcd_tree_statistics(const struct dcd_tree *tree, struct dcd_decoder *decoder)
{
    if (!dcd_is_etm4(decoder))
        return NULL;
    decoder->stats.version = OCSD_VER_NUM;
    decoder->stats.revision = OCSD_STATS_REVISION;
    decoder->stats.demux = tree->frames.stats;
    return &decoder->stats;
}
