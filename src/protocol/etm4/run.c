/* The hot loop. While nothing is queued or speculative, atoms, addresses and cycle counts, which
 * are nearly all of a trace, go straight from their bytes to the flow:
 * - up to three packets of atoms are one lookup in the memo, and an address one lookup in the
 * index;
 * - the address history and the flow's position stay in registers;
 * - the input is padded, so fields are loaded whole and the bounds are checked afterwards. */
#include "flow/run.h"
#include "protocol/etm4/decoder.h"

enum { A64_ONLY = 16 }; /* a variant of our own: no address is IS1, and none needs cutting down */

enum { JOINED_PACKETS = 3 }; /* more gives few further hits, and many more steps to build */

enum stop { STOP_OTHER, STOP_ATOMS, STOP_ADDRESS, STOP_CYCLES };

/* What the loop parsed but could not apply. */
struct leftover {
    enum stop stop;
    uint32_t number; /* atoms or cycles */
    const uint8_t *packet;
};

/* The size of the plain address packet at `bytes`, or 0 if it is something else. A chain of tests
 * is predicted better than a jump table. */
SL_INLINE unsigned read_address(const struct sl_etm4_history *history, const uint8_t *bytes,
                                uint64_t *entry, unsigned variant)
{
    uint64_t newest = history->entries[0];
    unsigned header = bytes[0];
    bool has_is1 = !(variant & A64_ONLY);

    if (header == 0x95 || (has_is1 && header == 0x96)) {
        *entry = sl_etm4_short_address(newest, bytes + 1, has_is1 && header == 0x96);
        return 1 + sl_etm4_short_size(bytes + 1);
    }
    if (header == 0x9a || (has_is1 && header == 0x9b)) {
        *entry = sl_etm4_long_address(newest, bytes + 1, 4, has_is1 && header == 0x9b);
        return 5;
    }
    if (header - 0x90 < 3) {
        *entry = sl_etm4_match(history, header);
        return 1;
    }
    if (header == 0x9d) {
        *entry = sl_etm4_long_address(newest, bytes + 1, 8, 0);
        return 9;
    }
    return 0;
}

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

SL_INLINE uint32_t atoms_of(size_t header)
{
    return sl_etm4_atoms[header - SL_ETM4_FIRST_ATOM_HEADER];
}

/* Joins the atoms of adjacent packets, and returns how many packets that is. */
SL_INLINE unsigned join_atoms(const uint8_t *at, const uint8_t *end, uint32_t *atoms)
{
    *atoms = atoms_of(at[0]);
#pragma GCC unroll 4
    for (unsigned i = 1; i < JOINED_PACKETS; i++) {
        if (SL_UNLIKELY(at + i >= end) || at[i] < SL_ETM4_FIRST_ATOM_HEADER)
            return i;
        uint64_t joined = *atoms + ((uint64_t)(atoms_of(at[i]) - 1) << sl_atom_count(*atoms));
        if (SL_UNLIKELY(joined >> (SL_MAX_ATOMS + 1)))
            return i;
        *atoms = (uint32_t)joined;
    }
    return JOINED_PACKETS;
}

/* Returns how many packets it followed. If none, `*rest` is what is left of the first.
 * With a return stack, steps end at returns anyway, and joining would only multiply them. */
SL_INLINE unsigned follow_atoms(struct sl_run *run, struct sl_input *input, const uint8_t *at,
                                const uint8_t *end, uint32_t *rest, unsigned variant)
{
    if ((variant & SL_RUN_RETURN_STACK) || sl_run_stamps(variant)) {
        uint64_t offset =
            sl_run_stamps(variant) ? sl_input_offset(input, (size_t)(at - input->data)) : 0;
        *rest = atoms_of(*at);
        return sl_run_atoms(run, rest, offset, variant);
    }

    unsigned packets = join_atoms(at, end, rest);
    struct sl_step *step = sl_run_whole_step(run, *rest, variant);
    if (SL_UNLIKELY(!step)) {
        *rest = atoms_of(*at);
        return 0;
    }
    sl_run_step(run, step, 0, variant);
    return packets;
}

SL_INLINE bool follow_address(struct sl_run *run, uint64_t entry, unsigned variant)
{
    if (variant & A64_ONLY)
        return sl_run_address(run, entry, SL_ISA_A64, variant);
    return sl_run_address(run, sl_etm4_fetch_address(entry, false), sl_etm4_isa(entry, false),
                          variant);
}

