/* Walks a block's instructions. This runs once for each block, never for each visit. */
#include "flow/blocks.h"
#include "flow/run.h"
#include "flow/stretch.h"

enum { IT_REACH = 4, IT_REACH_BYTES = 14 }; /* from an IT to the last instruction it can cover */
enum { LONG_WALK = 64 };                    /* instructions */

/* The code from `address` on that can be read without another lookup. */
struct cursor {
    struct sl_flow *flow;
    const struct sl_view *view;
    uint64_t address;
    const uint8_t *bytes;
    size_t left;
    size_t behind;   /* readable bytes before `bytes` */
    uint32_t window; /* the latest */
    unsigned windows;
};

/* In place, since copying fields that were just stored one by one stalls the processor. */
static void start_cursor(struct cursor *cursor, struct sl_flow *flow, uint64_t address)
{
    memset(cursor, 0, sizeof *cursor);
    cursor->flow = flow;
    cursor->view = &flow->graph->views.items[flow->view];
    cursor->address = address;
}

static void fill_from_reader(struct cursor *cursor, const struct sl_region *region)
{
    cursor->window = sl_window_at(cursor->flow, region, cursor->address);
    cursor->windows++;
    if (!cursor->window)
        return;

    const struct sl_windows *windows = &cursor->flow->graph->windows;
    const struct sl_window *window = &windows->list.items[cursor->window];
    cursor->behind = (size_t)(cursor->address - window->address);
    cursor->bytes = windows->bytes.items + window->bytes + cursor->behind;
    cursor->left = window->size - cursor->behind;
}

static bool fill(struct cursor *cursor)
{
    const struct sl_view *view = cursor->view;
    const struct sl_region *region = sl_code_find(view->code, cursor->address, view->spaces);

    cursor->left = cursor->behind = 0;
    if (region && region->bytes && !region->may_change) {
        cursor->behind = (size_t)(cursor->address - region->first);
        cursor->bytes = region->bytes + cursor->behind;
        cursor->left = (size_t)(region->last - cursor->address) + 1;
    } else if (region && (region->read || region->may_change)) {
        fill_from_reader(cursor, region);
    }
    return cursor->left;
}

static void advance(struct cursor *cursor, size_t size)
{
    cursor->address += size;
    cursor->bytes += size;
    cursor->left -= size;
}

/* Near the end of a region, an instruction may be cut short or go on in the next. */
static bool take_opcode_bytewise(struct cursor *cursor, enum sl_isa isa, uint32_t *opcode)
{
    *opcode = 0;
    for (unsigned i = 0; i < 4; i++) {
        if (i == 2 && sl_isa_is_thumb(isa) && sl_t32_size((uint16_t)*opcode) == 2)
            break;
        if (!cursor->left && !fill(cursor))
            return false;
        *opcode |= (uint32_t)*cursor->bytes << (8 * i);
        advance(cursor, 1);
    }
    return true;
}

static bool take_opcode(struct cursor *cursor, enum sl_isa isa, uint32_t *opcode)
{
    if (cursor->left < 4)
        return take_opcode_bytewise(cursor, isa, opcode);
    *opcode = sl_load32(cursor->bytes);
    advance(cursor, sl_isa_is_thumb(isa) ? sl_t32_size((uint16_t)*opcode) : 4);
    return true;
}

static void skip_plain_a64(struct cursor *cursor, struct sl_range *range)
{
    size_t most = SL_MIN(cursor->left / 4, cursor->view->range_limit - range->instructions);
    size_t count = 0;

    most = SL_MIN(most, (size_t)(-cursor->address % SL_STRETCH_BYTES) / 4);
    for (; count < most; count++) {
        uint32_t opcode = sl_load32(cursor->bytes + 4 * count);
        if (sl_a64_may_be_waypoint(opcode) || sl_a64_is_undefined(opcode))
            break;
    }
    if (count) {
        advance(cursor, 4 * count);
        range->end = cursor->address;
        range->instructions += (uint32_t)count;
        range->last_size = 4;
    }
}

/* Code can be entered inside an IT block, after an exception or at a sync point. Any halfword just
 * before it that looks like an IT is therefore reason enough not to call a branch unconditional. */
