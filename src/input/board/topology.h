/* A board's CoreSight devices and how they connect. */
#ifndef SL_INPUT_BOARD_TOPOLOGY_H
#define SL_INPUT_BOARD_TOPOLOGY_H

#include "input/board/sysfs.h"

#include <sightline/source.h>

/* The sinks that can be read come last, the best of them at the end. */
#define SL_DEVICE_ROLES(X)                                                                         \
    X(OTHER, "link or trigger")                                                                    \
    X(OTHER_SOURCE, "other source")                                                                \
    X(SOURCE, "source")                                                                            \
    X(PORT, "trace port")                                                                          \
    X(PERF_SINK, "sink, for perf only")                                                            \
    X(CHIP_SINK, "sink, on-chip RAM")                                                              \
    X(MEMORY_SINK, "sink, system RAM")

enum sl_device_role {
#define X(id, text) SL_DEVICE_##id,
    SL_DEVICE_ROLES(X)
#undef X
};

struct sl_device {
    char *name;
    enum sl_device_role role;
    enum sl_protocol protocol; /* of a source */
    int cpu;                   /* or -1 */
    bool is_enabled;           /* a running source, or a sink marked as chosen */
    SL_ARRAY(size_t) outputs;  /* indexes of devices */
};

struct sl_topology {
    SL_ARRAY(struct sl_device) devices; /* in natural order of their names */
    bool shows_connections;
};

/* Release it whatever the result. */
enum sl_status sl_topology_read(struct sl_topology *topology, struct sl_sysfs *sysfs,
                                struct sl_error *error);
void sl_topology_release(struct sl_topology *topology);

const char *sl_device_role_name(enum sl_device_role role);

static inline bool sl_device_is_sink(const struct sl_device *device)
{
    return device->role >= SL_DEVICE_PORT;
}

/* Returns NULL if there is none. */
const struct sl_device *sl_topology_find(const struct sl_topology *topology, const char *name);

/* Kernels before 5.8 show no connections; there, everything is taken to reach every sink. */
bool sl_topology_reaches(const struct sl_topology *topology, const struct sl_device *from,
                         const struct sl_device *to);

/* The running source that writes to a marked sink, or NULL. */
const struct sl_device *sl_topology_user_of(const struct sl_topology *topology,
                                            const struct sl_device *sink);

#endif