/* The owner is about to be away for a while: fetches what the next packet will look up. */
SL_INLINE void prefetch(const struct sl_run *run, const struct sl_etm4_history *history,
                        const uint8_t *at, unsigned variant)
{
    const struct sl_graph *graph = run->flow->graph;
    uint32_t tag = sl_address_tag(run->flow->view, SL_ISA_A64, 0);
    uint64_t entry;

    if (*at >= SL_ETM4_FIRST_ATOM_HEADER)
        __builtin_prefetch(&run->steps[sl_step_home(run->block, atoms_of(*at), run->mask)]);
    else if ((variant & A64_ONLY) && read_address(history, at, &entry, variant))
        __builtin_prefetch(&graph->index[sl_address_home(entry, tag, graph->index_mask)]);
}

SL_INLINE void follow(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_input *input,
                      struct leftover *leftover, unsigned variant)
{
    const uint8_t *at = input->data + input->at, *end = input->data + input->size;
    const uint8_t *join_end = sl_graph_paths_repeat(flow->graph) ? end : at;
    struct sl_etm4_history history = decoder->parser.history;
    struct sl_run run = sl_run_begin(flow);

    leftover->stop = STOP_OTHER;
    while (SL_LIKELY(at < end)) {
        uint64_t entry;
        uint32_t number;
        unsigned size;

        if (SL_LIKELY(*at >= SL_ETM4_FIRST_ATOM_HEADER)) {
            if (SL_UNLIKELY(sl_run_is_full(&run, variant)))
                break;
            if (SL_UNLIKELY(!(size = follow_atoms(&run, input, at, join_end, &number, variant)))) {
                *leftover = (struct leftover){STOP_ATOMS, number, at++};
                break;
            }
            at += size;
            if (sl_run_stamps(variant) && flow->prompt) {
                prefetch(&run, &history, at, variant);
                break;
            }
        } else if (SL_LIKELY(size = read_address(&history, at, &entry, variant))) {
            if (SL_UNLIKELY(at + size > end))
                break;
            sl_etm4_push(&history, entry);
            at += size;
            if (SL_UNLIKELY(!follow_address(&run, entry, variant))) {
                *leftover = (struct leftover){STOP_ADDRESS, 0, at - size};
                break;
            }
        } else if ((size = read_cycles(decoder, at, &number)) && at + size <= end) {
            at += size;
            if (!sl_run_cycles(&run, number, false)) {
                *leftover = (struct leftover){STOP_CYCLES, number, at - size};
                break;
            }
        } else {
            break;
        }
    }
    sl_run_end(&run, variant);
    decoder->parser.history = history;
    input->at = (size_t)(at - input->data);
}

/* Each variant is a function of its own, so that it has all the registers to itself. */
#define VARIANTS(X)                                                                                \
    X(0)                                                                                           \
    X(1)                                                                                           \
    X(2)                                                                                           \
    X(3)                                                                                           \
    X(4)                                                                                           \
    X(5)                                                                                           \
    X(6)                                                                                           \
    X(7)
#define X(variant)                                                                                 \
    static void follow_32_##variant(struct sl_etm4_decoder *decoder, struct sl_flow *flow,         \
                                    struct sl_input *input, struct leftover *leftover)             \
    {                                                                                              \
        follow(decoder, flow, input, leftover, (variant));                                         \
    }                                                                                              \
    static void follow_64_##variant(struct sl_etm4_decoder *decoder, struct sl_flow *flow,         \
                                    struct sl_input *input, struct leftover *leftover)             \
    {                                                                                              \
        follow(decoder, flow, input, leftover, (variant) | A64_ONLY);                              \
    }
VARIANTS(X)
#undef X

typedef void follower(struct sl_etm4_decoder *, struct sl_flow *, struct sl_input *,
                      struct leftover *);

#define X(variant) {follow_32_##variant, follow_64_##variant},
static follower *const followers[][2] = {VARIANTS(X)};
#undef X

