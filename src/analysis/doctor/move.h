/* Moves an image in every code map of a capture. */
#ifndef SL_ANALYSIS_DOCTOR_MOVE_H
#define SL_ANALYSIS_DOCTOR_MOVE_H

#include "analysis/doctor/exam.h"

/* The image's largest region, or NULL if it has no code. */
const struct sl_region *sl_main_region(const struct sl_capture *capture,
                                       const struct sl_image *image);

/* Moves the whole of the region's image, and adds that to the finding's fix and change. */
void sl_move_image(struct sl_exam *exam, struct sl_finding *finding, const struct sl_region *region,
                   uint64_t shift);

#endif
