/* A bare trace buffer, which says nothing about itself. */
#ifndef SL_INPUT_RAW_H
#define SL_INPUT_RAW_H

#include "input/settings.h"

/* `bytes` must last as long as the capture. */
enum sl_status sl_raw_open(struct sl_capture *capture, struct sl_file bytes,
                           const struct sl_settings *settings, struct sl_error *error);

#endif
