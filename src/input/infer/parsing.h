/* Judges a way of deformatting some bytes by how well the results parse. It needs no code and no
 * sync packet, and a wrong setting costs it little, so it can go before the settings are known. */
#ifndef SL_INPUT_INFER_PARSING_H
#define SL_INPUT_INFER_PARSING_H

#include "input/infer/trial.h"

struct sl_parser_set {
    struct sl_graph *graph;                      /* as in struct sl_trial */
    const struct sl_source *by_id[SL_TRACE_IDS]; /* where NULL, each protocol gets a try */
};

struct sl_parsing {
    uint64_t cost;  /* on the scale of struct sl_score */
    uint64_t bytes; /* that some trace ID's parser made sense of */
    uint64_t syncs;
    uint64_t first_sign,
        last_sign; /* offsets of things wrong; UINT64_MAX and 0 if there are none */
};

/* Stops early, with a cost above `bound`, once the cost is sure to pass it. */
struct sl_parsing sl_judge_parsing(const struct sl_parser_set *parsers, struct sl_fragment bytes,
                                   enum sl_framing framing, uint64_t bound);

/* Whether some protocol makes sense of a sample, without help from a sync packet. */
bool sl_parses_as_trace(struct sl_graph *graph, const struct sl_sample *sample);

/* The offset of the first FSYNC among the bytes, or their size. */
size_t sl_find_fsync(struct sl_fragment bytes);

#endif
