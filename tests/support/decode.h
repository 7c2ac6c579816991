/* Decodes one source's unformatted bytes into text, in any of the ways that must agree. */
#ifndef SL_TESTS_DECODE_H
#define SL_TESTS_DECODE_H

#include "support/describe.h"

#include <sightline/source.h>

/* Stands for the two arguments `bytes, size`. */
#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

struct test_setup {
    struct sl_source source;
    const struct sl_code *code;     /* may be NULL */
    struct sl_flow_options options; /* `kinds` says which elements are listed, beside ranges */
    enum test_detail detail;
};

/* The protocol's default source, the default checks, and every kind but UNSYNCED and END. */
struct test_setup test_setup_of(enum sl_protocol protocol, const struct sl_code *code);

/* Both feed the bytes whole, singly, and split at every position. The first also checks the fast
 * loop against single packets, and the counting path's totals against the ordered path's. */
void expect_elements(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                     const char *expected);

/* Each line is the packet's offset, a space, and its text without trailing spaces. */
void expect_packets(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                    const char *expected);

enum test_path {
    TEST_FAST_LOOP,
    TEST_SINGLE_PACKETS, /* parse, then apply */
    TEST_PACKET_TEXT,
    TEST_COUNTING /* lists no ranges */
};

struct test_way {
    enum test_path path;
    size_t first_piece; /* bytes; 0 for the same as the others */
    size_t piece;       /* 0 for all that is left */
    uint64_t seed;      /* if not 0, pieces have random sizes up to `piece` */
    bool clears_graph;  /* after each piece */
    bool rests_memo;    /* for three pieces in four, from the first */
};

struct test_outcome {
    sl_text lines, totals;
    uint64_t count_hash;  /* a sum over every range that ran, in which order plays no part */
    uint64_t extras_hash; /* counting: the same over each block's cycles and each indirect branch */
};

struct test_outcome test_decode(const struct test_setup *setup, const uint8_t *bytes, size_t size,
                                struct test_way way);

/* What a range adds to `count_hash` each time it ends with this outcome. */
uint64_t test_range_weight(const struct sl_range *range, bool executed);

void test_outcome_release(struct test_outcome *outcome);

/* Fails unless every path gives the same, with the bytes whole and in random pieces, and with the
 * graph cleared on the way. The counting path has no ranges to list, so its sums are compared. The
 * seed also picks the options, and so the loops that run. */
void test_assert_ways_agree(struct test_setup setup, const uint8_t *bytes, size_t size,
                            uint64_t seed);

#endif
