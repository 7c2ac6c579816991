/* Where a stream comes from: standard input, a FIFO, a serial device or a TCP server. */
#ifndef SL_INPUT_LIVE_ENDPOINT_H
#define SL_INPUT_LIVE_ENDPOINT_H

#include "input/live/serial.h"

struct sl_endpoint {
    const char *name;
    int descriptor;
    bool is_remote; /* a device or a server, for which an end is a dropped connection */
    struct sl_serial serial;
};

/* Whether the path is "tcp:HOST:PORT", or names something that is read as it arrives. */
bool sl_is_endpoint(const char *path);

/* `path` must outlive it. `baud` may be 0. Close it whatever the result. */
enum sl_status sl_endpoint_open(struct sl_endpoint *endpoint, const char *path, unsigned baud,
                                struct sl_error *error);
void sl_endpoint_close(struct sl_endpoint *endpoint);

#endif
