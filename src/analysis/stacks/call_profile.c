/* A thread's counts gather in a tree of their own for as long as its stack holds, because a return
 * can still reveal a caller of all of them. Then they move to the profile's tree. */
#include "analysis/stacks/call_profile.h"

#include <stdlib.h>

enum { MOST_OPEN_NODES = 1 << 18 }; /* past this, counts move early */

struct sl_open_stretch {
    struct sl_call_tree tree;
    struct sl_stack *stack;
    SL_ARRAY(uint32_t) roots; /* innermost first; all but the last have become callers */
    uint64_t counted;         /* of the thread's instructions */
    uint64_t mark;            /* of the innermost frame: its node, with that node's hash above */
    bool is_whole;
};

static bool add_root(struct sl_open_stretch *stretch)
{
    uint32_t root = (uint32_t)stretch->tree.nodes.count;

    if (!SL_EXTEND(stretch->tree.nodes, root + 1) || !SL_APPEND(stretch->roots, root))
        return false;
    stretch->tree.nodes.items[root].hash = sl_hash(root);
    return true;
}

SL_INLINE uint64_t mark_with(uint32_t node, uint32_t hash)
{
    return (uint64_t)hash << 32 | node;
}

static uint64_t mark_of(const struct sl_open_stretch *stretch, uint32_t node)
{
    return mark_with(node, stretch->tree.nodes.items[node].hash);
}

SL_INLINE struct sl_call_node *current_node(const struct sl_open_stretch *stretch)
{
    return &stretch->tree.nodes.items[(uint32_t)stretch->mark];
}

static bool descend(struct sl_call_profile *profile, struct sl_open_stretch *stretch,
                    struct sl_stack_frame *frame)
{
    size_t before = stretch->tree.nodes.count;
    uint32_t node =
        sl_call_tree_child(&stretch->tree, (uint32_t)stretch->mark, frame->routine, frame->site);

    profile->open_nodes += stretch->tree.nodes.count - before;
    frame->mark = stretch->mark = mark_of(stretch, node);
    return node;
}

/* What was the root becomes the frame, under a new root. */
static bool reveal(struct sl_call_profile *profile, struct sl_open_stretch *stretch,
                   struct sl_stack_frame *frame)
{
    uint32_t node = SL_LAST(stretch->roots);

    if (!add_root(stretch))
        return false;
    profile->open_nodes++;
    stretch->tree.nodes.items[node].routine = frame->routine;
    stretch->tree.nodes.items[node].parent = SL_LAST(stretch->roots);
    frame->mark = stretch->mark = mark_of(stretch, node);
    return true;
}

SL_INLINE void count_up(struct sl_open_stretch *stretch)
{
    current_node(stretch)->instructions += stretch->stack->instructions - stretch->counted;
    stretch->counted = stretch->stack->instructions;
}

static bool move_node(struct sl_call_tree *tree, struct sl_call_node *nodes, size_t index)
{
    struct sl_call_node *node = &nodes[index];

    node->moved_to =
        sl_call_tree_limited_child(tree, nodes[node->parent].moved_to, node->routine, node->site);
    if (node->moved_to) {
        tree->nodes.items[node->moved_to].instructions += node->instructions;
        tree->nodes.items[node->moved_to].calls += node->calls;
    }
    return node->moved_to;
}

static bool move_counts(struct sl_call_profile *profile, struct sl_open_stretch *stretch)
{
    struct sl_call_tree *tree = &profile->tree;
    struct sl_call_node *nodes = stretch->tree.nodes.items;
    uint32_t root = SL_LAST(stretch->roots), base = 0;
    bool ok = true;

    if (profile->by_thread)
        ok = (base = sl_call_tree_child(tree, base, stretch->stack->name, 0)) != 0;
    if (ok && !stretch->is_whole)
        ok = (base = sl_call_tree_child(tree, base, SL_UNKNOWN_CALLERS, 0)) != 0;
    nodes[root].moved_to = base;
    for (size_t i = stretch->roots.count - 1; ok && i-- > 0;)
        ok = move_node(tree, nodes, stretch->roots.items[i]);
    for (size_t i = 0; ok && i < stretch->tree.nodes.count; i++)
        ok = !nodes[i].depth || move_node(tree, nodes, i); /* only roots have no depth */

    profile->open_nodes -= stretch->tree.nodes.count - 1;
    sl_call_tree_release(&stretch->tree);
    stretch->roots.count = stretch->mark = 0;
    return ok;
}

