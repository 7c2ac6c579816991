/* The quickest way through trace that is not cycle-accurate. There a path through the code gives
 * the same bytes each time: some P-headers, then a branch packet. Of those only the very last has
 * bit 7 clear, so the hop (see flow/hops.h) is found without parsing anything. */
#include "flow/hops.h"

#include "protocol/aarch32/run.h"
#include "protocol/etm3/etm3.h"

enum { MOST_ATOMS = SL_MAX_JOINED * SL_MAX_ATOMS };

SL_INLINE uint64_t ends_in(uint64_t word)
{
    return ~word & SL_LANES(0x80);
}

SL_INLINE uint64_t through_first_end(uint64_t word)
{
    return word & (ends_in(word) ^ (ends_in(word) - 1));
}

SL_INLINE size_t size_to_first_end(uint64_t word)
{
    return (unsigned)__builtin_ctzll(ends_in(word)) / 8 + 1;
}

/* Returns the size of the hop, or 0 if it is too long for a key. A P-header comes first, and its
 * bit 0 is borrowed to say how the address is coded. */
SL_INLINE size_t read_key(const uint8_t *bytes, bool alternative, struct sl_hop_key *key)
{
    uint64_t low = sl_load64(bytes), high = sl_load64(bytes + 8);

    if (SL_LIKELY(ends_in(low))) {
        *key = (struct sl_hop_key){through_first_end(low) | alternative, 0};
        return size_to_first_end(low);
    }
    *key = (struct sl_hop_key){low | alternative, through_first_end(high)};
    return ends_in(high) ? 8 + size_to_first_end(high) : 0;
}

static struct sl_plain_target position_of(const struct sl_flow *flow)
{
    const struct sl_range *position = sl_flow_position(flow);

    return (struct sl_plain_target){(uint32_t)position->start, position->isa};
}

static bool learn(const struct sl_etm3 *etm3, struct sl_flow *flow, const uint8_t *bytes)
{
    const struct sl_aarch32_parser *parser = &etm3->decoder.parser;
    bool alternative = parser->config.alternative_branches;
    struct sl_plain_target target = position_of(flow);
    struct sl_hop_key key;
    uint32_t packets[sizeof key];
    unsigned count = 0, atoms = 0;

    read_key(bytes, alternative, &key);
    for (; sl_etm3_has_atoms(&etm3->tables, bytes[count]); count++) {
        packets[count] = sl_atom_header(parser, bytes[count])->atoms;
        atoms += sl_atom_count(packets[count]);
    }
    return atoms <= MOST_ATOMS && (bytes[count] & 1) &&
           sl_read_plain_branch(bytes + count, alternative, &target) &&
           sl_flow_add_hop(flow, key, packets, count, target.address, target.isa);
}

/* A hop is taken only if an atom follows it, since until then its last one could be cancelled.
 * Returns true if it stopped at one that only lacks its step. */
SL_INLINE bool take_known(const struct sl_etm3 *etm3, struct sl_flow *flow, struct sl_input *input,
                          unsigned variant)
{
    const uint8_t *at = input->data + input->at, *end = input->data + input->size;
    bool alternative = etm3->decoder.parser.config.alternative_branches;
    struct sl_run run = sl_run_begin(flow);
    bool is_new = false;

    while (!sl_run_is_full(&run, variant)) {
        struct sl_hop_key key;
        const uint8_t *next = at + read_key(at, alternative, &key);

        if (SL_UNLIKELY(next == at || next >= end || !sl_etm3_has_atoms(&etm3->tables, *next)))
            break;
        is_new = !sl_run_hop(&run, key, variant);
        if (SL_UNLIKELY(is_new))
            break;
        at = next;
    }
    sl_run_end(&run, variant);
    input->at = (size_t)(at - input->data);
    return is_new;
}

static SL_NOINLINE bool dispatch(const struct sl_etm3 *etm3, struct sl_flow *flow,
                                 struct sl_input *input)
{
    if (flow->options.ordered)
        return take_known(etm3, flow, input, SL_RUN_ORDERED);
    return flow->options.pairs ? take_known(etm3, flow, input, SL_RUN_EXTRAS)
                               : take_known(etm3, flow, input, 0);
}

void sl_etm3_take_hops(struct sl_etm3 *etm3, struct sl_flow *flow, struct sl_input *input)
{
    while (dispatch(etm3, flow, input) && sl_flow_wants_hops(flow) &&
           learn(etm3, flow, input->data + input->at))
        continue;
    sl_aarch32_set_last_target(&etm3->decoder, position_of(flow));
}

size_t sl_etm3_hop_size(const uint8_t *bytes, size_t most)
{
    for (size_t at = 0; at < most; at += 8) {
        uint64_t word = sl_load64(bytes + at);
        if (ends_in(word))
            return at + size_to_first_end(word);
    }
    return most;
}
