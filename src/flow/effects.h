/* What a range's last instruction means in the flow's dialect, beyond where it leads. */
#ifndef SL_FLOW_EFFECTS_H
#define SL_FLOW_EFFECTS_H

#include "flow/flow.h"

static inline bool sl_has_dialect(const struct sl_flow *flow, unsigned dialect)
{
    return (flow->dialect & dialect) == dialect;
}

static inline bool sl_pushes_return(const struct sl_flow *flow, const struct sl_range *range)
{
    return sl_has_dialect(flow, SL_DIALECT_RETURN_STACK) && range->role == SL_ROLE_CALL &&
           range->executed;
}

/* An indirect call that is traced by an atom alone takes its target from the stack first. */
static inline bool sl_pops_before_push(const struct sl_flow *flow, const struct sl_range *range)
{
    return sl_has_dialect(flow, SL_DIALECT_POP_AT_ONCE) && sl_pushes_return(flow, range) &&
           range->waypoint == SL_WAYPOINT_INDIRECT;
}

static inline bool sl_needs_return_element(const struct sl_flow *flow, const struct sl_range *range)
{
    return sl_has_dialect(flow, SL_DIALECT_ERET_ELEMENT) &&
           range->role == SL_ROLE_EXCEPTION_RETURN && range->executed;
}

/* An address that follows a direct branch has to be its target. */
static inline bool sl_takes_any_address(const struct sl_range *range)
{
    return range->waypoint != SL_WAYPOINT_DIRECT;
}

#endif
