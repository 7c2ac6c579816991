/* The hot loop. While nothing is queued or speculative, atoms, addresses and cycle counts, which
 * are nearly all of a trace, go straight from their bytes to the flow:
 * - a packet of atoms is one lookup in the memo, and an address one lookup in the index;
 * - the address history and the flow's position stay in registers;
 * - the input is padded, so fields are loaded whole and the bounds are checked afterwards. */
#include "flow/run.h"
#include "protocol/etm4/decoder.h"

enum stop { STOP_OTHER, STOP_ATOMS, STOP_ADDRESS, STOP_CYCLES };

/* What the loop parsed but could not apply. */
struct leftover {
    enum stop stop;
    uint32_t number; /* atoms or cycles */
    size_t index;    /* of the packet */
};

/* The size of the plain address packet at `bytes`, or 0 if it is something else. */
SL_INLINE unsigned read_address(const struct sl_etm4_history *history, const uint8_t *bytes,
                                uint64_t *entry)
{
    uint64_t newest = history->entries[0];

    switch (bytes[0]) {
    case 0x90:
    case 0x91:
    case 0x92: *entry = sl_etm4_match(history, bytes[0]); return 1;
    case 0x95: *entry = sl_etm4_short_address(newest, bytes + 1, 0); break;
    case 0x96: *entry = sl_etm4_short_address(newest, bytes + 1, 1); break;
    case 0x9a: *entry = sl_etm4_long_address(newest, bytes + 1, 4, 0); return 5;
    case 0x9b: *entry = sl_etm4_long_address(newest, bytes + 1, 4, 1); return 5;
    case 0x9d: *entry = sl_etm4_long_address(newest, bytes + 1, 8, 0); return 9;
    default: return 0;
    }
    return 1 + sl_etm4_short_size(bytes + 1);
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

SL_INLINE void follow(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_input *input,
                      struct leftover *leftover, unsigned variant)
{
    const uint8_t *at = input->data + input->at, *end = input->data + input->size;
    struct sl_etm4_history history = decoder->parser.history;
    struct sl_run run = sl_run_begin(flow);
    bool is_64bit = decoder->context.is_64bit;
    unsigned size = 0;

    leftover->stop = STOP_OTHER;
    while (SL_LIKELY(at < end)) {
        uint64_t entry;
        uint32_t number;

        if (*at >= SL_ETM4_FIRST_ATOM_HEADER) {
            if (SL_UNLIKELY(sl_run_is_full(&run, variant)))
                break;
            uint64_t offset =
                sl_run_stamps(variant) ? sl_input_offset(input, (size_t)(at - input->data)) : 0;
            number = sl_etm4_atoms[*at++ - SL_ETM4_FIRST_ATOM_HEADER];
            if (SL_UNLIKELY(!sl_run_atoms(&run, &number, offset, variant))) {
                *leftover = (struct leftover){.stop = STOP_ATOMS, .number = number};
                size = 1;
                break;
            }
        } else if ((size = read_address(&history, at, &entry))) {
            if (SL_UNLIKELY(at + size > end))
                break;
            at += size;
            sl_etm4_push(&history, entry);
            if (SL_UNLIKELY(!sl_run_address(&run, sl_etm4_fetch_address(entry, is_64bit),
                                            sl_etm4_isa(entry, is_64bit), variant))) {
                leftover->stop = STOP_ADDRESS;
                break;
            }
        } else if ((size = read_cycles(decoder, at, &number)) && at + size <= end) {
            at += size;
            if (!sl_run_cycles(&run, number, false)) {
                *leftover = (struct leftover){.stop = STOP_CYCLES, .number = number};
                break;
            }
        } else {
            break;
        }
    }
    sl_run_end(&run, variant);
    decoder->parser.history = history;
    input->at = (size_t)(at - input->data);
    leftover->index = input->at - size;
}

/* With the address unknown, atoms are only counted. */
static void skip_atoms(struct sl_flow *flow, struct sl_input *input)
{
    uint64_t count = 0;

    for (; input->at < input->size && input->data[input->at] >= SL_ETM4_FIRST_ATOM_HEADER;
         input->at++)
        count += sl_atom_count(sl_etm4_atoms[input->data[input->at] - SL_ETM4_FIRST_ATOM_HEADER]);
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

static bool can_follow_directly(const struct sl_etm4_decoder *decoder, const struct sl_flow *flow)
{
    return decoder->phase == SL_ETM4_RUNNING && sl_etm4_queue_is_empty(&decoder->queue) &&
           decoder->knows_context && !decoder->awaits_address && !decoder->returns_expire &&
           !decoder->config.max_speculation && !decoder->config.traces_loads_or_stores &&
           !decoder->parser.in_doubt && !flow->facts.expects_vector;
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
    struct leftover leftover;

    if (!decoder->parser.synced)
        hunt(flow, input);
    if (!can_follow_directly(decoder, flow))
        return;
    do {
        if (flow->block == SL_BLOCK_LOST)
            skip_atoms(flow, input);
        SL_RUN_DISPATCH(flow, follow, decoder, flow, input, &leftover)
        if (leftover.stop == STOP_OTHER)
            break;

        uint64_t offset = sl_input_offset(input, leftover.index);
        if (!finish_leftover(decoder, flow, &leftover, offset))
            sl_etm4_resync(decoder, flow, offset);
    } while (decoder->phase == SL_ETM4_RUNNING && !sl_flow_wants_drain(flow));
}
