/* Decodes a sample under one hypothesis, and says how well that explains its bytes. */
#ifndef SL_INPUT_INFER_TRIAL_H
#define SL_INPUT_INFER_TRIAL_H

#include "flow/flow.h"
#include "input/infer/sample.h"

/* What a gap says about the capture. */
enum sl_fault {
    SL_FAULT_NONE,    /* sound trace has such gaps too */
    SL_FAULT_NO_CODE, /* the trace leads out of the known code */
    SL_FAULT_CODE,    /* the trace contradicts the code */
    SL_FAULT_PACKET   /* the bytes are not packets */
};

enum sl_fault sl_fault_of(enum sl_gap_reason reason);

/* Trials on one graph share the work of reading code, so clear it when the code moves. If memory
 * runs out, graph->out_of_memory is set and the scores mean nothing. */
struct sl_trial {
    struct sl_graph *graph;
    const struct sl_sample *sample;
    size_t size; /* how much to decode, from the first sync packet on; 0 for all */
    struct sl_chooser chooser;
    uint32_t source; /* for the chooser */
    bool assume_sync;
    bool is_torn; /* the sample may hold spoilt frames, so some faults are nobody's */
};

/* The costs of a byte that a hypothesis does not explain at all, and of a bad packet. */
enum { SL_UNEXPLAINED_COST = 4, SL_PACKET_FAULT_COST = 96 };

struct sl_score {
    uint64_t cost;   /* lower is better; comparable between hypotheses on the same bytes */
    uint64_t bytes;  /* that were tried */
    uint64_t parsed; /* those of them that were in sync */
    uint64_t syncs;
    uint64_t packet_faults, speculation_faults; /* the second are among the first */
    uint64_t code_faults;
    uint64_t oddities;  /* time running backwards, reserved exceptions, Jazelle */
    uint64_t novelties; /* distinct pages without code, or kinds of software message */
    uint64_t instructions, ranges, atoms_lost;
    struct sl_element first_fault; /* a gap, if there are packet or code faults */
};

/* Gives up, with a cost of UINT64_MAX, once the cost is sure to pass `bound`. */
struct sl_score sl_trial_run(const struct sl_trial *trial, const struct sl_source *config,
                             uint64_t bound);

static inline uint64_t sl_score_faults(const struct sl_score *score)
{
    return score->packet_faults + score->code_faults + score->oddities;
}

/* Whether the bytes are packets, but for the odd accident. */
bool sl_score_is_sound(const struct sl_score *score);

#endif
