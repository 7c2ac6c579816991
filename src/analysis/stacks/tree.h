/* A tree of call stacks: each node is its parent's stack with one more frame. */
#ifndef SL_ANALYSIS_STACKS_TREE_H
#define SL_ANALYSIS_STACKS_TREE_H

#include "analysis/stacks/routines.h"

enum {
    SL_MAX_DEPTH = 1024,     /* frames below this many become SL_DEEPER_CALLS and the innermost */
    SL_MAX_STACKS = 1000000, /* later stacks become SL_OTHER_STACKS and the innermost frame */
    SL_DEEPEST_NODE = SL_MAX_DEPTH + 2
};

struct sl_call_node {
    uint64_t instructions; /* with exactly this stack */
    uint64_t calls;
    uint64_t routine : SL_ROUTINE_BITS;
    uint64_t site : SL_CALL_SITE_BITS; /* the number of the call's place, or 0 */
    uint64_t depth : 64 - SL_ROUTINE_BITS - SL_CALL_SITE_BITS;
    uint32_t parent;
    union {
        uint32_t hash;     /* of its whole stack */
        uint32_t moved_to; /* a node of another tree, once this one is given up */
    };
};

/* Kept apart from the node, so that it takes no memory while the decoder needs it. */
struct sl_subtree {
    uint64_t total;                     /* instructions, with the descendants' */
    uint32_t first_child, next_sibling; /* 0 for none */
};

/* Node 0 is the root. */
struct sl_call_tree {
    SL_ARRAY(struct sl_call_node) nodes;
    struct sl_slots slots;       /* of the nodes, until it is finished */
    struct sl_subtree *subtrees; /* by node, once it is finished */
    bool is_abridged;            /* by one of the limits */
};

/* It follows from the frames alone, so the search for a callee need not wait for its caller's. */
SL_INLINE uint32_t sl_call_hash(uint32_t parent_hash, uint32_t routine, uint32_t site)
{
    return sl_hash(((uint64_t)routine * SL_MAX_CALL_SITES + site) ^ (uint64_t)parent_hash << 32);
}

SL_INLINE bool sl_call_node_is(const struct sl_call_node *node, uint32_t parent, uint32_t routine,
                               uint32_t site)
{
    return node->parent == parent && node->routine == routine && node->site == site;
}

/* These return 0 if memory runs out. */

/* Finds or adds a node, whatever the limits. An empty tree gets its root first. */
uint32_t sl_call_tree_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                            uint32_t site);

/* The same within the limits. */
uint32_t sl_call_tree_limited_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                                    uint32_t site);

/* Works out the subtrees; those without instructions are not linked. False if memory runs out. */
bool sl_call_tree_finish(struct sl_call_tree *tree);

static inline uint64_t sl_call_tree_total(const struct sl_call_tree *tree)
{
    return tree->subtrees[0].total;
}

/* Steps through a finished tree, parents first, from node 0 until it gives 0 again. */
uint32_t sl_call_tree_next(const struct sl_call_tree *tree, uint32_t node);

/* Adds to sums[groups[routine]] the instructions of each stack with such a frame, once however
 * often it recurs. False if memory runs out. */
bool sl_call_tree_sum_inclusive(const struct sl_call_tree *tree, const uint32_t *groups,
                                size_t group_count, uint64_t *sums);

void sl_call_tree_release(struct sl_call_tree *tree);

#endif
