#include "tree/frames.h"

#include "text/printer.h"
#include "tree/tree.h"

void dcd_frames_init(struct dcd_frames *frames, uint32_t flags)
{
    *frames = (struct dcd_frames){.flags = flags, .unpack = sl_unpack_for(SL_VECTOR_BASE)};
    dcd_frames_reset(frames);
}

void dcd_frames_reset(struct dcd_frames *frames)
{
    frames->trace_id = SL_ID_UNKNOWN;
    frames->run_count = frames->next_run = 0;
    frames->ending = false;
    frames->port = (struct sl_port){0};
}

static bool prints(const struct dcd_frames *frames, uint32_t kinds)
{
    return frames->printer && (frames->flags & kinds);
}

static void split(struct dcd_frames *frames, const uint8_t *frame, ocsd_trc_index_t base)
{
    frames->run_count = sl_frame_split(frame, &frames->trace_id, frames->runs);
    frames->next_run = 0;
    frames->base = base;
    frames->stats.frame_bytes += SL_FRAME_SIZE;
    for (size_t i = 0; i < frames->run_count; i++)
        frames->stats.frame_bytes -= frames->runs[i].size;
}

/* No source's next bytes follow from its last. */
static void break_sources(struct dcd_tree *tree)
{
    tree->frames.trace_id = SL_ID_UNKNOWN;
    dcd_tree_sweep(tree, DCD_BREAK);
}

static void report_bad_sync(struct dcd_tree *tree, ocsd_trc_index_t index, const char *message)
{
    struct dcd_error error = dcd_plain_error(OCSD_ERR_DFMTR_BAD_FHSYNC, message);

    error.index = index;
    dcd_log_error(tree->logger, "DFMT_CSFRAMES", error);
    dcd_tree_respond(tree, OCSD_RESP_ERR_CONT);
    break_sources(tree);
}

static bool begins_barrier(const struct dcd_frames *frames, const uint8_t *frame)
{
    return (frames->flags & OCSD_DFRMTR_RESET_ON_4X_FSYNC) && sl_load32(frame) == SL_FSYNC;
}

static void take_barrier(struct dcd_tree *tree, struct dcd_block *block)
{
    ocsd_trc_index_t index = block->index + (ocsd_trc_index_t)block->at;
    const uint8_t *start = block->bytes + block->at;
    size_t size = 0;

    while (block->size - block->at - size >= SL_FRAME_SIZE && sl_frame_is_barrier(start + size))
        size += SL_FRAME_SIZE;
    if (size) {
        break_sources(tree);
    } else {
        size = SL_FRAME_SIZE;
        report_bad_sync(tree, index, "Incorrect FSYNC frame reset pattern");
    }
    if (prints(&tree->frames, OCSD_DFRMTR_PACKED_RAW_OUT | OCSD_DFRMTR_UNPACKED_RAW_OUT))
        dcd_print_frame_bytes(tree->frames.printer, OCSD_FRM_FSYNC, index, start, size);
    tree->frames.stats.frame_bytes += size;
    block->at += size;
}

static void take_aligned_frame(struct dcd_tree *tree, struct dcd_block *block)
{
    struct dcd_frames *frames = &tree->frames;
    ocsd_trc_index_t index = block->index + (ocsd_trc_index_t)block->at;
    const uint8_t *frame = block->bytes + block->at;

    if (block->size - block->at < SL_FRAME_SIZE) {
        block->at = block->size;
    } else if (begins_barrier(frames, frame)) {
        take_barrier(tree, block);
    } else {
        if (prints(frames, OCSD_DFRMTR_PACKED_RAW_OUT))
            dcd_print_frame_bytes(frames->printer, OCSD_FRM_PACKED, index, frame, SL_FRAME_SIZE);
        split(frames, frame, index);
        block->at += SL_FRAME_SIZE;
    }
}

static void take_port_frame(struct dcd_tree *tree, struct dcd_block *block)
{
    struct dcd_frames *frames = &tree->frames;
    const struct sl_port_frame *frame = &frames->port.frame;
    uint64_t offset = (uint64_t)block->index + block->at;
    const uint8_t *bytes = block->bytes + block->at;
    size_t used;
    enum sl_port_event event =
        sl_port_next(&frames->port, bytes, block->size - block->at, offset, &used);

    block->at += used;
    if (frames->port.aligned && prints(frames, OCSD_DFRMTR_PACKED_RAW_OUT)) {
        size_t skipped = frame->start - offset < used ? (size_t)(frame->start - offset) : 0;
        dcd_print_frame_bytes(frames->printer, OCSD_FRM_PACKED,
                              (ocsd_trc_index_t)(offset + skipped), bytes + skipped,
                              used - skipped);
    }
    if (event == SL_PORT_FRAME) {
        frames->stats.frame_bytes += frame->fsyncs * 4 + frame->hsyncs * 2;
        split(frames, frame->bytes, (ocsd_trc_index_t)frame->base);
    } else if (event == SL_PORT_LOST) {
        report_bad_sync(tree, (ocsd_trc_index_t)(offset + used - 1),
                        "Bad FSYNC start in frame or invalid ID (0x7F).");
    }
}

