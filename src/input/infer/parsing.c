#include "input/infer/parsing.h"

#include <stdlib.h>

enum {
    WARM_UP = 12,     /* bytes in which a parser that starts inside a packet finds its feet */
    LEAST_BYTES = 16, /* fewer than this parse by luck */
    ID_COST = 24,
    ID_PERIOD = 144, /* formatters repeat the current ID at least this often */
    DATA_TRACE = 3 << 2,
    CYCLE_ACCURATE = 1 << 12
};

static void note_sign(struct sl_parsing *parsing, uint64_t offset)
{
    parsing->first_sign = SL_MIN(parsing->first_sign, offset);
    parsing->last_sign = SL_MAX(parsing->last_sign, offset);
}

/* Its signs are indices, since finding the offset of every packet would take a sixth of the time.
 */
static void parse_stretch(struct sl_stream *stream, struct sl_input input, uint64_t bound,
                          struct sl_parsing *parsing)
{
    size_t warm = input.at + WARM_UP;
    struct sl_parsed packet;

    input.marks = &(const struct sl_mark){0};
    input.mark_count = 1;
    while (parsing->cost <= bound && sl_stream_parse(stream, &input, &packet)) {
        bool damaged = packet.class == SL_PACKET_RESERVED || packet.class == SL_PACKET_MALFORMED;

        parsing->syncs += packet.class == SL_PACKET_SYNC;
        if (packet.class == SL_PACKET_UNSYNCED && input.at > warm)
            parsing->cost += packet.size * SL_UNEXPLAINED_COST;
        if (damaged && input.at > warm) {
            parsing->cost += SL_PACKET_FAULT_COST;
            note_sign(parsing, packet.offset);
        }
    }
}

static void release_parser(struct sl_parser *parser)
{
    sl_stream_free(parser->stream);
    free(parser->when_new.items);
    *parser = (struct sl_parser){0};
}

enum sl_status sl_parser_set_release(struct sl_parser_set *parsers)
{
    for (size_t i = 0; i < SL_COUNT_OF(parsers->declared); i++)
        release_parser(&parsers->declared[i]);
    for (size_t i = 0; i < SL_COUNT_OF(parsers->typical); i++)
        release_parser(&parsers->typical[i]);
    sl_graph_free(parsers->graph);
    sl_samples_free(parsers->samples);
    return parsers->out_of_memory ? SL_ERR_MEMORY : SL_OK;
}

/* Leaves it without a stream if the settings are impossible. */
static void make_parser(struct sl_parser_set *parsers, const struct sl_source *config,
                        struct sl_parser *parser)
{
    if (!parsers->graph)
        parsers->graph = sl_graph_new();

    struct sl_stream_setup setup = {
        .source = config, .options.assume_sync = true, .graph = parsers->graph};
    parsers->out_of_memory |=
        !parsers->graph || sl_stream_new(&setup, &parser->stream) == SL_ERR_MEMORY;
    if (parser->stream && !sl_checkpoint_save(&parser->when_new, parser->stream)) {
        parsers->out_of_memory = true;
        release_parser(parser);
    }
}

static const struct sl_parser *declared_parser(struct sl_parser_set *parsers, unsigned id)
{
    if (!parsers->declared[id].stream)
        make_parser(parsers, parsers->by_id[id], &parsers->declared[id]);
    return &parsers->declared[id];
}

static const struct sl_parser *typical_parser(struct sl_parser_set *parsers, size_t index)
{
    static const struct {
        enum sl_protocol protocol;
        enum sl_register reg;
        uint32_t bits;
    } typical[SL_TYPICAL_PARSERS] = {{SL_PROTOCOL_ETM4, SL_REG_TRCIDR0, 0},
                                     {SL_PROTOCOL_ETE, SL_REG_TRCIDR0, 3 << 15},
                                     {SL_PROTOCOL_PTM, SL_REG_ETMCR, 0},
                                     {SL_PROTOCOL_ETM3, SL_REG_ETMCR, CYCLE_ACCURATE},
                                     {SL_PROTOCOL_ITM, SL_REG_ITMTCR, 0},
                                     {SL_PROTOCOL_STM, SL_REG_STMTCSR, 0},
                                     {SL_PROTOCOL_PTM, SL_REG_ETMCR, CYCLE_ACCURATE},
                                     {SL_PROTOCOL_ETM3, SL_REG_ETMCR, 0},
                                     {SL_PROTOCOL_ETM3, SL_REG_ETMCR, DATA_TRACE},
                                     {SL_PROTOCOL_ETM3, SL_REG_ETMCR, CYCLE_ACCURATE | DATA_TRACE}};

    if (!parsers->typical[index].stream) {
        struct sl_source config = sl_source_default(typical[index].protocol);
        config.regs[typical[index].reg] |= typical[index].bits;
        make_parser(parsers, &config, &parsers->typical[index]);
    }
    return &parsers->typical[index];
}

