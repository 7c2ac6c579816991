/* What a snapshot's ini files say, in their own order, before any other file is opened. */
#ifndef SL_INPUT_SNAPSHOT_DESCRIPTION_H
#define SL_INPUT_SNAPSHOT_DESCRIPTION_H

#include "input/capture.h"
#include "input/snapshot/ini.h"

/* Strings point into the ini files, which the snapshot keeps. */

struct sl_snapshot_dump {
    const struct sl_ini_section *section;
    const char *file;
    uint64_t address, offset;
    uint64_t length; /* 0 for the rest of the file */
    uint8_t spaces;  /* 0 if the name is not known */
};

struct sl_snapshot_device {
    struct sl_ini ini;
    const char *name;
    const char *device_class, *type, *location; /* "" if absent */
    bool assume_sync;                           /* this and the next are Sightline's own keys */
    int cpu;                                    /* -1 if absent */
    SL_ARRAY(struct sl_snapshot_dump) dumps;
};

struct sl_snapshot_buffer {
    const struct sl_ini_section *section;
    const char *name;
    const char *format; /* "" if absent */
    SL_ARRAY(const char *) files;
};

struct sl_snapshot_link {
    const char *source;
    const char *other; /* a core or a buffer */
    unsigned stream;   /* added to the source's trace ID in that buffer */
};

struct sl_snapshot {
    char *folder;
    struct sl_ini index, metadata;
    SL_ARRAY(struct sl_snapshot_device) devices;
    SL_ARRAY(struct sl_snapshot_buffer) buffers; /* in the order of their sections */
    SL_ARRAY(struct sl_snapshot_link) source_cores;
    SL_ARRAY(struct sl_snapshot_link) source_buffers; /* in byte order of the sources' names */
};

/* `path` is the directory or its snapshot.ini. Returns SL_OK, SL_ERR_IO, SL_ERR_FORMAT,
 * SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_snapshot_read(const char *path, struct sl_snapshot **snapshot,
                                struct sl_error *error);
void sl_snapshot_free(struct sl_snapshot *snapshot);

/* By name, or by "@" and its location. Returns NULL if there is none. */
const struct sl_snapshot_device *sl_snapshot_device(const struct sl_snapshot *snapshot,
                                                    const char *name);

/* The name of the core that a source traces, which may have no device file, or NULL. */
const char *sl_snapshot_core_name(const struct sl_snapshot *snapshot,
                                  const struct sl_snapshot_device *source);

/* The name of a mask of memory spaces, or NULL if the format has none. */
const char *sl_snapshot_space_name(unsigned spaces);

#endif