static bool move_all_counts(struct sl_call_profile *profile)
{
    SL_EACH (stretch, profile->stretches) {
        if (!stretch->roots.count)
            continue;
        count_up(stretch);
        if (!move_counts(profile, stretch) || !add_root(stretch))
            return false;
        SL_EACH (frame, stretch->stack->frames)
            if (!descend(profile, stretch, frame))
                return false;
    }
    /* The frames themselves may be that many, and must not cause a move at every call. */
    profile->most_open_nodes = 2 * profile->open_nodes;
    return true;
}

static bool open_stretch(struct sl_call_profile *profile, struct sl_stack *stack)
{
    if (!SL_EXTEND(profile->stretches, stack->index + 1))
        return false;

    struct sl_open_stretch *stretch = &profile->stretches.items[stack->index];
    bool ok = !stretch->roots.count || move_counts(profile, stretch);
    stretch->stack = stack;
    stretch->is_whole = stack->is_whole;
    stretch->counted = stack->instructions;
    return ok && add_root(stretch);
}

static SL_NOINLINE bool take_any_change(struct sl_call_profile *profile, struct sl_stack *stack,
                                        enum sl_stack_change change)
{
    struct sl_stack_frame *frame = &SL_LAST(stack->frames);

    if (change == SL_STACK_FOUND && !open_stretch(profile, stack))
        return false;

    struct sl_open_stretch *stretch = &profile->stretches.items[stack->index];
    count_up(stretch);
    if (!sl_change_enters(change)) {
        stretch->mark = mark_of(stretch, SL_LAST(stretch->roots));
        return change != SL_STACK_LOST || move_counts(profile, stretch);
    }
    if (!(change == SL_STACK_REVEALED ? reveal : descend)(profile, stretch, frame))
        return false;
    current_node(stretch)->calls += change < SL_STACK_FOUND;
    return profile->open_nodes < SL_MAX(MOST_OPEN_NODES, profile->most_open_nodes) ||
           move_all_counts(profile);
}

/* Nearly every change leads to a node that exists. */
static bool take_change(void *user, struct sl_stack *stack, enum sl_stack_change change)
{
    struct sl_call_profile *profile = user;
    if (SL_UNLIKELY(stack->frames.count < 2))
        return take_any_change(profile, stack, change);

    struct sl_open_stretch *stretch = &profile->stretches.items[stack->index];
    struct sl_stack_frame *frame = &SL_LAST(stack->frames);
    count_up(stretch);
    if (!sl_change_enters(change)) {
        stretch->mark = frame[-1].mark;
        return true;
    }

    const struct sl_call_tree *tree = &stretch->tree;
    uint32_t hash = sl_call_hash((uint32_t)(stretch->mark >> 32), frame->routine, frame->site);
    uint32_t node = *sl_home_slot(&tree->slots, hash);
    if (SL_UNLIKELY(!node || !sl_call_node_is(&tree->nodes.items[node], (uint32_t)stretch->mark,
                                              frame->routine, frame->site)))
        return take_any_change(profile, stack, change);
    frame->mark = stretch->mark = mark_with(node, hash);
    current_node(stretch)->calls++;
    return true;
}

struct sl_stack_observer sl_call_profile_observer(struct sl_call_profile *profile)
{
    return (struct sl_stack_observer){.user = profile, .change = take_change};
}

void sl_call_profile_release(struct sl_call_profile *profile)
{
    SL_EACH (stretch, profile->stretches) {
        sl_call_tree_release(&stretch->tree);
        free(stretch->roots.items);
    }
    free(profile->stretches.items);
    sl_call_tree_release(&profile->tree);
    sl_routines_release(&profile->routines);
}
