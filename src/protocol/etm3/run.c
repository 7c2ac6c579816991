/* The second half of the hot loop: follows what protocol/etm3/scan.h found, up to 24 atoms at once.
 * Since the atoms are cut up from each branch on, and not by P-header, the same path through the
 * code gives the same lookups whatever its timing. Without timing, hops.c takes most of the trace.
 *
 * The last P-header of a scan could still be cancelled, so it is left to the careful path, as is
 * anything that contradicts the code. */
#include "protocol/aarch32/run.h"
#include "flow/hops.h"
#include "protocol/etm3/etm3.h"

/* How far into a scan the flow has come. */
struct progress {
    unsigned size, atoms, branches;
};

struct walk {
    struct sl_etm3_scan scan;
    const uint8_t *bytes;
    bool keeps_edges;
    uint32_t edges[1 + SL_ETM3_SCAN_ATOMS + SL_ETM3_SCAN_SLACK]; /* from the one before the scan */
};

/* The part of the scan that no cancel can reach. */
static struct progress certain_part(const struct walk *walk)
{
    const struct sl_etm3_scan *scan = &walk->scan;
    struct progress part = {scan->size, scan->before[scan->size].atoms, scan->branch_count};

    if (scan->stopped && walk->bytes[part.size] == SL_ETM3_ISYNC_CYCLES_HEADER)
        return part;
    while (scan->before[part.size].atoms == part.atoms)
        part.size--;
    part.atoms = scan->before[part.size].atoms;
    while (part.branches && scan->branches[part.branches - 1].index > part.size)
        part.branches--;
    return part;
}

/* A step that cannot reach the next branch ends after an N if it can. Steps then start at few
 * places, rather than at every instruction, and so the memo stays small. */
SL_INLINE unsigned step_length(uint32_t executed, unsigned left)
{
    uint32_t failed = ~executed & (uint32_t)sl_low_mask(SL_MAX_ATOMS);
    unsigned to_last_failure = failed ? 32 - (unsigned)__builtin_clz(failed) : SL_MAX_ATOMS;

    return left <= SL_MAX_ATOMS ? left : to_last_failure;
}

/* Advances `*done` to `goal`, unless it returns false. */
SL_INLINE bool take_atoms(struct sl_run *run, struct walk *walk, unsigned *done, unsigned goal,
                          unsigned variant)
{
    do {
        uint32_t executed = sl_etm3_executed_from(&walk->scan, *done);
        unsigned count = step_length(executed, goal - *done);
        uint32_t top = UINT32_C(1) << count;
        struct sl_step *step = sl_run_whole_step(run, (executed & (top - 1)) | top, variant);

        if (SL_UNLIKELY(!step || sl_run_is_full(run, variant)))
            return false;
        sl_run_step(run, step, 0, variant);
        if (!(variant & SL_RUN_ORDERED) && walk->keeps_edges)
            sl_run_copy_edges(run, step, walk->edges + 1 + *done);
        *done += count;
    } while (*done < goal);
    return true;
}

SL_INLINE bool take_branch(struct sl_run *run, struct sl_plain_target target, unsigned variant)
{
    if (SL_LIKELY(sl_run_address(run, target.address, target.isa, variant)))
        return true;
    sl_run_end(run, variant);

    const struct sl_range *position = sl_flow_position(run->flow);
    bool fits = run->block == SL_BLOCK_AWAITED || position->start == target.address;
    if (fits)
        sl_flow_address(run->flow, target.address, target.isa, 0);
    *run = sl_run_begin(run->flow);
    return fits;
}

/* Returns how far it came, but leaves the size to be worked out. */
SL_INLINE struct progress follow(struct sl_flow *flow, struct walk *walk, struct progress goal,
                                 unsigned variant)
{
    const struct sl_etm3_branch *branch = walk->scan.branches, *last = branch + goal.branches;
    struct sl_run run = sl_run_begin(flow);
    unsigned atoms = 0;

    while (branch < last && take_atoms(&run, walk, &atoms, branch->atoms_before, variant) &&
           take_branch(&run, branch->target, variant))
        branch++;
    if (branch == last && atoms < goal.atoms)
        take_atoms(&run, walk, &atoms, goal.atoms, variant);
    sl_run_end(&run, variant);
    return (struct progress){.atoms = atoms, .branches = (unsigned)(branch - walk->scan.branches)};
}

