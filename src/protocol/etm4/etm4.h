/* ETMv4 and ETE instruction trace. */
#ifndef SL_PROTOCOL_ETM4_ETM4_H
#define SL_PROTOCOL_ETM4_ETM4_H

#include "protocol/protocol.h"

enum { SL_ETM4_MAX_SPECULATION = 1024 }; /* the largest TRCIDR8 that we accept */

extern const struct sl_protocol_ops sl_etm4_ops;

/* The block that a next step would take from the return stack if all that is queued were
 * committed, or SL_BLOCK_LOST. Leaves the state and the flow, which must be ordered, as they are.
 */
uint32_t sl_etm4_foresee_return(void *state, struct sl_flow *flow);

#endif
