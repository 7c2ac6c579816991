#include "flow/graph.h"

#include "flow/blocks.h"
#include "flow/place.h"
#include "flow/run.h"
#include "flow/table.h"

#include <stdlib.h>

enum {
    FIRST_BLOCKS = 512,
    FIRST_SLOTS = 2048,
    FULL_BLOCKS = 224000, /* with its tables, about 80 MiB; a little more would double one */
    FULL_STEPS = 400000,
    SETTLE_BYTES = 1 << 30, /* a step's hits are 32 bits wide, and a byte adds at most one */
    FULL_VIEWS = 100000,
    FULL_WINDOW_BYTES = 32 << 20,
    SPAN_KIND_SHIFT = 29 /* a span's tag is its first block, with the kind of goal above */
};

#define SPAN_TAG UINT32_C(0x80000000)

static uint32_t fail(struct sl_graph *graph)
{
    graph->out_of_memory = true;
    return SL_BLOCK_LOST;
}

/* The arrays that blocks index share one table. */
#define BLOCK_BYTES                                                                                \
    (2 * sizeof(struct sl_range) + 2 * sizeof(struct sl_link) + sizeof(struct sl_block) +          \
     sizeof(struct sl_block_counts))

static bool grow_blocks(struct sl_graph *graph)
{
    size_t count = graph->block_count;
    size_t capacity = count ? SL_MAX(count * 2, 2 * SL_HUGE_PAGE / BLOCK_BYTES) : FIRST_BLOCKS;
    struct sl_range *ranges =
        capacity >> SPAN_KIND_SHIFT ? NULL : sl_table_new(capacity, BLOCK_BYTES);
    if (!ranges)
        return false;

    struct sl_block *blocks = (struct sl_block *)(ranges + 2 * capacity);
    struct sl_block_counts *counts = (struct sl_block_counts *)(blocks + capacity);
    struct sl_link *links = (struct sl_link *)(counts + capacity);
    if (count) {
        memcpy(ranges, graph->ranges, 2 * count * sizeof *ranges);
        memcpy(blocks, graph->blocks, count * sizeof *blocks);
        memcpy(counts, graph->counts, count * sizeof *counts);
        memcpy(links, graph->links, 2 * count * sizeof *links);
    }
    sl_table_free(graph->ranges, graph->block_capacity, BLOCK_BYTES);
    graph->ranges = ranges;
    graph->links = links;
    graph->blocks = blocks;
    graph->counts = counts;
    graph->block_capacity = (uint32_t)capacity;
    return true;
}

static uint32_t add_block(struct sl_graph *graph, uint32_t view, uint64_t address, enum sl_isa isa,
                          unsigned it_left)
{
    if (graph->block_count == graph->block_capacity && !grow_blocks(graph))
        return fail(graph);

    uint32_t block = graph->block_count++;
    struct sl_range *ranges = memset(sl_graph_range(graph, block), 0, 2 * sizeof *ranges);
    for (unsigned executed = 0; executed < 2; executed++) {
        ranges[executed].start = ranges[executed].end = address;
        ranges[executed].isa = (uint8_t)isa;
    }
    memset(graph->links + (size_t)block * 2, 0, 2 * sizeof *graph->links);
    graph->blocks[block] = (struct sl_block){.view = view, .it_before = (uint8_t)it_left};
    return block;
}

static struct sl_address_slot *probe(const struct sl_graph *graph, uint64_t address, uint32_t tag)
{
    uint32_t at = sl_address_home(address, tag, graph->index_mask);
    struct sl_address_slot *index = graph->index;

    while (index[at].block && (index[at].address != address || index[at].tag != tag))
        at = (at + 1) & graph->index_mask;
    return &index[at];
}

static bool resize_index(struct sl_graph *graph, uint32_t slots)
{
    struct sl_address_slot *old = graph->index;
    uint32_t old_slots = old ? graph->index_mask + 1 : 0;
    struct sl_address_slot *index = sl_table_new(slots, sizeof *index);

    if (!index)
        return false;
    graph->index = index;
    graph->index_mask = slots - 1;
    for (uint32_t i = 0; i < old_slots; i++)
        if (old[i].block)
            *probe(graph, old[i].address, old[i].tag) = old[i];
    sl_table_free(old, old_slots, sizeof *old);
    return true;
}

/* The key's slot, whose block is 0 if it is new; NULL if memory runs out. */
static struct sl_address_slot *claim_slot(struct sl_graph *graph, uint64_t address, uint32_t tag)
{
    uint32_t mask = graph->index_mask;

    if (graph->block_count >= mask / 2 &&
        !resize_index(graph, sl_table_next_size(mask + 1, sizeof *graph->index)))
        return NULL;
    return probe(graph, address, tag);
}

