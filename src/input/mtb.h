/* An MTB is dumped as a ring, whose registers say which records count and which is oldest. */
#ifndef SL_INPUT_MTB_H
#define SL_INPUT_MTB_H

#include "input/capture.h"

/* Puts the records of each MTB source in order. Its registers no longer describe the buffer after
 * that, so they are cleared. */
enum sl_status sl_mtb_unwrap(struct sl_capture *capture, struct sl_error *error);

#endif
