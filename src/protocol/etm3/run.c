/* The hot loop. It holds nothing back: it takes a P-header only once it has seen that another atom
 * follows, which rules out a cancel, and leaves the last one to the careful path.
 *
 * Cycle-accurate P-headers hold about one atom each, so it joins them into groups that cost one
 * lookup in the memo. */
#include "protocol/aarch32/run.h"
#include "protocol/etm3/etm3.h"

enum { GROUP_ATOMS = 16, GROUP_BYTES = 1024 };

/* A P-header's summary, in which the upper three fields can be summed as one word. */
enum { COUNT_SHIFT = 16, CYCLES_SHIFT = 32, STALLS_SHIFT = 48 };

SL_INLINE unsigned count_of(uint64_t summary)
{
    return (uint8_t)(summary >> COUNT_SHIFT);
}

SL_INLINE unsigned cycles_of(uint64_t summary)
{
    return (uint16_t)(summary >> CYCLES_SHIFT);
}

SL_INLINE uint64_t totals_of(uint64_t summary)
{
    return summary & ~sl_low_mask(COUNT_SHIFT);
}

void sl_etm3_summarise_headers(struct sl_etm3 *etm3)
{
    for (unsigned byte = 0x80; byte < 0x100; byte += 2) {
        struct sl_etm3_p_header header =
            sl_etm3_p_header_of(&etm3->decoder.parser.config, (uint8_t)byte);
        uint64_t is_stall = header.cycles && !header.atom_count;

        etm3->summaries[byte] = header.executed | (uint64_t)header.atom_count << COUNT_SHIFT |
                                (uint64_t)header.cycles << CYCLES_SHIFT | is_stall << STALLS_SHIFT;
    }
}

/* Adjacent P-headers. */
struct group {
    const uint8_t *start, *end;
    uint64_t totals;
    uint32_t executed;
};

SL_INLINE struct group gather(const uint64_t *summaries, const uint8_t *at, const uint8_t *limit)
{
    struct group group = {.start = at};

    for (; at < limit; at++) {
        uint64_t summary = summaries[*at];
        uint64_t totals = group.totals + totals_of(summary);

        if (!summary || count_of(totals) > GROUP_ATOMS)
            break;
        group.executed |= (uint32_t)(uint16_t)summary << count_of(group.totals);
        group.totals = totals;
    }
    group.end = at;
    return group;
}

SL_INLINE struct group single(const uint64_t *summaries, const uint8_t *at)
{
    uint64_t summary = summaries[*at];
    return (struct group){at, at + (summary != 0), totals_of(summary), (uint16_t)summary};
}

/* Leaves out the last P-header that has atoms, and the stalls after it. */
static struct group without_last_atoms(const uint64_t *summaries, struct group group)
{
    for (unsigned count = count_of(group.totals); count && count_of(group.totals) == count;)
        group.totals -= totals_of(summaries[*--group.end]);
    group.executed &= (uint32_t)sl_low_mask(count_of(group.totals));
    return group;
}

/* Whether what comes next, stalls aside, puts the latest instruction beyond cancelling. */
SL_INLINE bool atom_follows(const uint64_t *summaries, const uint8_t *at, const uint8_t *end)
{
    while (at < end && summaries[*at] >> STALLS_SHIFT)
        at++;
    return at < end && summaries[*at];
}

/* Gives each instruction its own cycles, as sl_flow_cycles would. */
static void share_cycles(struct sl_flow *flow, const uint64_t *summaries, struct group group,
                         uint32_t last_edge, const uint32_t *edges)
{
    struct sl_block_counts *counts = flow->graph->counts;
    uint64_t weight = (uint64_t)(int64_t)flow->weight;

    for (const uint8_t *at = group.start; at < group.end; at++) {
        unsigned count = count_of(summaries[*at]), cycles = cycles_of(summaries[*at]);

        if (count == cycles) {
            for (unsigned i = 0; i < count; i++)
                counts[edges[i] / 2].cycles += weight;
        } else {
            counts[(count ? edges[0] : last_edge) / 2].cycles += weight * cycles;
        }
        edges += count;
        last_edge = count ? edges[-1] : last_edge;
    }
}

