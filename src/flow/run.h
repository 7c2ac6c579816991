/* The flow's hot-loop form. A protocol's `run` copies the few fields that change with every packet
 * into a struct sl_run, which the compiler keeps in registers, and calls these inline functions.
 * They handle only what is already in the graph and the memo; for anything else the protocol ends
 * the run, makes the matching sl_flow_ call, and begins a new one.
 *
 * `variant` must be a constant, so that each loop is compiled without the other variants' work. */
#ifndef SL_FLOW_RUN_H
#define SL_FLOW_RUN_H

#include "flow/flow.h"

enum sl_run_variant {
    SL_RUN_ORDERED = 1,
    SL_RUN_RETURN_STACK = 2,
    SL_RUN_EXTRAS = 4,     /* stamps if ordered, pairs if counting */
    SL_RUN_POP_AT_ONCE = 8 /* the protocol adds this one, with SL_DIALECT_POP_AT_ONCE */
};

/* Calls `loop(arguments..., variant)` with the flow's variant as a constant. */
#define SL_RUN_DISPATCH(flow, loop, ...)                                                           \
    switch (sl_run_variant(flow)) {                                                                \
    case 0: loop(__VA_ARGS__, 0); break;                                                           \
    case 1: loop(__VA_ARGS__, 1); break;                                                           \
    case 2: loop(__VA_ARGS__, 2); break;                                                           \
    case 3: loop(__VA_ARGS__, 3); break;                                                           \
    case 4: loop(__VA_ARGS__, 4); break;                                                           \
    case 5: loop(__VA_ARGS__, 5); break;                                                           \
    case 6: loop(__VA_ARGS__, 6); break;                                                           \
    default: loop(__VA_ARGS__, 7); break;                                                          \
    }

struct sl_run {
    struct sl_flow *flow;
    struct sl_step *steps;
    uint32_t *pool;
    uint32_t *edges; /* where the trail's next edge goes */
    uint64_t instructions, ranges;
    uint32_t mask;
    uint32_t block, last_edge;
    uint32_t stack_top;
    int32_t weight;
};

SL_INLINE unsigned sl_run_variant(const struct sl_flow *flow)
{
    const struct sl_flow_options *options = &flow->options;
    bool extras = options->ordered ? options->stamps : options->pairs;

    return (options->ordered ? SL_RUN_ORDERED : 0) | (extras ? SL_RUN_EXTRAS : 0) |
           (flow->dialect & SL_DIALECT_RETURN_STACK ? SL_RUN_RETURN_STACK : 0);
}

/* Code that may change needs steps that are kept, since they name its windows. */
SL_INLINE bool sl_flow_passes_memo_by(const struct sl_flow *flow)
{
    return flow->graph->memo.rest_bytes && !flow->code_may_change;
}

SL_INLINE struct sl_run sl_run_begin(struct sl_flow *flow)
{
    return (struct sl_run){.flow = flow,
                           .steps = flow->graph->memo.steps,
                           .edges = flow->trail.edges.items + flow->trail.edges.count,
                           .mask = sl_flow_passes_memo_by(flow) ? 0 : flow->graph->memo.mask,
                           .pool = flow->graph->memo.pool.items,
                           .block = flow->block,
                           .last_edge = flow->last_edge,
                           .stack_top = flow->stack_top,
                           .weight = flow->weight};
}

SL_INLINE void sl_run_end(const struct sl_run *run, unsigned variant)
{
    struct sl_flow *flow = run->flow;

    flow->block = run->block;
    flow->last_edge = run->last_edge;
    flow->totals.instructions += run->instructions;
    flow->totals.ranges += run->ranges;
    if (variant & SL_RUN_RETURN_STACK)
        flow->stack_top = run->stack_top;
    if (variant & SL_RUN_ORDERED)
        flow->trail.edges.count = (size_t)(run->edges - flow->trail.edges.items);
}

/* Test this before each packet of atoms. */
SL_INLINE bool sl_run_is_full(const struct sl_run *run, unsigned variant)
{
    return (variant & SL_RUN_ORDERED) &&
           run->edges >= run->flow->trail.edges.items + SL_TRAIL_EDGES;
}

/* Whether sl_run_atoms reads its `offset`; if not, do not spend time on finding it. */
SL_INLINE bool sl_run_stamps(unsigned variant)
{
    return (variant & SL_RUN_ORDERED) && (variant & SL_RUN_EXTRAS);
}

/* Between runs: the memo's step for these atoms at the current address, built if need be. NULL if
 * the very first atom needs more than a step can do. */
struct sl_step *sl_flow_step(struct sl_flow *flow, uint32_t atoms);

/* The step that is not in its home slot, or NULL. While the memo rests it is built in passing,
 * which can move the graph's blocks, and it lasts until the next call. */
struct sl_step *sl_flow_find_step(struct sl_flow *flow, uint32_t block, uint32_t atoms);

/* Between runs: builds one step for packets with at most SL_MAX_JOINED * SL_MAX_ATOMS atoms in all,
 * which sl_run_find_step then finds by `name`; false if they need more than one step. A name has
 * its two top bits set, and is quicker to come by than the joined atoms would be: the packets' own
 * bytes, say. */