uint32_t sl_graph_find_target(struct sl_graph *graph, uint64_t address, uint32_t tag)
{
    struct sl_address_slot *home = &graph->index[sl_address_home(address, tag, graph->index_mask)];
    struct sl_address_slot *slot = probe(graph, address, tag), found = *slot;

    if (found.block) {
        *slot = *home;
        *home = found;
    }
    return found.block;
}

uint32_t sl_graph_block_at(struct sl_graph *graph, uint32_t view, uint64_t address, enum sl_isa isa,
                           unsigned it_left)
{
    uint32_t tag = sl_address_tag(view, isa, it_left);
    struct sl_address_slot *slot = claim_slot(graph, address, tag);

    if (!slot)
        return fail(graph);
    if (!slot->block)
        *slot =
            (struct sl_address_slot){address, tag, add_block(graph, view, address, isa, it_left)};
    return slot->block;
}

uint32_t sl_graph_span(struct sl_graph *graph, uint32_t start, struct sl_goal goal)
{
    uint32_t tag = SPAN_TAG | (uint32_t)goal.kind << SPAN_KIND_SHIFT | start;
    struct sl_address_slot *slot = claim_slot(graph, goal.value, tag);

    if (!slot)
        return fail(graph);
    if (slot->block)
        return slot->block;

    const struct sl_range *range = sl_graph_range(graph, start);
    const struct sl_block *first = &graph->blocks[start];
    uint32_t span = add_block(graph, first->view, range->start, range->isa, first->it_before);
    *slot = (struct sl_address_slot){goal.value, tag, span};
    return span;
}

uint32_t sl_graph_loose_block(struct sl_graph *graph, uint32_t view, const struct sl_range *range,
                              uint64_t target)
{
    uint32_t block = add_block(graph, view, range->start, range->isa, 0);

    for (unsigned executed = 0; block && executed < 2; executed++) {
        struct sl_range *copy = sl_graph_range(graph, block) + executed;
        memcpy(copy, range, sizeof *range);
        copy->executed = executed;
        graph->blocks[block].target = target;
    }
    return block;
}

/* With a block for every instruction, most of the cost of new code is the index. So once code has
 * overflowed the graph, blocks within a straight run stay out of it, and a jump into the run reads
 * the rest again. */
static uint32_t unlisted_successor(struct sl_graph *graph, uint32_t block)
{
    const struct sl_range *range = sl_graph_range(graph, block);
    const struct sl_block *from = &graph->blocks[block];
    const struct sl_link *links = &graph->links[(size_t)block * 2];
    uint32_t next = SL_MAX(links[false].next, links[true].next);

    return next ? next : add_block(graph, from->view, range->end, range->isa, from->it_after);
}

uint32_t sl_graph_link(struct sl_graph *graph, uint32_t block, bool executed)
{
    const struct sl_range *range = sl_graph_range(graph, block);
    const struct sl_block *from = &graph->blocks[block];
    uint32_t next;

    if (executed && range->waypoint == SL_WAYPOINT_INDIRECT)
        next = SL_BLOCK_AWAITED;
    else if (executed && range->waypoint == SL_WAYPOINT_DIRECT)
        next = sl_graph_block_at(graph, from->view, from->target, from->target_isa, 0);
    else if (range->waypoint == SL_WAYPOINT_NONE && graph->generation &&
             (graph->views.items[from->view].dialect & SL_DIALECT_EVERY_INSTRUCTION))
        next = unlisted_successor(graph, block);
    else
        next = sl_graph_block_at(graph, from->view, range->end, range->isa, from->it_after);
    graph->links[block * 2 + executed].next = next;
    return next;
}

static bool same_view(const struct sl_view *a, const struct sl_view *b)
{
    return a->code == b->code && a->owner == b->owner && a->thread == b->thread &&
           a->range_limit == b->range_limit && a->checks == b->checks && a->spaces == b->spaces &&
           a->dialect == b->dialect;
}

static uint64_t view_hash(const struct sl_view *view)
{
    uint64_t settings = (uint64_t)(uint32_t)view->thread << 32 | (uint32_t)view->checks << 16 |
                        (uint32_t)view->spaces << 8 | view->dialect;
    uint64_t where = (uint64_t)sl_hash((uintptr_t)view->code) << 30;

    return (where ^ (uint64_t)sl_hash(view->owner) << 15 ^ sl_hash(settings)) + view->range_limit;
}

uint32_t sl_graph_view(struct sl_graph *graph, const struct sl_view *view, bool fresh)
{
    uint64_t key = view_hash(view);
    uint64_t *number;

    while ((number = sl_map_at(&graph->view_index, key)) && *number &&
           !same_view(&graph->views.items[*number], view))
        key++;
    if (!number)
        return fail(graph);
    if (!*number || fresh) {
        struct sl_view copy = *view; /* it may be in the array that is about to move */
        if (!SL_APPEND(graph->views, copy))
            return fail(graph);
        *number = graph->views.count - 1;
    }
    return (uint32_t)*number;
}

