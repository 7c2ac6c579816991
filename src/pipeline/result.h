/* What every way through a capture leaves behind. None of it depends on the number of threads. */
#ifndef SL_PIPELINE_RESULT_H
#define SL_PIPELINE_RESULT_H

#include "flow/flow.h"

enum { SL_KEPT_GAPS = 32 };

struct sl_source_result {
    struct sl_totals totals;
    struct sl_element first_gaps[SL_KEPT_GAPS]; /* the earliest, those for missing code aside */
    size_t first_gap_count;
};

/* Where some code was: enough to find its region, and so its image and symbols. */
struct sl_place {
    const struct sl_code *code;
    uint8_t spaces;
    int32_t thread; /* -1 unless options.split_threads */
};

struct sl_place sl_place_of(const struct sl_graph *graph, uint32_t edge);

/* An address at which following stopped for lack of code. */
struct sl_miss {
    struct sl_place place;
    uint64_t address;
    uint64_t visits, atoms_lost;
};

/* A range and how often it ran. Ranges overlap where code is entered in the middle of a block, and
 * the same one can be listed more than once, in any order: only sums are meaningful. */
struct sl_range_count {
    struct sl_place place;
    struct sl_range range; /* `executed` means nothing here */
    uint64_t target;       /* if it ends in a direct branch */
    uint64_t hits[2];      /* by outcome: not executed, executed */
    uint64_t cycles;
};

/* How often an indirect branch went to a target. Also listed in any order, and maybe repeated. */
struct sl_pair_count {
    struct sl_place place;
    uint64_t from, to; /* `from` is the branch instruction's own address */
    uint64_t hits;
    uint8_t role; /* enum sl_branch_role */
};

struct sl_result {
    struct sl_source_result *sources;       /* one for each of the capture's */
    SL_ARRAY(struct sl_miss) misses;        /* in any order, and maybe repeated */
    SL_ARRAY(struct sl_range_count) ranges; /* when counting */
    SL_ARRAY(struct sl_pair_count) pairs;   /* when counting, with options.pairs */
    size_t combined_size;                   /* of the three lists, when last combined */
};

/* Takes the ranges and pairs out of a result so far; false if memory runs out. */
struct sl_count_taker {
    bool (*take)(void *user, struct sl_result *result);
    void *user;
};

/* A zeroed taker takes nothing. False if memory runs out. */
static inline bool sl_result_offer(struct sl_result *result, struct sl_count_taker taker)
{
    return !taker.take || taker.take(taker.user, result);
}

/* Returns false if memory runs out. */
bool sl_result_init(struct sl_result *result, size_t source_count);

/* Keeps the gaps among a trail's events, as far as there is room. */
void sl_result_note_gaps(struct sl_source_result *result, const struct sl_trail *trail);

/* Adds what came later in the same source. */
void sl_result_add_source(struct sl_source_result *sum, const struct sl_source_result *later);

/* Moves the graph's counts to the result, those of ranges only if asked, and offers them to the
 * taker as it goes. False if memory runs out. */
bool sl_result_harvest(struct sl_result *result, struct sl_graph *graph, bool with_ranges,
                       struct sl_count_taker taker);

/* Moves the counts of `other` to the result; false if memory runs out. */
bool sl_result_absorb(struct sl_result *result, struct sl_result *other);

/* Adds up repeated entries, and drops those that come to nothing; false if memory runs out. */
bool sl_result_combine(struct sl_result *result);

/* The same, if the lists have grown enough since to be worth it. */
bool sl_result_compact(struct sl_result *result);

void sl_result_release(struct sl_result *result);

#endif
