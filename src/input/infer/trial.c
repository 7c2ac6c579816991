/* The cost is a rough description length. A byte costs nothing if it steers the flow through known
 * code, a little if it only parses, and most if it is skipped; each surprise adds to that. Wrong
 * settings that happen to parse still give themselves away by scattering addresses. */
#include "input/infer/trial.h"

#include "protocol/aarch32/config.h"
#include "protocol/stream.h"

enum {
    UNFOLLOWED_COST = 1,
    CODE_FAULT_COST = 4,
    ODDITY_COST = 12,
    NOVELTY_COST = 12,
    SOUND_BYTES_PER_FAULT = 512,
    SLICE = 128,
    PAGE_BITS = 16
};

struct judge {
    struct sl_stream *stream;
    struct sl_score score;
    struct sl_map seen;
    uint64_t timestamp;
};

enum sl_fault sl_fault_of(enum sl_gap_reason reason)
{
    switch (reason) {
    case SL_GAP_NO_CODE: return SL_FAULT_NO_CODE;
    case SL_GAP_RESERVED_PACKET:
    case SL_GAP_MALFORMED_PACKET:
    case SL_GAP_BAD_SEQUENCE:
    case SL_GAP_BAD_SPECULATION: return SL_FAULT_PACKET;
    case SL_GAP_RETURN_STACK:
    case SL_GAP_DIRECT_NOT_TAKEN:
    case SL_GAP_INDIRECT_NOT_TAKEN:
    case SL_GAP_MISSING_TARGET:
    case SL_GAP_WRONG_ADDRESS:
    case SL_GAP_BAD_OPCODE:
    case SL_GAP_RANGE_LIMIT: return SL_FAULT_CODE;
    default: return SL_FAULT_NONE;
    }
}

static void note_novelty(struct judge *judge, uint64_t key)
{
    if (!sl_map_at(&judge->seen, key))
        judge->stream->flow.graph->out_of_memory = true;
    judge->score.novelties = judge->seen.count;
}

static void judge_gap(struct judge *judge, const struct sl_element *element)
{
    struct sl_score *score = &judge->score;
    enum sl_fault fault = sl_fault_of(element->gap.reason);

    if (fault >= SL_FAULT_CODE && !score->packet_faults && !score->code_faults)
        score->first_fault = *element;
    if (fault == SL_FAULT_NO_CODE)
        note_novelty(judge, element->gap.address >> PAGE_BITS);
    score->code_faults += fault == SL_FAULT_CODE;
    score->packet_faults += fault == SL_FAULT_PACKET;
    score->speculation_faults += element->gap.reason == SL_GAP_BAD_SPECULATION;
    score->oddities += element->gap.reason == SL_GAP_UNSUPPORTED_ISA;
}

static void judge_element(struct judge *judge, const struct sl_element *element)
{
    const struct sl_itm *itm = &element->itm;

    switch (element->kind) {
    case SL_ELEMENT_GAP: judge_gap(judge, element); break;
    case SL_ELEMENT_UNSYNCED: judge->timestamp = 0; break;
    case SL_ELEMENT_TIMESTAMP:
        judge->score.oddities += element->timestamp && element->timestamp < judge->timestamp;
        judge->timestamp = element->timestamp;
        break;
    case SL_ELEMENT_EXCEPTION:
        judge->score.oddities += strcmp(element->exception.name, "Reserved") == 0 ||
                                 strcmp(element->exception.name, "Unknown") == 0;
        break;
    case SL_ELEMENT_ITM:
        if (itm->kind == SL_ITM_STIMULUS || itm->kind == SL_ITM_HARDWARE)
            note_novelty(judge, (uint64_t)itm->port << 16 | itm->kind << 8 | itm->size);
        break;
    default: break;
    }
}

/* The part of the cost that more bytes can only raise. */
static uint64_t settled_cost(struct judge *judge)
{
    struct sl_flow *flow = &judge->stream->flow;
    const struct sl_score *score = &judge->score;

    SL_EACH (event, flow->trail.events)
        judge_element(judge, &event->element);
    sl_flow_clear_trail(flow);
    return flow->totals.unsynced_bytes * SL_UNEXPLAINED_COST +
           score->packet_faults * SL_PACKET_FAULT_COST + score->code_faults * CODE_FAULT_COST +
           score->oddities * ODDITY_COST + score->novelties * NOVELTY_COST;
}

static bool decode_within(struct judge *judge, struct sl_input input, uint64_t bound)
{
    size_t end = input.size;

    while (input.at < end) {
        input.size = SL_MIN(end, input.at + SLICE);
        sl_stream_decode(judge->stream, &input);
        if (settled_cost(judge) > bound)
            return false;
    }
    sl_stream_interrupt(judge->stream);
    return true;
}

static void conclude(struct judge *judge, const struct sl_source *config)
{
    const struct sl_totals *totals = &judge->stream->flow.totals;
    struct sl_score *score = &judge->score;
    uint64_t atoms = totals->ranges + totals->atoms_lost;

    /* ETMv3's cycle count packets parse in either mode, but are sent in only one. */
    if (config->protocol == SL_PROTOCOL_ETM3 && !sl_aarch32_config_of(config).cycle_accurate)
        score->oddities += totals->elements[SL_ELEMENT_CYCLES];
    score->cost = settled_cost(judge);
    score->bytes = totals->bytes;
    score->parsed = totals->bytes - SL_MIN(totals->bytes, totals->unsynced_bytes);
    score->syncs = totals->syncs;
    score->instructions = totals->instructions;
    score->ranges = totals->ranges;
    score->atoms_lost = totals->atoms_lost;
    score->cost +=
        UNFOLLOWED_COST * (atoms ? score->parsed * totals->atoms_lost / atoms : score->parsed);
}

struct sl_score sl_trial_run(const struct sl_trial *trial, const struct sl_source *config,
                             uint64_t bound)
{
    const struct sl_sample *sample = trial->sample;
    size_t limit = trial->size ? sample->sync_index + trial->size : SIZE_MAX;
    struct sl_stream_setup setup = {
        .source = config,
        .source_index = trial->source,
        .options = {.kinds = SL_KIND_BIT(SL_ELEMENT_GAP) | SL_KIND_BIT(SL_ELEMENT_UNSYNCED) |
                             SL_KIND_BIT(SL_ELEMENT_TIMESTAMP) | SL_KIND_BIT(SL_ELEMENT_EXCEPTION) |
                             SL_KIND_BIT(SL_ELEMENT_ITM),
                    .checks = SL_CHECK_DEFAULT,
                    .assume_sync = trial->assume_sync || config->protocol == SL_PROTOCOL_ITM},
        .chooser = trial->chooser,
        .graph = trial->graph};
    struct judge judge = {.score.cost = UINT64_MAX};

    if (sl_graph_is_full(trial->graph))
        sl_graph_clear(trial->graph);
    enum sl_status status = sl_stream_new(&setup, &judge.stream);
    trial->graph->out_of_memory |= status == SL_ERR_MEMORY;

    bool within = status == SL_OK;
    for (size_t i = 0; within && i < sample->breaks.count; i++) {
        sl_flow_enter_fragment(&judge.stream->flow, sample->breaks.items[i].fragment);
        within = decode_within(&judge, sl_sample_stretch(sample, i, limit), bound);
    }
    if (within)
        conclude(&judge, config);
    sl_stream_free(judge.stream);
    sl_map_release(&judge.seen);
    return judge.score;
}

bool sl_score_is_sound(const struct sl_score *score)
{
    return score->parsed && score->packet_faults * SOUND_BYTES_PER_FAULT <= score->parsed;
}