bool sl_flow_join(struct sl_flow *flow, uint32_t name, const uint32_t *packets, unsigned count);

void sl_flow_count_pair(struct sl_flow *flow, uint32_t edge, uint32_t target);

/* The awaited target of an indirect branch is `block`. */
SL_INLINE void sl_run_arrive(struct sl_run *run, uint32_t block, unsigned variant)
{
    if (!(variant & SL_RUN_ORDERED) && (variant & SL_RUN_EXTRAS))
        sl_flow_count_pair(run->flow, run->last_edge, block);
    run->block = block;
}

/* False if the stack is empty. */
SL_INLINE bool sl_run_pop(struct sl_run *run, unsigned variant)
{
    uint32_t *top = &run->flow->stack[run->stack_top % SL_RETURN_STACK_SLOTS];
    uint32_t block = *top;

    if (SL_UNLIKELY(block == SL_BLOCK_LOST))
        return false;
    *top = SL_BLOCK_LOST;
    run->stack_top--;
    sl_run_arrive(run, block, variant);
    return true;
}

/* Pushes `count` (0 or 1) blocks without a branch. The slot above the top is always kept free, so
 * that a full ring drops its oldest entry. */
SL_INLINE void sl_run_push(struct sl_run *run, uint32_t block, unsigned count)
{
    uint32_t *stack = run->flow->stack;

    stack[(run->stack_top + 1) % SL_RETURN_STACK_SLOTS] = block;
    run->stack_top += count;
    stack[(run->stack_top + 1) % SL_RETURN_STACK_SLOTS] = SL_BLOCK_LOST;
}

/* Copies whole groups of edges, so that most steps cost no loop and no mispredicted branch. */
SL_INLINE void sl_run_copy_edges(const struct sl_run *run, const struct sl_step *step, uint32_t *to)
{
    const uint32_t *edges = run->pool + step->edges;
    unsigned count = step->edge_count, done = 0;

    do {
        memcpy(to + done, edges + done, SL_STEP_COPY * sizeof *edges);
        done += SL_STEP_COPY;
    } while (SL_UNLIKELY(done < count));
}

SL_INLINE void sl_run_list_step(struct sl_run *run, const struct sl_step *step, uint32_t stamp,
                                unsigned variant)
{
    struct sl_trail *trail = &run->flow->trail;
    unsigned count = step->edge_count;

    sl_run_copy_edges(run, step, run->edges);
    if (sl_run_stamps(variant)) {
        uint32_t *stamps = trail->stamps.items + (run->edges - trail->edges.items);
        const uint32_t *end = stamps + count;
        do {
            for (size_t i = 0; i < SL_STEP_COPY; i++)
                stamps[i] = stamp;
            stamps += SL_STEP_COPY;
        } while (SL_UNLIKELY(stamps < end));
    }
    run->edges += count;
}

SL_INLINE void sl_run_step(struct sl_run *run, struct sl_step *step, uint64_t offset,
                           unsigned variant)
{
    run->block = step->next;
    run->last_edge = step->last_edge;
    run->instructions += step->instructions;
    run->ranges += step->edge_count;
    if (variant & SL_RUN_RETURN_STACK)
        sl_run_push(run, step->return_block, step->pushes);
    if (variant & SL_RUN_ORDERED)
        sl_run_list_step(run, step, (uint32_t)offset, variant);
    else
        step->hits += run->weight;
}

SL_INLINE bool sl_window_is_current(const struct sl_flow *flow, uint32_t window)
{
    return SL_LIKELY(flow->graph->windows.list.items[window].epoch == flow->epoch) ||
           sl_window_is_unchanged(flow, window);
}

/* A step through a reader's code holds only while its windows are known to be unchanged. */
SL_INLINE bool sl_step_may_be_stale(const struct sl_flow *flow, const struct sl_step *step)
{
    return flow->code_may_change && step->windows[0] &&
           !(sl_window_is_current(flow, step->windows[0]) &&
             sl_window_is_current(flow, step->windows[1]));
}

/* What is left of the atoms that a step was found for. */
SL_INLINE uint32_t sl_atoms_after(const struct sl_step *step, uint32_t atoms)
{
    return (atoms & INT32_MAX) >> step->edge_count;
}

/* The memo's step for these atoms at the current address, or NULL. */
SL_INLINE struct sl_step *sl_run_find_step(struct sl_run *run, uint32_t atoms)
{
    struct sl_step *step = &run->steps[sl_step_home(run->block, atoms, run->mask)];

    if (SL_LIKELY(step->block == run->block && step->atoms == atoms))
        return step;
    return sl_flow_find_step(run->flow, run->block, atoms);
}

/* The one step that does all of the atoms, built if need be; NULL if they need more than that.
 * It lets a protocol try several packets at once, and fall back to one. */
