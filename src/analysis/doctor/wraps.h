/* Tells a circular buffer that was read from its base from one that lost a part. */
#ifndef SL_ANALYSIS_DOCTOR_WRAPS_H
#define SL_ANALYSIS_DOCTOR_WRAPS_H

#include "analysis/doctor/exam.h"

/* Whether the end of the source's buffer runs on into its start. */
bool sl_wraps_around(struct sl_exam *exam, uint32_t source);

/* Gives a seam's finding its cause, the evidence for that, and the fix. A buffer wraps only once,
 * so `is_single` says that there are no other seams. */
void sl_name_seam(struct sl_exam *exam, struct sl_finding *finding, uint32_t source,
                  bool is_single);

/* If the oldest trace is the very start, the seam is clean: it shows only as a late start, after
 * bytes that follow on from the end. True if it made that finding. */
bool sl_find_seamless_wrap(struct sl_exam *exam, uint32_t index);

#endif
