/* Takes the common packets past the parser, and where nothing is held, past the queue as well. */
#include "protocol/etm4/loop.h"

/* With the address unknown, atoms are only counted. */
static void skip_atoms(struct sl_flow *flow, struct sl_input *input)
{
    uint64_t count = 0;

    for (; input->at < input->size && input->data[input->at] >= SL_ETM4_FIRST_ATOM_HEADER;
         input->at++)
        count += sl_atom_count(sl_etm4_atoms_of(input->data[input->at]));
    sl_flow_drop_atoms(flow, count);
}

static bool finish_leftover(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                            const struct sl_etm4_leftover *leftover, uint64_t offset)
{
    uint64_t entry = decoder->parser.history.entries[0];
    bool is_64bit = decoder->context.is_64bit;

    if (leftover->stop == SL_ETM4_STOP_ATOMS)
        return sl_flow_atoms(flow, leftover->number, offset);
    if (leftover->stop == SL_ETM4_STOP_ADDRESS)
        return sl_flow_address(flow, sl_etm4_fetch_address(entry, is_64bit),
                               sl_etm4_isa(entry, is_64bit), offset);
    sl_flow_cycles(flow, (struct sl_cycles){.count = leftover->number, .known = true}, offset);
    return true;
}

static bool join(struct sl_flow *flow, const struct sl_etm4_leftover *leftover)
{
    uint32_t packets[SL_MAX_JOINED];
    unsigned count = 0;

    for (uint32_t name = leftover->number; name; name <<= 8, count++)
        packets[count] = sl_etm4_atoms_of(leftover->packet[count]);
    return sl_flow_join(flow, leftover->number, packets, count);
}

static bool can_skip_parser(const struct sl_etm4_decoder *decoder)
{
    return decoder->phase == SL_ETM4_RUNNING && !decoder->awaits_address &&
           !decoder->parser.in_doubt;
}

static bool can_skip_queue(const struct sl_etm4_decoder *decoder, const struct sl_flow *flow)
{
    return !decoder->config.max_speculation && sl_etm4_queue_is_empty(&decoder->queue) &&
           sl_etm4_can_run(decoder, flow);
}

/* Follows packets until one needs more than the loop does; false if that one needs the parser. */
static bool follow_directly(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                            struct sl_input *input)
{
    struct sl_etm4_leftover leftover;

    if (flow->block == SL_BLOCK_LOST)
        skip_atoms(flow, input);
    sl_etm4_loop(decoder, flow, input, &leftover);
    if (leftover.stop == SL_ETM4_STOP_OTHER)
        return false;
    if (leftover.stop == SL_ETM4_STOP_JOIN) {
        if (join(flow, &leftover))
            return true;
        leftover.stop = SL_ETM4_STOP_ATOMS;
        leftover.number = sl_etm4_atoms_of(input->data[input->at++]);
    }

    uint64_t offset = sl_input_offset(input, (size_t)(leftover.packet - input->data));
    if (!finish_leftover(decoder, flow, &leftover, offset))
        sl_etm4_resync(decoder, flow, offset);
    return true;
}

/* The size of the atoms or plain address at input->at, or 0 if something else is there. */
SL_INLINE unsigned read_entry(struct sl_etm4_history *history, const struct sl_input *input,
                              struct sl_etm4_entry *entry)
{
    const uint8_t *at = input->data + input->at;

    if (*at >= SL_ETM4_FIRST_ATOM_HEADER) {
        entry->kind = SL_ENTRY_ATOMS;
        entry->number = sl_etm4_atoms_of(*at);
        entry->p0_count = (uint16_t)sl_atom_count(entry->number);
        return 1;
    }

    unsigned size = sl_etm4_read_address(history, at, &entry->value, true);
    if (!size || size > input->size - input->at)
        return 0;
    entry->kind = SL_ENTRY_ADDRESS;
    sl_etm4_push(history, entry->value);
    return size;
}

/* Takes a sound Commit packet of two bytes; else false. */
static bool commit_directly(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                            struct sl_input *input, uint64_t offset)
{
    const uint8_t *at = input->data + input->at;

    if (decoder->config.kinds[*at] != SL_ETM4_COMMIT || input->size - input->at < 2 ||
        at[1] > SL_MIN(decoder->queue.depth, INT8_MAX))
        return false;
    input->at += 2;
    sl_etm4_commit(decoder, flow, at[1], offset);
    return true;
}

/* While there is speculation, or something is held: queues atoms and addresses until some are acted
 * on. False if the next packet needs the parser. */
static bool queue_directly(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                           struct sl_input *input)
{
    struct sl_etm4_queue *queue = &decoder->queue;

    while (input->at < input->size && !sl_etm4_queue_is_full(queue)) {
        struct sl_etm4_entry *entry = sl_etm4_queue_spare(queue);
        uint64_t offset = sl_input_offset(input, input->at);

        *entry = (struct sl_etm4_entry){.offset = offset};
        unsigned size = read_entry(&decoder->parser.history, input, entry);

        if (!size)
            return commit_directly(decoder, flow, input, offset);
        input->at += size;
        if (entry->kind == SL_ENTRY_ADDRESS && sl_etm4_queue_is_empty(queue)) {
            sl_etm4_add(decoder, flow, *entry);
            return true;
        }
        sl_etm4_queue_add_spare(queue);
        if (queue->depth > decoder->config.max_speculation) {
            sl_etm4_commit(decoder, flow, 0, offset);
            return true;
        }
    }
    return false;
}

static void hunt(struct sl_flow *flow, struct sl_input *input)
{
    static const uint8_t async[SL_ETM4_ASYNC_ZEROS + 1] = {[SL_ETM4_ASYNC_ZEROS] = 0x80};

    sl_skip_to_pattern(flow, input, async, sizeof async, SL_MAX_PACKET);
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