static struct sl_parsing parse_sample(const struct sl_parser *parser,
                                      const struct sl_sample *sample, uint64_t bound)
{
    struct sl_stream *stream = parser->stream;
    struct sl_parsing parsing = {.cost = stream ? 0 : UINT32_MAX, .first_sign = UINT64_MAX};

    for (size_t i = 0; stream && i < sample->breaks.count && parsing.cost <= bound; i++) {
        if (i)
            sl_stream_reset(stream);
        else
            sl_checkpoint_restore(&parser->when_new, stream);
        parse_stretch(stream, sl_sample_stretch(sample, i, SIZE_MAX), bound, &parsing);
    }
    return parsing;
}

static struct sl_parsing parse_as_anything(struct sl_parser_set *parsers,
                                           const struct sl_sample *sample, uint64_t bound)
{
    struct sl_parsing best = {.cost = UINT64_MAX};

    for (size_t i = 0; i < SL_TYPICAL_PARSERS && best.cost; i++) {
        struct sl_parsing parsing =
            parse_sample(typical_parser(parsers, i), sample, SL_MIN(bound, best.cost - 1));
        if (parsing.cost < best.cost)
            best = parsing;
    }
    return best;
}

bool sl_parses_as_trace(struct sl_parser_set *parsers, const struct sl_sample *sample)
{
    size_t size = sample->bytes.data.count;

    return size >= LEAST_BYTES && parse_as_anything(parsers, sample, size).cost <= size;
}

static void judge_id(struct sl_parser_set *parsers, unsigned id, bool may_be_source, uint64_t bound,
                     struct sl_parsing *sum)
{
    const struct sl_sample *sample = &parsers->samples->by_id[id];
    const struct sl_source *config = parsers->by_id[id];
    size_t size = sample->bytes.data.count;
    uint64_t worst = size * SL_UNEXPLAINED_COST;
    struct sl_parsing parsing = {.cost = worst};

    bound = SL_MIN(bound - sum->cost, worst);
    if (config)
        parsing = parse_sample(declared_parser(parsers, id), sample, bound);
    else if (may_be_source && (size >= LEAST_BYTES || sample->has_sync))
        parsing = parse_as_anything(parsers, sample, bound);

    sum->cost += SL_MIN(parsing.cost, worst) + (config ? 0 : ID_COST);
    sum->bytes += SL_MAX(size - SL_MIN(size, parsing.cost / SL_UNEXPLAINED_COST), parsing.syncs);
    sum->syncs += parsing.syncs;
    if (config && parsing.first_sign != UINT64_MAX) {
        note_sign(sum, sl_sample_offset(sample, (size_t)parsing.first_sign));
        note_sign(sum, sl_sample_offset(sample, (size_t)parsing.last_sign));
    } else if (!config && parsing.cost) {
        note_sign(sum, sl_sample_offset(sample, 0));
        note_sign(sum, sl_sample_offset(sample, size - 1));
    }
}

size_t sl_find_fsync(struct sl_fragment bytes)
{
    const uint8_t *found = memmem(bytes.data, bytes.size, "\xff\xff\xff\x7f", 4);

    return found ? (size_t)(found - bytes.data) : bytes.size;
}

/* Bytes that reach no source, and padding that is not zeros. */
static uint64_t framing_cost(const struct sl_samples *samples, struct sl_fragment bytes,
                             enum sl_framing framing)
{
    uint64_t strays = samples->unknown_bytes;
    uint64_t excused = SL_MIN(strays, ID_PERIOD * (1 + samples->barriers));

    if (framing != SL_FRAMING_FRAMES)
        strays += sl_find_fsync(bytes) / 2;
    SL_EACH (byte, samples->by_id[0].bytes.data)
        strays += *byte != 0;
    return (strays - excused) * SL_UNEXPLAINED_COST + samples->realignments * SL_PACKET_FAULT_COST +
           (excused * 4 > bytes.size ? excused : 0);
}

struct sl_parsing sl_judge_parsing(struct sl_parser_set *parsers, struct sl_fragment bytes,
                                   enum sl_framing framing, uint64_t bound)
{
    struct sl_parsing sum = {.first_sign = UINT64_MAX};
    bool raw = framing == SL_FRAMING_RAW;

    if (!sl_samples_refill(&parsers->samples, bytes, framing)) {
        parsers->out_of_memory = true;
        return sum;
    }
    sum.cost = raw ? 0 : framing_cost(parsers->samples, bytes, framing);
    for (size_t i = 0; i < parsers->samples->id_count && sum.cost <= bound; i++) {
        unsigned id = parsers->samples->ids[i];
        if ((raw || id) && parsers->samples->by_id[id].bytes.data.count)
            judge_id(parsers, id, raw || sl_trace_id_is_source(id), bound, &sum);
    }
    return sum;
}