/* View 0 and the two blocks that stand for no address need real entries, since counts land there.
 */
static void add_placeholders(struct sl_graph *graph)
{
    graph->views.items[0] = (struct sl_view){.thread = -1, .spaces = SL_SPACE_ANY};
    graph->views.count = 1;
    memset(graph->counts, 0, graph->block_count * sizeof *graph->counts);
    graph->block_count = 0;
    while (graph->block_count < SL_BLOCK_FIRST_REAL)
        add_block(graph, 0, 0, SL_ISA_A32, 0);
}

struct sl_graph *sl_graph_new(void)
{
    struct sl_graph *graph = calloc(1, sizeof *graph);

    if (!graph || !grow_blocks(graph) || !resize_index(graph, FIRST_SLOTS) ||
        !sl_memo_init(&graph->memo) || !SL_RESERVE(graph->views, 1)) {
        sl_graph_free(graph);
        return NULL;
    }
    add_placeholders(graph);
    return graph;
}

void sl_graph_free(struct sl_graph *graph)
{
    if (!graph)
        return;
    sl_table_free(graph->ranges, graph->block_capacity, BLOCK_BYTES);
    sl_table_free(graph->index, (size_t)graph->index_mask + 1, sizeof *graph->index);
    free(graph->views.items);
    sl_memo_release(&graph->memo);
    sl_windows_release(&graph->windows);
    sl_map_release(&graph->pairs);
    sl_map_release(&graph->stretches);
    sl_map_release(&graph->view_index);
    free(graph);
}

static void clear_around_flows(struct sl_graph *graph)
{
    SL_ARRAY(struct sl_flow_place) places = {0};

    for (struct sl_flow *flow = graph->flows; flow; flow = flow->next_attached) {
        if (!SL_RESERVE(places, 1)) {
            free(places.items);
            fail(graph);
            return;
        }
        sl_flow_save(flow, &places.items[places.count++]);
    }

    memset(graph->index, 0, ((size_t)graph->index_mask + 1) * sizeof *graph->index);
    sl_memo_clear(&graph->memo);
    sl_windows_release(&graph->windows);
    sl_map_release(&graph->pairs);
    sl_map_release(&graph->stretches);
    sl_map_release(&graph->view_index);
    add_placeholders(graph);
    graph->generation++;

    const struct sl_flow_place *place = places.items;
    for (struct sl_flow *flow = graph->flows; flow; flow = flow->next_attached)
        sl_flow_restore(flow, place++);
    free(places.items);
}

void sl_graph_clear(struct sl_graph *graph)
{
    sl_kept_ranges kept = {0};

    if (sl_trails_save(graph, &kept)) {
        clear_around_flows(graph);
        sl_trails_restore(graph, &kept);
    } else {
        fail(graph);
    }
    free(kept.items);
}

bool sl_graph_is_full(const struct sl_graph *graph)
{
    return graph->block_count > FULL_BLOCKS || graph->pairs.count > FULL_STEPS ||
           graph->views.count > FULL_VIEWS || graph->windows.bytes.count > FULL_WINDOW_BYTES ||
           graph->windows.list.count > UINT16_MAX || graph->windows.last_epoch > INT32_MAX;
}

size_t sl_graph_bytes(const struct sl_graph *graph)
{
    return graph->block_capacity * BLOCK_BYTES + graph->index_mask * sizeof *graph->index +
           graph->memo.mask * sizeof *graph->memo.steps +
           graph->memo.pool.capacity * sizeof *graph->memo.pool.items +
           graph->pairs.capacity * sizeof *graph->pairs.slots;
}

void sl_graph_settle_counts(struct sl_graph *graph)
{
    struct sl_memo *memo = &graph->memo;

    for (struct sl_step *step = memo->steps; step <= memo->steps + memo->mask; step++)
        if (step->hits)
            sl_graph_settle_step(graph, step);
    if (memo->passing.hits)
        sl_graph_settle_step(graph, &memo->passing);
    graph->unsettled_bytes = 0;
}

void sl_graph_tidy(struct sl_graph *graph)
{
    sl_memo_review(&graph->memo, graph->untidied_bytes);
    graph->unsettled_bytes += graph->untidied_bytes;
    graph->untidied_bytes = 0;
    if ((graph->unsettled_bytes > SETTLE_BYTES || graph->memo.count > FULL_STEPS) &&
        !graph->flows->options.ordered)
        sl_graph_settle_counts(graph);
    if (graph->memo.count > FULL_STEPS)
        sl_memo_clear(&graph->memo);
}
