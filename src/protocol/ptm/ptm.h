/* PTM's state is a struct sl_aarch32_decoder: it holds nothing back. */
#ifndef SL_PROTOCOL_PTM_PTM_H
#define SL_PROTOCOL_PTM_PTM_H

#include "protocol/aarch32/decoder.h"
#include "protocol/ptm/parser.h"

#define SL_PTM_COUNT_OVERFLOWED UINT32_MAX

void sl_ptm_run(void *state, struct sl_flow *flow, struct sl_input *input);

#endif
