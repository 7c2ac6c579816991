/* Turns a known flow into one source's trace, and into what a decoder must make of it. */
#ifndef SL_ENCODER_ENCODER_H
#define SL_ENCODER_ENCODER_H

#include "encoder/flow.h"

#include <sightline/source.h>

/* A protocol ignores the features that it lacks. */
#define ENC_FEATURES(X)                                                                            \
    X(RETURN_STACK, "return-stack")                                                                \
    X(CYCLES, "cycles")                                                                            \
    X(TIMESTAMPS, "timestamps")                                                                    \
    X(CONTEXT_IDS, "context-ids") /* and VMIDs */                                                  \
    X(BROADCAST, "broadcast")                                                                      \
    X(EVENTS, "events")     /* and triggers */                                                     \
    X(WAITS, "waits")       /* WFI and WFE are waypoints */                                        \
    X(BARRIERS, "barriers") /* DMB and DSB are waypoints */                                        \
    X(SPECULATION, "speculation")                                                                  \
    X(Q, "q")                                                                                      \
    X(SOURCE_ADDRESS, "source-address")                                                            \
    X(TRANSACTIONS, "transactions")                                                                \
    X(DATA, "data")       /* addresses and values of loads and stores */                           \
    X(CORNERS, "corners") /* valid sequences that OpenCSD is known to get wrong */

enum enc_feature_index {
#define X(id, name) ENC_INDEX_##id,
    ENC_FEATURES(X)
#undef X
        ENC_FEATURE_COUNT
};

enum enc_feature {
#define X(id, name) ENC_##id = 1 << ENC_INDEX_##id,
    ENC_FEATURES(X)
#undef X
};

struct enc_options {
    enum sl_protocol protocol;
    enum sl_profile profile;
    uint32_t features;    /* enum enc_feature */
    uint32_t sync_period; /* bytes between sync points; 0 for only the first */
    uint64_t seed;        /* for the choices that a trace unit is free to make */
    size_t size;          /* stop at about this many bytes; 0 for the end of the flow */
    bool keep_elements;
};

struct enc_truth {
    uint64_t instructions, ranges;
    uint64_t range_hash; /* FNV-1a over each range's start and end, as 64-bit words */
    uint32_t kinds;      /* a bit for each kind of element that `elements` predicts */
    SL_ARRAY(struct sl_element) elements; /* with options.keep_elements; offsets are not set */
};

struct enc_trace {
    struct enc_options options;
    struct sl_source source;
    SL_ARRAY(uint8_t) bytes; /* unformatted */
    struct enc_truth truth;
};

/* The enum sl_isa_gate bits that a flow must have to suit these options. */
unsigned enc_gates(const struct enc_options *options);

struct enc_trace enc_encode(struct enc_flow *flow, const struct enc_options *options);
void enc_trace_release(struct enc_trace *trace);

#endif