SL_INLINE struct sl_step *sl_run_whole_step(struct sl_run *run, uint32_t atoms, unsigned variant)
{
    struct sl_step *step = sl_run_find_step(run, atoms);

    if (SL_UNLIKELY(!step) ||
        ((variant & SL_RUN_ORDERED) && sl_step_may_be_stale(run->flow, step))) {
        sl_run_end(run, variant);
        step = sl_flow_step(run->flow, atoms);
        *run = sl_run_begin(run->flow);
        if (!step)
            return NULL;
    }
    return SL_LIKELY(sl_atoms_after(step, atoms) == SL_NO_ATOMS) ? step : NULL;
}

/* Follows 1 to SL_MAX_ATOMS atoms. Returns true if that is all; otherwise end the run and pass
 * `*atoms`, which may even be SL_NO_ATOMS, to sl_flow_atoms. */
SL_INLINE bool sl_run_atoms(struct sl_run *run, uint32_t *atoms, uint64_t offset, unsigned variant)
{
    bool to_address = *atoms == SL_ATOM_TO_ADDRESS;
    bool pops_at_once = (variant & SL_RUN_RETURN_STACK) && (variant & SL_RUN_POP_AT_ONCE);
    bool pops_late = (variant & SL_RUN_RETURN_STACK) && !pops_at_once;

    do {
        if (pops_late && run->block == SL_BLOCK_AWAITED && !sl_run_pop(run, variant))
            return false;

        struct sl_step *step = sl_run_find_step(run, *atoms);
        if (SL_UNLIKELY(!step))
            return false;
        if (sl_run_stamps(variant) && SL_UNLIKELY(sl_step_may_be_stale(run->flow, step)))
            return false;
        *atoms = sl_atoms_after(step, *atoms);
        sl_run_step(run, step, offset, variant);

        if (pops_at_once && !to_address && run->block == SL_BLOCK_AWAITED &&
            !sl_run_pop(run, variant))
            return false;
    } while (SL_UNLIKELY(*atoms != SL_NO_ATOMS));
    return true;
}

/* Names the step to a taken waypoint so many bytes on, past any others; 0 if that is too far. */
SL_INLINE uint32_t sl_through_name(uint64_t distance)
{
    return distance <= UINT16_MAX ? UINT32_C(0xa0000000) | (uint32_t)distance : 0;
}

/* Before sl_flow_run_through: builds the step for sl_run_through to do the same, if one can. */
void sl_flow_keep_through(struct sl_flow *flow, uint64_t address);

/* If it returns false, use sl_flow_take_return and sl_flow_run_through. */
SL_INLINE bool sl_run_through(struct sl_run *run, uint64_t address, unsigned variant)
{
    if (sl_run_is_full(run, variant) || sl_flow_passes_memo_by(run->flow) ||
        ((variant & SL_RUN_RETURN_STACK) && run->block == SL_BLOCK_AWAITED &&
         !sl_run_pop(run, variant)))
        return false;

    uint64_t start = run->flow->graph->ranges[(size_t)run->block * 2].start;
    uint32_t name = sl_through_name(address - start);
    struct sl_step *step = name ? sl_run_find_step(run, name) : NULL;
    if (SL_LIKELY(step))
        sl_run_step(run, step, 0, variant);
    return step;
}

/* The index's key beside the address. */
SL_INLINE uint32_t sl_address_tag(uint32_t view, enum sl_isa isa, unsigned it_left)
{
    return view << 6 | it_left << 3 | isa;
}

SL_INLINE uint32_t sl_address_home(uint64_t address, uint32_t tag, uint32_t mask)
{
    return ((uint32_t)((address * UINT64_C(0x9e3779b97f4a7c15)) >> 32) + tag) & mask;
}

/* Continues at an address. If it returns false, nothing changed: use sl_flow_address. */
SL_INLINE bool sl_run_address(struct sl_run *run, uint64_t address, enum sl_isa isa,
                              unsigned variant)
{
    struct sl_graph *graph = run->flow->graph;
    uint32_t tag = sl_address_tag(run->flow->view, isa, 0);
    const struct sl_address_slot *slot =
        &graph->index[sl_address_home(address, tag, graph->index_mask)];
    uint32_t block = slot->block;

    if (SL_UNLIKELY(slot->address != address || slot->tag != tag) &&
        !(block = sl_graph_find_target(graph, address, tag)))
        return false;
    if (SL_UNLIKELY(address == run->flow->facts.interrupted_at) && isa == SL_ISA_T32)
        return false;
    if (SL_UNLIKELY(run->block != SL_BLOCK_AWAITED))
        return run->block == block;
    sl_run_arrive(run, block, variant);
    return true;
}

/* Adds cycles without ending the run, if nobody wants them as elements; otherwise returns false. */
SL_INLINE bool sl_run_cycles(struct sl_run *run, uint32_t count, bool of_next)
{
    struct sl_flow *flow = run->flow;

    if (sl_flow_lists_cycles(flow))
        return false;
    flow->totals.cycles += count;
    flow->totals.elements[SL_ELEMENT_CYCLES]++;
    if (of_next)
        flow->prepaid_cycles = count;
    if (!flow->options.sums_cycles)
        flow->graph->counts[of_next ? run->block : run->last_edge / 2].cycles +=
            (uint64_t)((int64_t)run->weight * count);
    return true;
}

#endif
