/* The hot loop. Atoms and plain branches, which are nearly all of a trace, go straight from their
 * bytes to the flow. Addresses and counts are read without a branch, since their lengths cannot be
 * predicted; the input is padded, so the bounds are checked afterwards. */
#include "protocol/aarch32/run.h"
#include "protocol/ptm/ptm.h"

/* Returns false if the loop should stop after this packet. */
SL_INLINE bool follow_atoms(struct sl_run *run, uint32_t atoms, struct sl_input *input,
                            const uint8_t *packet, unsigned variant)
{
    uint64_t stamp = sl_run_stamps(variant) ? sl_aarch32_offset(input, packet) : 0;

    if (SL_LIKELY(sl_run_atoms(run, &atoms, stamp, variant)))
        return true;
    sl_run_end(run, variant);
    sl_flow_atoms(run->flow, atoms, sl_aarch32_offset(input, packet));
    *run = sl_run_begin(run->flow);
    return !sl_flow_wants_drain(run->flow);
}

SL_INLINE void arrive(struct sl_run *run, struct sl_plain_target target, struct sl_input *input,
                      const uint8_t *packet, unsigned variant)
{
    if (SL_LIKELY(sl_run_address(run, target.address, target.isa, variant)))
        return;
    sl_run_end(run, variant);
    sl_flow_address(run->flow, target.address, target.isa, sl_aarch32_offset(input, packet));
    *run = sl_run_begin(run->flow);
}

/* Takes the packet's count, which is at `at`, if it is whole and valid. Returns its end, or NULL.
 */
SL_INLINE const uint8_t *take_count(struct sl_run *run, const uint8_t *at, struct sl_input *input,
                                    const uint8_t *packet, unsigned variant)
{
    bool of_next = run->block >= SL_BLOCK_FIRST_REAL;
    uint32_t count;

    at += sl_ptm_read_count(at, &count);
    if (SL_UNLIKELY(at > input->data + input->size || count == SL_PTM_COUNT_OVERFLOWED))
        return NULL;
    if (!sl_run_cycles(run, count, of_next) && (variant & SL_RUN_ORDERED)) {
        sl_run_end(run, variant);
        sl_flow_cycles(run->flow, (struct sl_cycles){count, true, of_next},
                       sl_aarch32_offset(input, packet));
        *run = sl_run_begin(run->flow);
    }
    return at;
}

SL_INLINE void follow(struct sl_aarch32_decoder *ptm, struct sl_flow *flow, struct sl_input *input,
                      bool counted, unsigned variant)
{
    const uint8_t *at = input->data + input->at, *end = input->data + input->size;
    struct sl_plain_target target = sl_aarch32_last_target(ptm);
    struct sl_run run = sl_run_begin(flow);
    bool go_on = true;

    variant |= SL_RUN_POP_AT_ONCE;
    while (SL_LIKELY(go_on && at < end && !sl_run_is_full(&run, variant))) {
        const uint8_t *next;

        if (*at & 1) {
            struct sl_plain_target found = target;
            next = at + sl_read_plain_branch(at, true, &found);
            if (SL_UNLIKELY(next == at || next > end) ||
                (counted && !(next = take_count(&run, next, input, at, variant))))
                break;
            target = found;
            go_on = follow_atoms(&run, SL_ATOM_TO_ADDRESS, input, at, variant);
            arrive(&run, target, input, at, variant);
        } else if (counted) {
            if (SL_UNLIKELY(*at < 0x80 || !(next = take_count(&run, at, input, at, variant))))
                break;
            go_on = follow_atoms(&run, sl_ptm_counted_atom(*at), input, at, variant);
        } else {
            if (SL_UNLIKELY(*at < SL_PTM_FIRST_ATOM_HEADER))
                break;
            next = at + 1;
            go_on =
                follow_atoms(&run, sl_atom_header(&ptm->parser, *at)->atoms, input, at, variant);
        }
        at = next;
        if (counted && (variant & SL_RUN_ORDERED))
            go_on &= flow->trail.events.count < SL_TRAIL_EVENTS;
    }
    sl_run_end(&run, variant);
    sl_aarch32_set_last_target(ptm, target);
    input->at = (size_t)(at - input->data);
}

void sl_ptm_run(void *state, struct sl_flow *flow, struct sl_input *input)
{
    struct sl_aarch32_decoder *ptm = state;

    if (!sl_aarch32_can_run(ptm, flow, input))
        return;
    if (ptm->parser.config.cycle_accurate) {
        SL_RUN_DISPATCH(flow, follow, ptm, flow, input, true)
    } else {
        SL_RUN_DISPATCH(flow, follow, ptm, flow, input, false)
    }
}
