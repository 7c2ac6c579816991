/* A bare trace buffer, which says nothing about itself. */
#ifndef SL_INPUT_RAW_H
#define SL_INPUT_RAW_H

#include "input/settings.h"

/* `bytes` must last as long as the capture. */
enum sl_status sl_raw_open(struct sl_capture *capture, struct sl_file bytes,
                           const struct sl_settings *settings, struct sl_error *error);

/* Adds a source to a capture that sl_raw_open has opened, if that would have taken this ID's bytes,
 * out of a total for all IDs, for one. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_raw_add_source(struct sl_capture *capture, const struct sl_settings *settings,
                                 uint8_t trace_id, struct sl_file bytes, uint64_t total_of_all);

#endif
