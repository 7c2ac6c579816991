/* Where a source's sync packets lie. */
#ifndef SL_ANALYSIS_DOCTOR_SYNCS_H
#define SL_ANALYSIS_DOCTOR_SYNCS_H

#include "analysis/doctor/exam.h"

/* The usual distance, in its buffer, from one of the source's sync packets to the next. */
uint64_t sl_sync_distance(const struct sl_exam *exam, uint32_t source);

struct sl_sync_place {
    uint64_t offset;   /* where the search began, if there is no such packet */
    uint64_t distance; /* in the source's own bytes */
};

struct sl_sync_place sl_next_sync(struct sl_exam *exam, uint32_t source, uint64_t offset);

/* Two sync packets that are not as far apart as all the others. */
struct sl_misstep {
    uint64_t first, last; /* their offsets */
    size_t bytes, period; /* of the source's between them, and between the others */
};

/* Looks near the offset. True only if the period is steady, and just one step breaks it without a
 * reason in the trace. */
bool sl_find_misstep(struct sl_exam *exam, uint32_t source, uint64_t offset,
                     struct sl_misstep *misstep);

/* The bytes from a break at `offset` up to each source's next sync packet. */
struct sl_cost sl_cost_of_break(struct sl_exam *exam, const struct sl_buffer *buffer,
                                uint64_t offset);

#endif