SL_INLINE bool take_group(struct sl_run *run, const uint64_t *summaries, struct group group,
                          struct sl_input *input, bool counted, unsigned variant)
{
    struct sl_flow *flow = run->flow;
    unsigned count = count_of(group.totals);
    struct sl_step *step = NULL;

    if (count && !(step = sl_run_whole_step(run, group.executed | UINT32_C(1) << count, variant)))
        return false;
    if (counted) {
        flow->totals.cycles += cycles_of(group.totals);
        flow->totals.elements[SL_ELEMENT_CYCLES] += count + (group.totals >> STALLS_SHIFT);
        if (!(variant & SL_RUN_ORDERED) && !flow->options.totals_only)
            share_cycles(flow, summaries, group, sl_run_last_edge(run),
                         flow->graph->memo.pool.items + (step ? step->edges : 0));
    }
    if (step)
        sl_run_step(run, step, sl_run_stamps(variant) ? sl_aarch32_offset(input, group.start) : 0,
                    variant);
    return true;
}

SL_INLINE void follow(struct sl_etm3 *etm3, struct sl_flow *flow, struct sl_input *input,
                      bool counted, unsigned variant)
{
    const uint8_t *at = input->data + input->at, *end = input->data + input->size;
    const uint64_t *summaries = etm3->summaries;
    bool alternative = etm3->decoder.parser.config.alternative_branches;
    struct sl_plain_target target = sl_aarch32_last_target(&etm3->decoder);
    struct sl_run run = sl_run_begin(flow);

    while (SL_LIKELY(at < end && !sl_run_is_full(&run, variant))) {
        struct group group =
            counted && !sl_run_stamps(variant)
                ? gather(summaries, at, end - at > GROUP_BYTES ? at + GROUP_BYTES : end)
                : single(summaries, at);
        struct sl_plain_target found = target;
        const uint8_t *next = group.end;

        if ((*next & 1) && count_of(group.totals))
            next += sl_read_plain_branch(next, alternative, &found);
        if (SL_UNLIKELY(!count_of(group.totals) || !atom_follows(summaries, next, end))) {
            group = without_last_atoms(summaries, group);
            next = group.end;
        }
        if (SL_UNLIKELY(next == at || !take_group(&run, summaries, group, input, counted, variant)))
            break;
        at = next;
        if (next != group.end) {
            target = found;
            sl_aarch32_arrive(&run, target, input, group.end, variant);
        } else if (SL_UNLIKELY(run.block < SL_BLOCK_FIRST_REAL)) {
            break;
        }
    }
    sl_aarch32_end_run(&etm3->decoder, &run, target, variant);
    input->at = (size_t)(at - input->data);
}

/* As SL_RUN_DISPATCH, less the variants with a return stack. */
SL_INLINE void dispatch(struct sl_etm3 *etm3, struct sl_flow *flow, struct sl_input *input,
                        bool counted)
{
    switch (sl_run_variant(flow)) {
    case 0: follow(etm3, flow, input, counted, 0); break;
    case SL_RUN_EXTRAS: follow(etm3, flow, input, counted, SL_RUN_EXTRAS); break;
    case SL_RUN_ORDERED: follow(etm3, flow, input, counted, SL_RUN_ORDERED); break;
    default: follow(etm3, flow, input, counted, SL_RUN_ORDERED | SL_RUN_EXTRAS); break;
    }
}

void sl_etm3_run(void *state, struct sl_flow *flow, struct sl_input *input)
{
    struct sl_etm3 *etm3 = state;
    const struct sl_aarch32_config *config = &etm3->decoder.parser.config;

    if (!sl_aarch32_can_run(&etm3->decoder, flow, input) ||
        !count_of(etm3->summaries[input->data[input->at]]) || config->atom_per_halfword ||
        sl_etm3_traces_data(config))
        return;
    sl_etm3_confirm(etm3, flow);
    if (!sl_flow_knows_address(flow) || flow->has_reader || sl_flow_wants_drain(flow))
        return;
    if (config->cycle_accurate)
        dispatch(etm3, flow, input, true);
    else
        dispatch(etm3, flow, input, false);
}
