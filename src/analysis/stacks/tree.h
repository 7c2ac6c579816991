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
    uint64_t total; /* once finished: with its descendants' */
    uint32_t parent, routine;
    uint32_t site; /* the number of the call's place, or 0 */
    uint32_t depth;
    uint32_t first_child, next_sibling; /* once finished; 0 for none */
};

/* Node 0 is the root. */
struct sl_call_tree {
    SL_ARRAY(struct sl_call_node) nodes;
    struct sl_map children;
    bool is_abridged; /* by one of the limits */
};

SL_INLINE uint64_t sl_call_key(uint32_t parent, uint32_t routine, uint32_t site)
{
    return ((uint64_t)parent * SL_MAX_CALL_SITES + site) * SL_MAX_ROUTINES + routine;
}

/* These return 0 if memory runs out. */

/* Finds or adds a node, whatever the limits. An empty tree gets its root first. */
uint32_t sl_call_tree_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                            uint32_t site);

/* The same within the limits. */
uint32_t sl_call_tree_limited_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                                    uint32_t site);

/* Works out the totals and the links. Nodes without instructions are not linked. */
void sl_call_tree_finish(struct sl_call_tree *tree);

static inline uint64_t sl_call_tree_total(const struct sl_call_tree *tree)
{
    return tree->nodes.count ? tree->nodes.items[0].total : 0;
}

/* Steps through a finished tree, parents first, from node 0 until it gives 0 again. */
uint32_t sl_call_tree_next(const struct sl_call_tree *tree, uint32_t node);

/* Adds to sums[groups[routine]] the instructions of each stack with such a frame, once however
 * often it recurs. False if memory runs out. */
bool sl_call_tree_sum_inclusive(const struct sl_call_tree *tree, const uint32_t *groups,
                                size_t group_count, uint64_t *sums);

void sl_call_tree_release(struct sl_call_tree *tree);

#endif