/* With the address unknown, atoms are only counted. */
static void skip_atoms(struct sl_flow *flow, struct sl_input *input)
{
    uint64_t count = 0;

    for (; input->at < input->size && input->data[input->at] >= SL_ETM4_FIRST_ATOM_HEADER;
         input->at++)
        count += sl_atom_count(atoms_of(input->data[input->at]));
    sl_flow_drop_atoms(flow, count);
}

static bool finish_leftover(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                            const struct leftover *leftover, uint64_t offset)
{
    uint64_t entry = decoder->parser.history.entries[0];
    bool is_64bit = decoder->context.is_64bit;

    if (leftover->stop == STOP_ATOMS)
        return sl_flow_atoms(flow, leftover->number, offset);
    if (leftover->stop == STOP_ADDRESS)
        return sl_flow_address(flow, sl_etm4_fetch_address(entry, is_64bit),
                               sl_etm4_isa(entry, is_64bit), offset);
    sl_flow_cycles(flow, (struct sl_cycles){.count = leftover->number, .known = true}, offset);
    return true;
}

static bool can_skip_parser(const struct sl_etm4_decoder *decoder)
{
    return decoder->phase == SL_ETM4_RUNNING && !decoder->awaits_address &&
           !decoder->parser.in_doubt;
}

static bool can_skip_queue(const struct sl_etm4_decoder *decoder, const struct sl_flow *flow)
{
    return !decoder->config.max_speculation && sl_etm4_queue_is_empty(&decoder->queue) &&
           decoder->knows_context && !decoder->returns_expire &&
           !decoder->config.traces_loads_or_stores && !flow->facts.expects_vector;
}

/* Follows packets until one needs more than the loop does; false if that one needs the parser. */
static bool follow_directly(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                            struct sl_input *input)
{
    struct leftover leftover;

    if (flow->block == SL_BLOCK_LOST)
        skip_atoms(flow, input);
    followers[sl_run_variant(flow)][decoder->context.is_64bit](decoder, flow, input, &leftover);
    if (leftover.stop == STOP_OTHER)
        return false;

    uint64_t offset = sl_input_offset(input, (size_t)(leftover.packet - input->data));
    if (!finish_leftover(decoder, flow, &leftover, offset))
        sl_etm4_resync(decoder, flow, offset);
    return true;
}

/* Takes atoms or an address while there is speculation, or something is held; else false. */
static bool queue_directly(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                           struct sl_input *input)
{
    const uint8_t *at = input->data + input->at;
    struct sl_etm4_entry entry = {.kind = SL_ENTRY_ADDRESS};
    unsigned size = 1;

    if (*at >= SL_ETM4_FIRST_ATOM_HEADER) {
        entry.kind = SL_ENTRY_ATOMS;
        entry.number = atoms_of(*at);
        entry.p0_count = (uint16_t)sl_atom_count(entry.number);
    } else {
        size = read_address(&decoder->parser.history, at, &entry.value, 0);
        if (!size || size > input->size - input->at)
            return false;
        sl_etm4_push(&decoder->parser.history, entry.value);
    }
    entry.offset = sl_input_offset(input, input->at);
    input->at += size;
    sl_etm4_add(decoder, flow, &entry);
    if (decoder->queue.depth > decoder->config.max_speculation)
        sl_etm4_commit(decoder, flow, 0, entry.offset);
    return true;
}

/* Skips to just before the next A-Sync, or to where one could still begin. */
static void hunt(struct sl_flow *flow, struct sl_input *input)
{
    static const uint8_t async[SL_ETM4_ASYNC_ZEROS + 1] = {[SL_ETM4_ASYNC_ZEROS] = 0x80};
    const uint8_t *from = input->data + input->at;
    size_t left = input->size - input->at;
    const uint8_t *found = memmem(from, left, async, sizeof async);
    size_t skipped = found ? (size_t)(found - from) : left - SL_MIN(left, SL_MAX_PACKET);

    flow->totals.unsynced_bytes += skipped;
    input->at += skipped;
}

void sl_etm4_run(void *state, struct sl_flow *flow, struct sl_input *input)
{
    struct sl_etm4_decoder *decoder = state;

    if (!decoder->parser.synced)
        hunt(flow, input);
    while (input->at < input->size && can_skip_parser(decoder) && !sl_flow_wants_drain(flow) &&
           (can_skip_queue(decoder, flow) ? follow_directly(decoder, flow, input)
                                          : queue_directly(decoder, flow, input)))
        continue;
}
