/* A logic analyser's recording of trace pins, as sigrok saves it. */
#ifndef SL_INPUT_SIGROK_SIGROK_H
#define SL_INPUT_SIGROK_SIGROK_H

#include "input/settings.h"

/* Any zip archive counts, since no trace starts like one. */
#define SL_SIGROK_MAGIC "PK\3\4"

/* Opens the bytes that the pins carried as a raw buffer. */
enum sl_status sl_sigrok_open(struct sl_capture *capture, struct sl_file file,
                              const struct sl_settings *settings, struct sl_error *error);

#endif