static struct progress dispatch(struct sl_flow *flow, struct walk *walk, struct progress goal)
{
    if (flow->options.ordered)
        return follow(flow, walk, goal, SL_RUN_ORDERED);
    return flow->options.pairs ? follow(flow, walk, goal, SL_RUN_EXTRAS)
                               : follow(flow, walk, goal, 0);
}

/* The bytes that the flow has taken, having stopped short. If it stopped inside a P-header, the
 * rest of that is held, and the scan's sums are put right. */
static unsigned size_taken(struct sl_etm3 *etm3, struct walk *walk, struct sl_input *input,
                           struct progress done)
{
    union sl_etm3_sums *before = walk->scan.before;
    unsigned limit = done.branches < walk->scan.branch_count
                         ? walk->scan.branches[done.branches].index
                         : walk->scan.size;
    unsigned size = 0;

    while (size < limit && before[size + 1].atoms <= done.atoms)
        size++;

    unsigned taken = done.atoms - before[size].atoms;
    if (!taken)
        return size;
    before[size + 1].atoms = (uint16_t)done.atoms;
    before[size + 1].cycles -= sl_etm3_hold_rest(etm3, walk->bytes[size], taken,
                                                 sl_aarch32_offset(input, walk->bytes + size));
    return size + 1;
}

/* Gives each instruction its own cycles, as sl_flow_cycles would: a header's go one to each atom if
 * they are as many, otherwise to its first atom, and without atoms to the one before.
 *
 * To spare branches, each header notes when its atoms start as if it had the most that a
 * cycle-accurate one can, and the next overwrites the surplus. */
static void share_cycles(struct sl_flow *flow, const struct walk *walk, unsigned size)
{
    typedef uint16_t times __attribute__((vector_size(16)));
    static const times one_each = {0, 1, 2, 3, 4, 5, 6, 7}, after_first = {0, 1, 1, 1, 1, 1, 1, 1};
    const union sl_etm3_sums *before = walk->scan.before;
    struct sl_block_counts *counts = flow->graph->counts;
    uint64_t weight = (uint64_t)(int64_t)flow->weight;
    uint16_t starts[SL_COUNT_OF(walk->edges)];

    starts[0] = 0;
    for (unsigned i = 0; i < size; i++) {
        union sl_etm3_sums own = {.word = before[i + 1].word - before[i].word};
        uint16_t spreads = (uint16_t) - (own.atoms == own.cycles), lump = own.cycles & ~spreads;
        times own_starts = before[i].cycles + (one_each & spreads) + after_first * lump;

        memcpy(starts + 1 + before[i].atoms, &own_starts, sizeof own_starts);
    }
    starts[1 + before[size].atoms] = before[size].cycles;
    for (unsigned i = 0; i <= before[size].atoms; i++)
        counts[walk->edges[i] / 2].cycles += weight * (uint16_t)(starts[i + 1] - starts[i]);
}

/* The same as elements, one for each atom or stall. */
static void list_cycles(struct sl_flow *flow, const struct walk *walk, struct sl_input *input,
                        struct progress done)
{
    const union sl_etm3_sums *before = walk->scan.before;
    size_t first = flow->trail.edges.count - done.atoms;

    for (unsigned i = 0; i < done.size; i++) {
        union sl_etm3_sums own = {.word = before[i + 1].word - before[i].word};
        unsigned spreads = own.atoms == own.cycles;
        struct sl_cycles cycles = {spreads ? 1 : own.cycles, true, own.atoms != 0};
        uint64_t offset = sl_aarch32_offset(input, walk->bytes + i);

        for (unsigned atom = 0; atom < own.atoms + own.stalls; atom++, cycles.count = spreads)
            sl_flow_list_cycles(flow, first + before[i].atoms + atom,
                                own.atoms ? SL_NEXT_RANGE_PAYS : SL_LATEST_RANGE_PAYS, cycles,
                                offset);
    }
}

static void stamp_ranges(struct sl_flow *flow, const struct walk *walk, struct sl_input *input,
                         struct progress done)
{
    const union sl_etm3_sums *before = walk->scan.before;
    uint32_t *stamps = flow->trail.stamps.items + flow->trail.edges.count - done.atoms;