static bool may_follow_it(const struct cursor *cursor)
{
    /* What precedes a reader's window is not at hand. */
    if (cursor->windows && cursor->address % SL_WINDOW_BYTES < IT_REACH_BYTES &&
        cursor->behind == cursor->address % SL_WINDOW_BYTES)
        return true;
    for (size_t back = 2; back <= SL_MIN(cursor->behind, IT_REACH_BYTES); back += 2) {
        uint16_t halfword = sl_load16(cursor->bytes - back);
        if (halfword >> 8 == 0xbf && (halfword & 0xf))
            return true;
    }
    return false;
}

struct walk {
    struct cursor cursor;
    struct sl_goal goal;
    struct sl_range range;
    struct sl_block block;
    bool may_start_in_it;
    bool can_fail; /* the latest instruction may have a condition */
};

static void note_instruction(struct walk *walk, uint32_t opcode)
{
    struct sl_range *range = &walk->range;
    unsigned dialect = walk->cursor.view->dialect;
    struct sl_instruction instruction = sl_isa_classify(range->isa, opcode, range->end, dialect);
    bool in_it = walk->block.it_after;

    walk->block.it_after = in_it ? walk->block.it_after - 1 : instruction.it_length;
    walk->block.target = instruction.target;
    walk->block.target_isa = instruction.target_isa;
    walk->can_fail = instruction.conditional || in_it ||
                     (walk->may_start_in_it && range->instructions < IT_REACH);

    range->end += instruction.size;
    range->instructions++;
    range->last_size = instruction.size;
    range->waypoint = instruction.waypoint;
    range->role = instruction.role;
    range->conditional = instruction.conditional || (in_it && (dialect & SL_DIALECT_IT_CONDITIONS));
}

static bool reached_goal(const struct walk *walk)
{
    const struct sl_range *range = &walk->range;

    switch (walk->goal.kind) {
    case SL_GOAL_END: return range->end >= walk->goal.value;
    case SL_GOAL_THROUGH: return range->end > walk->goal.value;
    case SL_GOAL_COUNT:
        return range->instructions == walk->goal.value || sl_range_ends_in_branch(range);
    default:
        return range->waypoint != SL_WAYPOINT_NONE ||
               (walk->cursor.view->dialect & SL_DIALECT_EVERY_INSTRUCTION);
    }
}

static bool always_leaves(const struct walk *walk)
{
    const struct sl_range *range = &walk->range;
    bool to_next = range->waypoint == SL_WAYPOINT_DIRECT && walk->block.target == range->end;

    return sl_range_ends_in_branch(range) && !walk->can_fail && !to_next;
}

/* A span up to an exception holds no branch at all, since each would have had an atom. */
static bool contradicts_span(const struct walk *walk, bool at_goal)
{
    if (!(walk->cursor.view->checks & SL_CHECK_WRONG_ADDRESS))
        return false;
    if (walk->goal.kind == SL_GOAL_END)
        return sl_range_ends_in_branch(&walk->range);
    if (walk->goal.kind == SL_GOAL_THROUGH)
        return at_goal ? walk->range.waypoint == SL_WAYPOINT_NONE : always_leaves(walk);
    return false;
}

static bool must_execute(const struct walk *walk)
{
    const struct sl_range *range = &walk->range;
    unsigned checks = walk->cursor.view->checks;
    unsigned own_check = range->waypoint == SL_WAYPOINT_DIRECT ? SL_CHECK_DIRECT_NOT_TAKEN
                                                               : SL_CHECK_INDIRECT_NOT_TAKEN;

    if (range->isa == SL_ISA_T32 && (checks & SL_CHECK_SKIP_T32))
        return false;
    if (checks & SL_CHECK_ANY_NOT_TAKEN)
        return sl_range_ends_in_branch(range) && !walk->can_fail;
    return (checks & own_check) && always_leaves(walk);
}

static bool stays_short_of_goal(const struct walk *walk, struct sl_stretch stretch)
{
    uint32_t instructions = walk->range.instructions + stretch.instructions;

    if (instructions > walk->cursor.view->range_limit)
        return false;
    if (walk->goal.kind == SL_GOAL_COUNT)
        return instructions < walk->goal.value;
    return walk->goal.kind == SL_GOAL_WAYPOINT || walk->range.end + stretch.size < walk->goal.value;
}

/* Always leaves an instruction to read, which then describes the range's end. */
static void skip_stretches(struct walk *walk)
{
    struct cursor *cursor = &walk->cursor;
    struct sl_range *range = &walk->range;

    while (cursor->address % SL_STRETCH_BYTES < 4 && cursor->left >= SL_STRETCH_BYTES + 8 &&
           !cursor->windows) {
        struct sl_stretch stretch =
            sl_stretch_at(&cursor->flow->graph->stretches, cursor->bytes, cursor->address % 4,
                          range->isa, cursor->view->dialect, walk->block.it_after);

        if (!stretch.size || !stays_short_of_goal(walk, stretch))
            return;
        advance(cursor, stretch.size);
        range->end = cursor->address;
        range->instructions += stretch.instructions;
        walk->block.it_after = stretch.it_after;
    }
}

