/* A flow's life, and the elements that it reports. */
#include "flow/follow.h"

#include <stdlib.h>

void sl_totals_add(struct sl_totals *sum, const struct sl_totals *more)
{
    sum->bytes += more->bytes;
    sum->unsynced_bytes += more->unsynced_bytes;
    sum->instructions += more->instructions;
    sum->ranges += more->ranges;
    sum->cycles += more->cycles;
    sum->atoms_lost += more->atoms_lost;
    sum->syncs += more->syncs;
    sum->reserved_packets += more->reserved_packets;
    sum->gaps += more->gaps;
    for (size_t i = 0; i < SL_COUNT_OF(sum->gaps_by_reason); i++)
        sum->gaps_by_reason[i] += more->gaps_by_reason[i];
    for (size_t i = 0; i < SL_COUNT_OF(sum->elements); i++)
        sum->elements[i] += more->elements[i];
}

bool sl_flow_attach(struct sl_flow *flow, struct sl_graph *graph)
{
    flow->graph = graph;
    flow->next_attached = graph->flows;
    graph->flows = flow;
    flow->weight = 1;
    flow->facts.context.process = flow->facts.context.thread = -1;
    sl_flow_choose_code(flow);
    sl_flow_distrust_reader(flow);
    sl_flow_clear_trail(flow);
    /* A run points into the edges even when it only counts. */
    return SL_RESERVE(flow->trail.edges, 1) && sl_flow_reserve_edges(flow) && !graph->out_of_memory;
}

void sl_flow_detach(struct sl_flow *flow)
{
    if (flow->graph) {
        struct sl_flow **link = &flow->graph->flows;
        while (*link != flow)
            link = &(*link)->next_attached;
        *link = flow->next_attached;
    }
    free(flow->trail.edges.items);
    free(flow->trail.stamps.items);
    free(flow->trail.events.items);
}

void sl_flow_clear_trail(struct sl_flow *flow)
{
    flow->trail.edges.count = flow->trail.events.count = 0;
    flow->trail.context = flow->facts.context;
    flow->trail.timestamp = flow->facts.timestamp;
    flow->paused = false;
}

bool sl_flow_reserve_edges(struct sl_flow *flow)
{
    struct sl_trail *trail = &flow->trail;
    size_t needed = SL_MAX(trail->edges.count, SL_TRAIL_EDGES) + SL_TRAIL_SLACK;

    if (!flow->options.ordered || trail->edges.capacity >= needed)
        return true;

    size_t capacity = trail->edges.capacity;
    if ((!flow->options.stamps ||
         sl_array_grow(&trail->stamps.items, &capacity, needed, sizeof(uint32_t))) &&
        sl_array_grow(&trail->edges.items, &trail->edges.capacity, needed, sizeof(uint32_t)))
        return true;
    flow->graph->out_of_memory = true;
    return false;
}

/* Counts an element, and returns its place in the trail if it is to be kept. */
SL_INLINE struct sl_element *add_element(struct sl_flow *flow, enum sl_element_kind kind)
{
    struct sl_trail *trail = &flow->trail;

    flow->totals.elements[kind]++;
    if (!(flow->options.kinds & SL_KIND_BIT(kind)))
        return NULL;
    if (!SL_RESERVE(trail->events, 1)) {
        flow->graph->out_of_memory = true;
        return NULL;
    }

    struct sl_event *event = &trail->events.items[trail->events.count++];
    event->after = (uint32_t)trail->edges.count;
    event->payer = SL_NO_PAYER;
    return &event->element;
}

void sl_flow_emit(struct sl_flow *flow, const struct sl_element *element)
{
    struct sl_element *kept = add_element(flow, element->kind);

    if (kept) {
        *kept = *element;
        kept->trace_id = flow->trace_id;
        kept->source = flow->source;
    }
    if (flow->chooser.tells_turns && element->kind == SL_ELEMENT_TRACE_ON) {
        flow->facts.turn = element->offset;
        sl_flow_choose_code(flow);
    }
}

void sl_flow_clear_returns(struct sl_flow *flow)
{
    memset(flow->stack, 0, sizeof flow->stack);
    flow->facts.stack_incomplete = false;
}

void sl_flow_lose_address(struct sl_flow *flow)
{
    flow->block = flow->missed_block = SL_BLOCK_LOST;
    flow->last_edge = 0;
    flow->facts.expects_vector = false;
}

void sl_flow_drop_atoms(struct sl_flow *flow, uint64_t count)
{
    if (!count)
        return;
    flow->totals.atoms_lost += count;
    sl_flow_count(flow, &flow->graph->counts[flow->missed_block].atoms_lost, count);
    flow->facts.expects_vector = false;

    /* Any of them may have been a call or a return. */
    if ((flow->dialect & SL_DIALECT_RETURN_STACK) &&
        flow->stack[flow->stack_top % SL_RETURN_STACK_SLOTS])
        sl_flow_clear_returns(flow);
    flow->facts.stack_incomplete = flow->dialect & SL_DIALECT_RETURN_STACK;
}