    for (unsigned i = 0; i < done.size; i++) {
        uint32_t stamp = (uint32_t)sl_aarch32_offset(input, walk->bytes + i);
        for (unsigned atom = before[i].atoms; atom < before[i + 1].atoms; atom++)
            stamps[atom] = stamp;
    }
}

static void account_for(struct sl_etm3 *etm3, struct sl_flow *flow, const struct walk *walk,
                        struct sl_input *input, struct progress done)
{
    union sl_etm3_sums sums = walk->scan.before[done.size];

    if (sl_aarch32_lists_cycles(&etm3->decoder, flow)) {
        list_cycles(flow, walk, input, done);
    } else if (etm3->decoder.parser.config.cycle_accurate) {
        flow->totals.cycles += sums.cycles;
        flow->totals.elements[SL_ELEMENT_CYCLES] += sums.atoms + sums.stalls;
    }
    if (walk->keeps_edges)
        share_cycles(flow, walk, done.size);
    if (sl_run_stamps(sl_run_variant(flow)))
        stamp_ranges(flow, walk, input, done);
    if (done.branches)
        sl_aarch32_set_last_target(&etm3->decoder, walk->scan.branches[done.branches - 1].target);
    input->at += done.size;
}

enum outcome { STOPPED, MAY_GO_ON, AT_TARGET /* of the last branch packet, with an atom next */ };

static enum outcome scan_and_follow(struct sl_etm3 *etm3, struct sl_flow *flow,
                                    struct sl_input *input, size_t most)
{
    const struct sl_aarch32_config *config = &etm3->decoder.parser.config;
    struct walk walk;

    walk.bytes = input->data + input->at;
    walk.keeps_edges =
        config->cycle_accurate && !flow->options.ordered && !flow->options.sums_cycles;
    walk.edges[0] = flow->last_edge;
    sl_etm3_scan(&walk.scan, &etm3->tables, walk.bytes, SL_MIN(input->size - input->at, most),
                 config->alternative_branches, sl_aarch32_last_target(&etm3->decoder));

    struct progress goal = certain_part(&walk);
    struct progress done = dispatch(flow, &walk, goal);
    bool finished = done.atoms == goal.atoms && done.branches == goal.branches;
    done.size = finished ? goal.size : size_taken(etm3, &walk, input, done);
    account_for(etm3, flow, &walk, input, done);
    if (!finished || !done.size || walk.scan.stopped)
        return STOPPED;
    return done.branches && walk.scan.branches[done.branches - 1].atoms_before == done.atoms
               ? AT_TARGET
               : MAY_GO_ON;
}

static bool may_have_code(const struct sl_flow *flow)
{
    return sl_flow_knows_address(flow) && !flow->code_may_change &&
           flow->graph->blocks[flow->block].end <= SL_END_WAYPOINT;
}

/* Where hops are in use, a scan only has to get past the one that stopped them. */
static void alternate(struct sl_etm3 *etm3, struct sl_flow *flow, struct sl_input *input)
{
    enum outcome outcome = MAY_GO_ON;

    while (outcome != STOPPED && may_have_code(flow) && !sl_flow_wants_drain(flow)) {
        bool by_hops = !etm3->decoder.parser.config.cycle_accurate && sl_flow_wants_hops(flow);
        size_t size = SL_MIN(input->size - input->at, sl_aarch32_lists_cycles(&etm3->decoder, flow)
                                                          ? SL_TRAIL_EVENTS
                                                          : SL_ETM3_SCAN_BYTES);

        if (by_hops)
            size = sl_etm3_hop_size(input->data + input->at, size) + 1;
        outcome = scan_and_follow(etm3, flow, input, size);
        if (by_hops && outcome == AT_TARGET)
            sl_etm3_take_hops(etm3, flow, input);
    }
}

void sl_etm3_run(void *state, struct sl_flow *flow, struct sl_input *input)
{
    struct sl_etm3 *etm3 = state;
    const struct sl_aarch32_config *config = &etm3->decoder.parser.config;

    if (!sl_aarch32_can_run(&etm3->decoder, flow, input) ||
        !sl_etm3_has_atoms(&etm3->tables, input->data[input->at]) || config->atom_per_halfword ||
        sl_etm3_traces_data(config))
        return;
    sl_etm3_confirm(etm3, flow);
    alternate(etm3, flow, input);
}
