/* Trace that arrives as a stream, and saved OFLOW streams. */
#ifndef SL_INPUT_LIVE_LIVE_H
#define SL_INPUT_LIVE_LIVE_H

#include "input/settings.h"

/* Reads capture->path, an endpoint. If it is bare trace that goes on, and the options allow, opens
 * a live buffer. Otherwise reads it to its end and sets `whole`, for the caller to open. */
enum sl_status sl_live_open(struct sl_capture *capture, const struct sl_settings *settings,
                            struct sl_file *whole, struct sl_error *error);

/* Whether the bytes are OFLOW, by the user's word or by their look. */
bool sl_holds_oflow(struct sl_file bytes, const struct sl_settings *settings);

enum sl_status sl_oflow_open(struct sl_capture *capture, struct sl_file bytes,
                             const struct sl_settings *settings, struct sl_error *error);

#endif
