/* One HTML page. Its data are JSON documents in script elements, most of them just as the other
 * commands write them, and page.js draws the rest. The parts go in the order given here. */
#ifndef SL_OUTPUT_REPORT_H
#define SL_OUTPUT_REPORT_H

#include "analysis/doctor/doctor.h"
#include "analysis/stacks/activity.h"
#include "analysis/stacks/call_profile.h"
#include "symbols/disassembler.h"

#include <stdio.h>

void sl_report_begin(FILE *out);

/* Those that return a bool give false if memory runs out. */
bool sl_report_sources(FILE *out, const struct sl_capture *capture, const struct sl_result *result,
                       const struct sl_activity *activity);

void sl_report_diagnosis(FILE *out, const struct sl_diagnosis *diagnosis);

/* Needs a finished profile, and its counts settled with jumps. `disassembler` may be NULL. */
bool sl_report_profile(FILE *out, const struct sl_call_profile *profile,
                       struct sl_disassembler *disassembler);

void sl_report_end(FILE *out);

#endif
