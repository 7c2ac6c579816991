/* The hot loop. Atoms, addresses and cycle counts, which are nearly all of a trace, go straight
 * from their bytes to the flow:
 * - a run of up to four packets of atoms is one lookup in the memo, keyed by its bytes;
 * - an address is one lookup in the index, and a source address one in the memo;
 * - the address history and the flow's position stay in registers;
 * - it branches on each header, which processors predict well: a scan without branches was slower.
 */
#include "protocol/etm4/loop.h"

/* Variants beyond those of flow/run.h. */
enum {
    A64_ONLY = 16, /* no address is IS1, and none needs cutting down */
    JOINED = 32
};

enum { LONGEST_PACKET = 9 };

/* The size of the cycle count packet at `bytes`, or 0 if it is anything else, or commits. */
SL_INLINE unsigned read_cycles(const struct sl_etm4_decoder *decoder, const uint8_t *bytes,
                               uint32_t *count)
{
    if (bytes[0] < 0x0c || bytes[0] > 0x1f || bytes[0] == 0x0f || decoder->config.commits_in_cycles)
        return 0;

    unsigned size = sl_etm4_cycle_field(bytes[0], bytes + 1, count);
    *count += decoder->parser.threshold;
    return size <= 3 ? 1 + size : 0;
}

/* Follows the Source Address packet at `at` and returns its size; 0 if it is anything else, or has
 * no step yet. Its forms are those of target addresses. */
SL_INLINE unsigned follow_source(const struct sl_etm4_decoder *decoder, struct sl_run *run,
                                 struct sl_etm4_history *history, const uint8_t *at,
                                 unsigned variant)
{
    static const uint8_t target_headers[16] = {0x90, 0x91, 0x92, 0, 0x95, 0x96, 0x9a, 0x9b, 0x9d};
    uint64_t entry;

    if (sl_run_stamps(variant) || *at >> 4 != 0xb || !decoder->config.is_ete)
        return 0;

    unsigned size = sl_etm4_read_address_as(target_headers[*at & 0xf], history, at, &entry,
                                            !(variant & A64_ONLY));
    if (!size || !sl_run_through(run, sl_etm4_fetch_address(entry, variant & A64_ONLY), variant))
        return 0;
    sl_etm4_push(history, entry);
    return size;
}

/* Counts the adjacent packets of atoms, and names them by their bytes, with zeros below. */
SL_INLINE unsigned name_atoms(const uint8_t *at, uint32_t *name)
{
    uint32_t bytes = sl_load32(at);

#pragma GCC unroll 4
    for (unsigned count = 1; count < SL_MAX_JOINED; count++) {
        if (at[count] < SL_ETM4_FIRST_ATOM_HEADER) {
            *name = bytes << (32 - 8 * count);
            return count;
        }
    }
    *name = bytes << (32 - 8 * SL_MAX_JOINED);
    return SL_MAX_JOINED;
}

/* Returns how many packets it followed; if none, `leftover` says why. */
SL_INLINE unsigned follow_atoms(struct sl_run *run, struct sl_input *input, const uint8_t *at,
                                struct sl_etm4_leftover *leftover, unsigned variant)
{
    uint32_t atoms;

    if (variant & JOINED) {
        unsigned packets = name_atoms(at, &atoms);
        struct sl_step *step = sl_run_find_step(run, atoms);
        if (SL_LIKELY(step)) {
            sl_run_step(run, step, 0, variant);
            return packets;
        }
    } else {
        uint64_t offset =
            sl_run_stamps(variant) ? sl_input_offset(input, (size_t)(at - input->data)) : 0;
        atoms = sl_etm4_atoms_of(*at);
        if (SL_LIKELY(sl_run_atoms(run, &atoms, offset, variant)))
            return 1;
    }
    *leftover = (struct sl_etm4_leftover){variant & JOINED ? SL_ETM4_STOP_JOIN : SL_ETM4_STOP_ATOMS,
                                          atoms, at};
    return 0;
}

SL_INLINE bool follow_address(struct sl_run *run, uint64_t entry, unsigned variant)
{
    if (variant & A64_ONLY)
        return sl_run_address(run, entry, SL_ISA_A64, variant);
    return sl_etm4_run_address(run, entry, false, variant);
}

