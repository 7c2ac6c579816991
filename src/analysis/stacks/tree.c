#include "analysis/stacks/tree.h"

#include <stdlib.h>

uint32_t sl_call_tree_child(struct sl_call_tree *tree, uint32_t parent, uint32_t routine,
                            uint32_t site)
{
    uint64_t *known = sl_map_promote(&tree->children, sl_call_key(parent, routine, site));

    if (known && *known)
        return (uint32_t)*known;
    if (!known || !SL_EXTEND(tree->nodes, 1) || !SL_RESERVE(tree->nodes, 1))
        return 0;
    tree->nodes.items[tree->nodes.count] =
        (struct sl_call_node){.parent = parent,
                              .routine = routine,
                              .site = site,
                              .depth = tree->nodes.items[parent].depth + 1};
    return (uint32_t)(*known = tree->nodes.count++);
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
    if (tree->nodes.count >= SL_MAX_STACKS &&
        !sl_map_find(&tree->children, sl_call_key(parent, routine, site))) {
        parent = sl_call_tree_child(tree, 0, SL_OTHER_STACKS, site = 0);
        tree->is_abridged = true;
    }
    return above && !parent ? 0 : sl_call_tree_child(tree, parent, routine, site);
}

void sl_call_tree_finish(struct sl_call_tree *tree)
{
    sl_map_release(&tree->children);
    for (size_t i = tree->nodes.count; i-- > 1;) {
        struct sl_call_node *node = &tree->nodes.items[i];
        struct sl_call_node *parent = &tree->nodes.items[node->parent];

        node->total += node->instructions;
        if (!node->total)
            continue;
        parent->total += node->total;
        node->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
}

uint32_t sl_call_tree_next(const struct sl_call_tree *tree, uint32_t node)
{
    const struct sl_call_node *nodes = tree->nodes.items;

    if (!tree->nodes.count)
        return 0;
    if (nodes[node].first_child)
        return nodes[node].first_child;
    while (node && !nodes[node].next_sibling)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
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
        sums[group] += node->total;
        counted[group] = i;
    }
    free(counted);
    return true;
}

void sl_call_tree_release(struct sl_call_tree *tree)
{
    free(tree->nodes.items);
    sl_map_release(&tree->children);
    *tree = (struct sl_call_tree){0};
}
