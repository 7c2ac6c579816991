/* Instructions by call stack, over any number of captures. */
#ifndef SL_ANALYSIS_STACKS_CALL_PROFILE_H
#define SL_ANALYSIS_STACKS_CALL_PROFILE_H

#include "analysis/flat.h"
#include "analysis/stacks/stacks.h"
#include "analysis/stacks/tree.h"

struct sl_open_stretch;

/* Zero it, then set up the routines. */
struct sl_call_profile {
    bool by_thread; /* each stack starts with its thread */
    struct sl_routines routines;
    struct sl_call_tree tree;

    SL_ARRAY(struct sl_open_stretch) stretches; /* by thread */
    size_t open_nodes, most_open_nodes;         /* in all of those */
};

/* Once the stacks of every capture are finished, finish the tree. */
struct sl_stack_observer sl_call_profile_observer(struct sl_call_profile *profile);
void sl_call_profile_release(struct sl_call_profile *profile);

/* Fills in the inclusive counts of a profile by function, and adds rows for the functions that the
 * filter selects and that only their callees ran in. False if memory runs out. */
bool sl_flat_add_inclusive(struct sl_flat *flat, const struct sl_call_profile *profile,
                           const struct sl_filter *filter);

#endif