/* The owner is about to be away for a while: fetches what the next packet will look up. */
SL_INLINE void prefetch(const struct sl_run *run, const struct sl_etm4_history *history,
                        const uint8_t *at, unsigned variant)
{
    const struct sl_graph *graph = run->flow->graph;
    uint32_t tag = sl_address_tag(run->flow->view, SL_ISA_A64, 0);
    uint64_t entry;

    if (*at >= SL_ETM4_FIRST_ATOM_HEADER)
        __builtin_prefetch(&run->steps[sl_step_home(run->block, sl_etm4_atoms_of(*at), run->mask)]);
    else if ((variant & A64_ONLY) && sl_etm4_read_address(history, at, &entry, false))
        __builtin_prefetch(&graph->index[sl_address_home(entry, tag, graph->index_mask)]);
}

SL_INLINE void follow(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_input *input,
                      struct sl_etm4_leftover *leftover, unsigned variant)
{
    /* Those who want stamps feed a frame at a time. For the rest, a margin saves checking sizes. */
    bool checks_sizes = sl_run_stamps(variant);
    const uint8_t *at = input->data + input->at;
    const uint8_t *end =
        input->data + input->size - (checks_sizes ? 0 : SL_MIN(input->size, LONGEST_PACKET));
    struct sl_etm4_history history = decoder->parser.history;
    struct sl_run run = sl_run_begin(flow);

    leftover->stop = SL_ETM4_STOP_OTHER;
    while (SL_LIKELY(at < end)) {
        uint64_t entry;
        uint32_t cycles;
        unsigned size;

        if (*at >= SL_ETM4_FIRST_ATOM_HEADER) {
            if (SL_UNLIKELY(sl_run_is_full(&run, variant)))
                break;
            if (SL_UNLIKELY(!(size = follow_atoms(&run, input, at, leftover, variant)))) {
                at += !(variant & JOINED);
                break;
            }
            at += size;
            if (sl_run_stamps(variant) && flow->prompt) {
                prefetch(&run, &history, at, variant);
                break;
            }
        } else if (SL_LIKELY(
                       size = sl_etm4_read_address(&history, at, &entry, !(variant & A64_ONLY)))) {
            if (checks_sizes && SL_UNLIKELY(at + size > end))
                break;
            sl_etm4_push(&history, entry);
            if (SL_UNLIKELY(!follow_address(&run, entry, variant))) {
                *leftover = (struct sl_etm4_leftover){SL_ETM4_STOP_ADDRESS, 0, at};
                at += size;
                break;
            }
            at += size;
        } else if ((size = read_cycles(decoder, at, &cycles)) &&
                   (!checks_sizes || at + size <= end)) {
            at += size;
            if (!sl_run_cycles(&run, cycles, false)) {
                *leftover = (struct sl_etm4_leftover){SL_ETM4_STOP_CYCLES, cycles, at - size};
                break;
            }
        } else if ((size = follow_source(decoder, &run, &history, at, variant))) {
            at += size;
        } else {
            break;
        }
    }
    sl_run_end(&run, variant);
    decoder->parser.history = history;
    input->at = (size_t)(at - input->data);
}

/* Each variant is a function of its own, so that it has all the registers to itself. Joining is not
 * for a return stack, where steps end at returns anyway, nor for stamps, which need each packet. */
/* clang-format off */
#define VARIANTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(32) X(33) X(36)
/* clang-format on */

#define X(variant)                                                                                 \
    static void follow_32_##variant(struct sl_etm4_decoder *decoder, struct sl_flow *flow,         \
                                    struct sl_input *input, struct sl_etm4_leftover *leftover)     \
    {                                                                                              \
        follow(decoder, flow, input, leftover, (variant));                                         \
    }                                                                                              \
    static void follow_64_##variant(struct sl_etm4_decoder *decoder, struct sl_flow *flow,         \
                                    struct sl_input *input, struct sl_etm4_leftover *leftover)     \
    {                                                                                              \
        follow(decoder, flow, input, leftover, (variant) | A64_ONLY);                              \
    }
VARIANTS(X)
#undef X

void sl_etm4_loop(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_input *input,
                  struct sl_etm4_leftover *leftover)
{
#define X(variant) [variant] = {follow_32_##variant, follow_64_##variant},
    static __typeof__(follow_32_0) *const loops[JOINED + 8][2] = { VARIANTS(X) };
#undef X
    unsigned variant = sl_run_variant(flow);

    if (loops[variant | JOINED][0] && sl_graph_paths_repeat(flow->graph))
        variant |= JOINED;
    loops[variant][decoder->context.is_64bit](decoder, flow, input, leftover);
}
