#include "analysis/stacks/tree.h"

#include <stdlib.h>

static uint32_t hash_of_node(const void *nodes, uint32_t number)
{
    return ((const struct sl_call_node *)nodes)[number].hash;
}

/* The child's slot, or else the free one that it would take. */
static uint32_t *find_slot(const struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                           uint32_t site)
{
    const struct sl_call_node *nodes = tree->nodes.items;
    uint32_t *slot = sl_home_slot(&tree->slots, sl_call_hash(nodes[parent].hash, routine, site));

    while (*slot && !sl_call_node_is(&nodes[*slot], parent, routine, site))
        slot = sl_next_slot(&tree->slots, slot);
    return slot;
}

uint32_t sl_call_tree_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                            uint32_t site)
{
    if (!SL_EXTEND(tree->nodes, 1) || !SL_RESERVE(tree->nodes, 1) ||
        !sl_slots_reserve(&tree->slots, tree->nodes.count, tree->nodes.items, hash_of_node))
        return 0;

    const struct sl_call_node *above = &tree->nodes.items[parent];
    uint32_t hash = sl_call_hash(above->hash, routine, site);
    uint32_t *slot = find_slot(tree, parent, routine, site), node = *slot;

    if (!node) {
        node = (uint32_t)tree->nodes.count++;
        tree->nodes.items[node] = (struct sl_call_node){.parent = parent,
                                                        .routine = routine,
                                                        .site = site,
                                                        .depth = above->depth + 1,
                                                        .hash = hash};
    }
    /* It moves to the slot that a search tries first. Those between the two are all taken. */
    *slot = *sl_home_slot(&tree->slots, hash);
    return *sl_home_slot(&tree->slots, hash) = node;
}

uint32_t sl_call_tree_limited_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                                    uint32_t site)
{
    const struct sl_call_node *above = parent ? &tree->nodes.items[parent] : NULL;
    uint32_t mark = above ? tree->nodes.items[above->parent].routine : SL_NO_ROUTINE;

    if (mark == SL_DEEPER_CALLS || mark == SL_OTHER_STACKS) {
        parent = above->parent;
        site = 0;
    } else if (above && above->depth >= SL_MAX_DEPTH && tree->nodes.count < SL_MAX_STACKS) {
        parent = sl_call_tree_child(tree, parent, SL_DEEPER_CALLS, site = 0);
        tree->is_abridged = true;
    }
    if (tree->nodes.count >= SL_MAX_STACKS && !*find_slot(tree, parent, routine, site)) {
        parent = sl_call_tree_child(tree, 0, SL_OTHER_STACKS, site = 0);
        tree->is_abridged = true;
    }
    return above && !parent ? 0 : sl_call_tree_child(tree, parent, routine, site);
}

bool sl_call_tree_finish(struct sl_call_tree *tree)
{
    free(tree->slots.numbers);
    tree->slots = (struct sl_slots){0};
    tree->subtrees = calloc(tree->nodes.count + 1, sizeof *tree->subtrees);
    for (size_t i = tree->nodes.count; tree->subtrees && i-- > 1;) {
        const struct sl_call_node *node = &tree->nodes.items[i];
        struct sl_subtree *own = &tree->subtrees[i], *parent = &tree->subtrees[node->parent];

        own->total += node->instructions;
        if (!own->total)
            continue;
        parent->total += own->total;
        own->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
    return tree->subtrees;
}

uint32_t sl_call_tree_next(const struct sl_call_tree *tree, uint32_t node)
{
    const struct sl_subtree *subtrees = tree->subtrees;

    if (subtrees[node].first_child)
        return subtrees[node].first_child;
    while (node && !subtrees[node].next_sibling)
        node = tree->nodes.items[node].parent;
    return subtrees[node].next_sibling;
}

bool sl_call_tree_sum_inclusive(const struct sl_call_tree *tree, const uint32_t *groups,
                                size_t group_count, uint64_t *sums)
{
    uint32_t *counted = calloc(group_count, sizeof *counted); /* the node that last added to each */
    uint32_t path[SL_DEEPEST_NODE + 1] = {0};

    if (!counted)
        return false;
    for (uint32_t i = 0; (i = sl_call_tree_next(tree, i));) {
        const struct sl_call_node *node = &tree->nodes.items[i];
        uint32_t group = groups[node->routine], earlier = counted[group];
        uint32_t depth = tree->nodes.items[earlier].depth;

        path[node->depth] = i;
        if (earlier && depth < node->depth && path[depth] == earlier)
            continue;
        sums[group] += tree->subtrees[i].total;
        counted[group] = i;
    }
    free(counted);
    return true;
}

void sl_call_tree_release(struct sl_call_tree *tree)
{
    free(tree->nodes.items);
    free(tree->subtrees);
    free(tree->slots.numbers);
    *tree = (struct sl_call_tree){0};
}