static enum sl_block_end walk_to_goal(struct walk *walk)
{
    struct sl_range *range = &walk->range;
    const struct sl_view *view = walk->cursor.view;
    bool is_a64 = range->isa == SL_ISA_A64;

    if (!fill(&walk->cursor))
        return SL_END_NO_CODE;
    if (range->isa == SL_ISA_JAZELLE)
        return SL_END_UNSUPPORTED_ISA;
    walk->may_start_in_it = sl_isa_is_thumb(range->isa) && may_follow_it(&walk->cursor);

    for (;;) {
        uint32_t opcode;

        if (is_a64 && walk->goal.kind == SL_GOAL_WAYPOINT)
            skip_plain_a64(&walk->cursor, range);
        if (SL_UNLIKELY(range->instructions >= LONG_WALK))
            skip_stretches(walk);
        if (!take_opcode(&walk->cursor, range->isa, &opcode))
            return SL_END_NO_CODE;
        if (is_a64 && sl_a64_is_undefined(opcode) && (view->checks & SL_CHECK_BAD_OPCODE))
            return SL_END_BAD_OPCODE;
        if (range->instructions == view->range_limit)
            return SL_END_RANGE_LIMIT;

        note_instruction(walk, opcode);
        bool at_goal = reached_goal(walk);
        if (contradicts_span(walk, at_goal))
            return SL_END_CONTRADICTION;
        if (at_goal)
            return SL_END_WAYPOINT;
    }
}

/* One of the two successors is linked and read next, and neither has been in the cache before. */
static void prefetch_successors(const struct sl_graph *graph, const struct walk *walk)
{
    uint32_t tag = sl_address_tag(walk->block.view, walk->range.isa, 0);
    uint64_t ahead = walk->block.target - walk->range.end;

    __builtin_prefetch(&graph->index[sl_address_home(walk->range.end, tag, graph->index_mask)]);
    __builtin_prefetch(&graph->index[sl_address_home(walk->block.target, tag, graph->index_mask)]);
    if (ahead < walk->cursor.left || -ahead <= walk->cursor.behind)
        __builtin_prefetch(walk->cursor.bytes + (ptrdiff_t)ahead);
}

void sl_read_block(struct sl_flow *flow, uint32_t block, struct sl_goal goal)
{
    struct sl_graph *graph = flow->graph;
    struct sl_range *ranges = sl_graph_range(graph, block);
    struct walk walk; /* filled by parts, since zeroing it whole costs as much as a short walk */

    start_cursor(&walk.cursor, flow, ranges->start);
    walk.goal = goal;
    walk.block = graph->blocks[block];
    walk.may_start_in_it = walk.can_fail = false;
    memcpy(&walk.range, ranges, sizeof *ranges);
    walk.block.it_after = walk.block.it_before;
    walk.block.end = (uint8_t)walk_to_goal(&walk);
    if (walk.block.end == SL_END_WAYPOINT) {
        prefetch_successors(graph, &walk);
        walk.block.must_execute = must_execute(&walk);
    } else if (walk.block.end == SL_END_NO_CODE) {
        walk.range.waypoint = SL_WAYPOINT_NONE;
        walk.range.role = SL_ROLE_NONE;
    }
    walk.block.from_reader = walk.cursor.windows;
    walk.block.window = walk.cursor.windows == 1 ? walk.cursor.window : 0;

    graph->blocks[block] = walk.block;
    memcpy(&ranges[0], &walk.range, sizeof *ranges);
    memcpy(&ranges[1], &walk.range, sizeof *ranges);
    ranges[1].executed = true;
}

void sl_recheck_block(struct sl_flow *flow, uint32_t block)
{
    const struct sl_range *range = sl_graph_range(flow->graph, block);
    bool stopped_early = flow->graph->blocks[block].end != SL_END_WAYPOINT;
    uint64_t left = range->end - range->start + (stopped_early ? 4 : 0);
    struct cursor cursor;

    start_cursor(&cursor, flow, range->start);
    while (fill(&cursor) && cursor.left < left) {
        left -= cursor.left;
        advance(&cursor, cursor.left);
    }
}
