/* The doctor's findings, for people and for scripts. */
#ifndef SL_OUTPUT_DIAGNOSIS_H
#define SL_OUTPUT_DIAGNOSIS_H

#include "analysis/doctor/doctor.h"

#include <stdio.h>

/* `repaired_to` is where the repaired snapshot was written, or NULL. */
void sl_write_diagnosis_text(FILE *out, const struct sl_diagnosis *diagnosis,
                             const char *repaired_to);
void sl_write_diagnosis_json(FILE *out, const struct sl_diagnosis *diagnosis,
                             const char *repaired_to);

#endif
