/* Each instruction of one image that ran, for results that go down to addresses. */
#ifndef SL_ANALYSIS_EXECUTED_H
#define SL_ANALYSIS_EXECUTED_H

#include "analysis/counts.h"

/* T32 whose file lacks the code cannot be cut up, so there one entry counts for a whole run. */
struct sl_executed {
    uint64_t link_address;
    uint64_t count;
    const uint8_t *bytes; /* NULL if the file lacks them */
    uint32_t size;
    uint8_t isa; /* enum sl_isa */
};

typedef SL_ARRAY(struct sl_executed) sl_executed_list;

/* Adds the run's instructions that begin from `start` up to `end`, keeping the list in the order of
 * addresses. That is quick for runs in that order. False if memory runs out. */
bool sl_add_executed(sl_executed_list *list, struct sl_counted_run run,
                     const struct sl_binary *binary, uint64_t start, uint64_t end);

#endif