void sl_flow_gap(struct sl_flow *flow, struct sl_gap gap, uint64_t offset)
{
    bool lacks_code = gap.reason == SL_GAP_NO_CODE || gap.reason == SL_GAP_UNSUPPORTED_ISA ||
                      gap.reason == SL_GAP_NO_ADDRESS;
    uint32_t missed_block = gap.reason == SL_GAP_NO_ADDRESS ? flow->missed_block : SL_BLOCK_LOST;

    gap.continues = lacks_code && sl_flow_in_gap(flow);
    flow->facts.in_gap = lacks_code;
    flow->ranges_at_gap = flow->totals.ranges;
    flow->last_gap_reason = gap.reason;
    flow->totals.gaps += !gap.continues;
    flow->totals.gaps_by_reason[gap.reason]++;
    sl_flow_emit(flow, &(struct sl_element){.kind = SL_ELEMENT_GAP, .gap = gap, .offset = offset});
    sl_flow_lose_address(flow);
    flow->missed_block = missed_block;
    flow->paused |= gap.reason == SL_GAP_NO_CODE && flow->options.pause_at_context;
}

void sl_flow_bad_packet(struct sl_flow *flow, enum sl_gap_reason reason, const uint8_t *bytes,
                        size_t size, uint64_t offset)
{
    struct sl_gap gap = {.reason = (uint8_t)reason};

    gap.byte_count = (uint8_t)SL_MIN(size, sizeof gap.bytes);
    memcpy(gap.bytes, bytes, gap.byte_count);
    sl_flow_gap(flow, gap, offset);
}

bool sl_flow_mismatch(struct sl_flow *flow, enum sl_gap_reason reason, uint64_t address,
                      uint64_t offset)
{
    struct sl_gap gap = {.reason = (uint8_t)reason, .address = address, .has_address = true};

    sl_flow_gap(flow, gap, offset);
    sl_flow_clear_returns(flow);
    flow->facts.stack_incomplete = flow->dialect & SL_DIALECT_RETURN_STACK;
    return !flow->options.resync_on_mismatch;
}

void sl_flow_unsynced(struct sl_flow *flow, enum sl_unsync_reason reason, uint64_t offset)
{
    struct sl_element element = {
        .kind = SL_ELEMENT_UNSYNCED, .unsync_reason = reason, .offset = offset};

    sl_flow_emit(flow, &element);
    sl_flow_lose_address(flow);
    sl_flow_clear_returns(flow);
    sl_flow_distrust_reader(flow);
    flow->facts.interrupted_at = flow->facts.interrupted_it = 0;
}

void sl_flow_cycles(struct sl_flow *flow, struct sl_cycles cycles, uint64_t offset)
{
    sl_flow_cycles_of(flow, cycles.of_next ? SL_NEXT_RANGE_PAYS : SL_LATEST_RANGE_PAYS, cycles,
                      offset);
}

void sl_flow_list_cycles(struct sl_flow *flow, size_t after, enum sl_payer payer,
                         struct sl_cycles cycles, uint64_t offset)
{
    struct sl_element *kept = add_element(flow, SL_ELEMENT_CYCLES);

    flow->totals.cycles += cycles.count;
    if (!kept)
        return;
    /* Built in place: copying fields that were only just stored would stall. */
    *kept = (struct sl_element){SL_ELEMENT_CYCLES, flow->trace_id, flow->source, .cycles = cycles,
                                .offset = offset};
    SL_LAST(flow->trail.events).after = (uint32_t)after;
    SL_LAST(flow->trail.events).payer = (uint8_t)payer;
}

void sl_flow_cycles_of(struct sl_flow *flow, enum sl_payer payer, struct sl_cycles cycles,
                       uint64_t offset)
{
    uint32_t block = payer == SL_NEXT_RANGE_PAYS     ? flow->block
                     : payer == SL_LATEST_RANGE_PAYS ? flow->last_edge / 2
                                                     : SL_BLOCK_LOST;

    sl_flow_count(flow, &flow->graph->counts[block].cycles, cycles.count);
    flow->prepaid_cycles = payer == SL_NEXT_RANGE_PAYS ? cycles.count : 0;
    sl_flow_list_cycles(flow, flow->trail.edges.count,
                        block >= SL_BLOCK_FIRST_REAL ? payer : SL_NO_PAYER, cycles, offset);
}

void sl_flow_exception_in_place(struct sl_flow *flow, const struct sl_exception *exception,
                                uint64_t offset)
{
    struct sl_element element = {
        .kind = SL_ELEMENT_EXCEPTION, .exception = *exception, .offset = offset};
    uint8_t it_left = flow->graph->blocks[flow->block].it_before;

    if (it_left) {
        flow->facts.interrupted_at = sl_flow_position(flow)->start;
        flow->facts.interrupted_it = it_left;
    }
    sl_flow_emit(flow, &element);
    if (!sl_flow_knows_address(flow))
        sl_flow_lose_address(flow);
    flow->facts.expects_vector = true;
}

void sl_flow_exception(struct sl_flow *flow, const struct sl_exception *exception, uint64_t offset)
{
    sl_flow_exception_in_place(flow, exception, offset);
    flow->block = SL_BLOCK_LOST;
}
