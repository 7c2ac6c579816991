/* A serial device, set to pass every byte untouched. */
#ifndef SL_INPUT_LIVE_SERIAL_H
#define SL_INPUT_LIVE_SERIAL_H

#include "util/base.h"

#include <sightline/status.h>

/* The device's earlier settings. A zeroed one holds none. */
struct sl_serial {
    _Alignas(4) unsigned char saved[64];
    bool changed;
};

/* Eight bits, no parity, no flow control. A `baud` of 0 keeps the device's rate. */
enum sl_status sl_serial_set_up(struct sl_serial *serial, int descriptor, const char *name,
                                unsigned baud, struct sl_error *error);
void sl_serial_restore(const struct sl_serial *serial, int descriptor);

#endif
