/* Judges a way of deformatting some bytes by how well the results parse. It needs no code and no
 * sync packet, and a wrong setting costs it little, so it can go before the settings are known. */
#ifndef SL_INPUT_INFER_PARSING_H
#define SL_INPUT_INFER_PARSING_H

#include "input/infer/trial.h"
#include "protocol/checkpoint.h"

enum { SL_TYPICAL_PARSERS = 10 };

struct sl_parser {
    struct sl_stream *stream;
    sl_checkpoint when_new; /* a reset is not the same: ITM then doubts that a header comes next */
};

/* Zero it and fill in `by_id`. The rest is made when first needed and then kept, since a search
 * judges hundreds of short stretches, and a parser takes longer to set up than to read one. */
struct sl_parser_set {
    const struct sl_source *by_id[SL_TRACE_IDS]; /* where NULL, each protocol gets a try */
    bool out_of_memory;                          /* sticky; judgements then mean nothing */
    struct sl_graph *graph;
    struct sl_parser declared[SL_TRACE_IDS], typical[SL_TYPICAL_PARSERS];
    struct sl_samples *samples;
};

/* Returns SL_ERR_MEMORY if memory ever ran out, and otherwise SL_OK. */
enum sl_status sl_parser_set_release(struct sl_parser_set *parsers);

struct sl_parsing {
    uint64_t cost;  /* on the scale of struct sl_score */
    uint64_t bytes; /* that some trace ID's parser made sense of */
    uint64_t syncs;
    uint64_t first_sign,
        last_sign; /* offsets of things wrong; UINT64_MAX and 0 if there are none */
};

/* Stops early, with a cost above `bound`, once the cost is sure to pass it. */
struct sl_parsing sl_judge_parsing(struct sl_parser_set *parsers, struct sl_fragment bytes,
                                   enum sl_framing framing, uint64_t bound);

/* Whether some protocol makes sense of a sample, without help from a sync packet. */
bool sl_parses_as_trace(struct sl_parser_set *parsers, const struct sl_sample *sample);

/* The offset of the first FSYNC among the bytes, or their size. */
size_t sl_find_fsync(struct sl_fragment bytes);

#endif
