/* Snapshot directories: ini files, trace buffers and memory dumps. */
#ifndef SL_INPUT_SNAPSHOT_SNAPSHOT_H
#define SL_INPUT_SNAPSHOT_SNAPSHOT_H

#include "input/settings.h"
#include "input/snapshot/description.h"

/* Fills a new capture from its path. Buffer n of the capture is buffer n of capture->snapshot, and
 * the sources of each come in byte order of their names. */
enum sl_status sl_snapshot_open(struct sl_capture *capture, const struct sl_settings *settings,
                                struct sl_error *error);

/* Writes a capture whose sources each have one code map, in a form that OpenCSD also reads. */
enum sl_status sl_snapshot_write(const struct sl_capture *capture, const char *path,
                                 struct sl_error *error);

/* A device's protocol, trace ID and registers. Those in the mask `excused` need not be there. */
enum sl_status sl_snapshot_registers(const struct sl_snapshot_device *device,
                                     enum sl_protocol protocol, uint32_t excused,
                                     struct sl_source *source, struct sl_error *error);

/* The registers that a protocol's device file lists, as a mask by enum sl_register. */
uint32_t sl_snapshot_listed_registers(enum sl_protocol protocol);

const char *sl_snapshot_register_name(enum sl_protocol protocol, enum sl_register reg);

#endif
