/* Remembers what some atoms did at a block, so that the next time it is one lookup however many
 * atoms there are.
 *
 * Where much code branches at random, most steps would be built to be used once or twice, and every
 * lookup would miss the cache. The memo then rests: it is neither searched nor added to, and each
 * step is built in passing. */
#ifndef SL_FLOW_MEMO_H
#define SL_FLOW_MEMO_H

#include "util/array.h"

/* A step ends early at a taken indirect branch, before a second call, and before anything that
 * needs an element. Two fit a cache line. */
struct sl_step {
    uint32_t block; /* 0 in a free slot */
    uint32_t atoms; /* or a name for several packets of them; see sl_flow_join */
    uint32_t next;
    union {
        int32_t hits; /* since the counts were last settled, which is long before this can wrap */
        uint16_t windows[2]; /* with stamps: those that hold its code from a reader, or 0 */
    };
    uint32_t edges; /* index of its first edge in the pool */
    uint32_t last_edge;
    uint32_t return_block; /* pushed by its call, or SL_BLOCK_LOST */
    uint16_t instructions;
    uint8_t edge_count; /* and so how many of the atoms it takes */
    uint8_t pushes;     /* 0 or 1 */
};

enum {
    SL_STEP_COPY = 8, /* edges that a reader may copy from any step, whatever its length */
    SL_PASSING_EDGES = 32
};

struct sl_memo {
    struct sl_step *steps; /* open addressing; a step that is found moves to its home slot */
    uint32_t mask, count;
    SL_ARRAY(uint32_t) pool; /* a table, not from malloc */

    struct sl_step passing; /* its edges are the first in the pool */
    size_t rest_bytes;      /* of trace, until the memo is tried again; 0 while it is in use */
    size_t trial_bytes;     /* since it held `trial_count` steps */
    uint32_t trial_count;
};

/* Little depends on the block, which is what the previous lookup is still loading. The stride keeps
 * consecutive blocks with the same atoms from forming one long cluster. */
SL_INLINE uint32_t sl_step_home(uint32_t block, uint32_t atoms, uint32_t mask)
{
    return (block * 9 + (uint32_t)((atoms * UINT64_C(0x3779b97f4a7c15d3)) >> 32)) & mask;
}

bool sl_memo_init(struct sl_memo *memo);
void sl_memo_release(struct sl_memo *memo);
void sl_memo_clear(struct sl_memo *memo);

/* So much more trace has gone by: starts or ends a rest. */
void sl_memo_review(struct sl_memo *memo, size_t bytes);

/* Returns NULL if there is no such step. */
struct sl_step *sl_memo_find(struct sl_memo *memo, uint32_t block, uint32_t atoms);

/* Adds a step whose `edge_count` edges are given; NULL if memory runs out. */
struct sl_step *sl_memo_add(struct sl_memo *memo, const struct sl_step *step,
                            const uint32_t *edges);

#endif