static uint64_t *counter_of(struct dcd_tree *tree, unsigned trace_id)
{
    ocsd_demux_stats_t *stats = &tree->frames.stats;

    if (dcd_tree_decoder(tree, trace_id))
        return &stats->valid_id_bytes;
    if (trace_id == SL_ID_UNKNOWN)
        return &stats->unknown_id_bytes;
    return sl_trace_id_is_source(trace_id) ? &stats->no_id_bytes : &stats->reserved_id_bytes;
}

/* Counts in up to a frame's bytes, which are already in place. */
static void hold(struct dcd_held *held, ocsd_trc_index_t index, size_t size)
{
    ocsd_trc_index_t *indexes = held->indexes + held->input.size;

    for (unsigned i = 0; i < SL_FRAME_SIZE; i++)
        indexes[i] = index + i;
    held->input.size += size;
}

static void take_run(struct dcd_tree *tree)
{
    struct dcd_frames *frames = &tree->frames;
    const struct sl_frame_run *run = &frames->runs[frames->next_run++];
    struct dcd_decoder *decoder = dcd_tree_decoder(tree, run->trace_id);

    *counter_of(tree, run->trace_id) += run->size;
    if (prints(frames, OCSD_DFRMTR_UNPACKED_RAW_OUT) && !frames->hidden[run->trace_id])
        dcd_print_run(frames->printer, frames->base, run);
    if (!decoder || !run->size)
        return;
    if (!tree->current) {
        tree->current = decoder;
        tree->held.input =
            (struct sl_input){.data = tree->held.data, .offsets = tree->held.indexes};
    }
    memcpy(tree->held.data + tree->held.input.size, run->data, SL_FRAME_DATA);
    hold(&tree->held, frames->base + run->index, run->size);
}

static bool holds_no_id(const uint8_t *frame)
{
    return !((sl_load64(frame) | sl_load64(frame + 8)) & UINT64_C(0x0001000100010001));
}

/* Takes frames of the current source by vector, as far as the next ID byte. */
static bool take_plain_frames(struct dcd_tree *tree, struct dcd_block *block)
{
    struct dcd_frames *frames = &tree->frames;
    const uint8_t *start = block->bytes + block->at;
    size_t limit = SL_MIN((DCD_HELD_BYTES - tree->held.input.size) / SL_FRAME_DATA,
                          (block->size - block->at - 1) / SL_FRAME_SIZE);
    uint8_t ids[DCD_HELD_BYTES / SL_FRAME_DATA];
    size_t count = 0;

    while (count < limit && holds_no_id(start + count * SL_FRAME_SIZE))
        count++;
    if (!count || dcd_tree_decoder(tree, frames->trace_id) != tree->current)
        return false;

    frames->unpack(start, count, tree->held.data + tree->held.input.size, ids);
    for (size_t i = 0; i < count; i++, block->at += SL_FRAME_SIZE)
        hold(&tree->held, block->index + (ocsd_trc_index_t)block->at, SL_FRAME_DATA);
    frames->stats.valid_id_bytes += count * SL_FRAME_DATA;
    frames->stats.frame_bytes += count;
    return true;
}

/* Adds to what is held until another decoder's bytes come. The block's last frame is left alone,
 * because a client that waits takes "all consumed" to mean that no FLUSH is needed. */
static void gather(struct dcd_tree *tree, struct dcd_block *block)
{
    struct dcd_frames *frames = &tree->frames;
    const struct sl_input *held = &tree->held.input;

    while (held->size <= DCD_HELD_BYTES - SL_FRAME_DATA) {
        if (frames->next_run < frames->run_count) {
            const struct dcd_decoder *next =
                dcd_tree_decoder(tree, frames->runs[frames->next_run].trace_id);
            if (next && next != tree->current)
                return;
            take_run(tree);
        } else if (!(frames->flags & OCSD_DFRMTR_FRAME_MEM_ALIGN) ||
                   block->size - block->at <= SL_FRAME_SIZE ||
                   begins_barrier(frames, block->bytes + block->at)) {
            return;
        } else if (!take_plain_frames(tree, block)) {
            take_aligned_frame(tree, block);
        }
    }
}

/* A custom decoder is told one index for all the bytes that it is given. */
static bool may_gather(const struct dcd_tree *tree)
{
    return tree->current && !OCSD_PROTOCOL_IS_CUSTOM(tree->current->protocol) &&
           !tree->frames.printer && dcd_tree_in_bulk(tree);
}

void dcd_frames_feed(struct dcd_tree *tree, struct dcd_block *block)
{
    struct dcd_frames *frames = &tree->frames;

    while (dcd_tree_drain(tree)) {
        if (frames->next_run < frames->run_count) {
            take_run(tree);
            if (may_gather(tree))
                gather(tree, block);
        } else if (frames->ending) {
            frames->ending = false;
            dcd_tree_sweep(tree, DCD_END);
        } else if (block->at == block->size) {
            return;
        } else if (frames->flags & OCSD_DFRMTR_FRAME_MEM_ALIGN) {
            take_aligned_frame(tree, block);
        } else {
            take_port_frame(tree, block);
        }
    }
}
