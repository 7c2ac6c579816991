/* The one model that every kind of input becomes. Nothing later knows the container.
 * Once open it is read-only, so threads share it. */
#ifndef SL_INPUT_CAPTURE_H
#define SL_INPUT_CAPTURE_H

#include "flow/code.h"
#include "input/image.h"

#include <sightline/capture.h>

enum sl_fragment_start {
    SL_FRAGMENT_CONTINUES, /* its bytes follow on from the previous fragment's */
    SL_FRAGMENT_RESTARTS,  /* a new burst of trace, with nothing known to be lost */
    SL_FRAGMENT_AFTER_LOSS /* the recorder says that trace was lost before it */
};

struct sl_fragment {
    const uint8_t *data;
    size_t size;
    uint64_t offset; /* of data[0] in its file */
    enum sl_fragment_start start;
};

enum sl_live_result {
    SL_LIVE_DATA,
    SL_LIVE_IDLE, /* nothing came for a while; the caller may refresh its display and ask again */
    SL_LIVE_LOSS, /* bytes were lost before those that come next */
    SL_LIVE_END
};

/* Trace that arrives as it is read. `*data` stays valid until the next call. */
struct sl_live {
    enum sl_live_result (*read)(void *user, const uint8_t **data, size_t *size);
    void *user;
};

/* What one sink recorded, oldest first. */
struct sl_buffer {
    char *name;
    char *path; /* the file that offsets refer to */
    enum sl_framing framing;
    SL_ARRAY(struct sl_fragment) fragments;
    struct sl_live live; /* if `read` is set, it supplies what follows the fragments */
};

/* A source writes to one buffer, in which its trace ID is unique. An unformatted buffer has one. */
struct sl_capture_source {
    struct sl_source config;
    uint32_t buffer;
    char *name;
    char *core; /* the core's type as the capture names it, or NULL */
    int cpu;    /* -1 if unknown */
    struct sl_chooser chooser;
    bool assume_sync; /* parse from the first byte without waiting for a sync packet */
};

struct sl_thread {
    int32_t process, thread;
    char *name;
};

/* Something that sl_capture_close must release. */
struct sl_owned {
    void (*release)(void *resource);
    void *resource;
};

struct sl_capture {
    char *path;
    const char *kind; /* "snapshot", "perf.data", "raw" and so on */
    SL_ARRAY(struct sl_buffer) buffers;
    SL_ARRAY(struct sl_capture_source) sources;
    SL_ARRAY(struct sl_image *) images;
    SL_ARRAY(struct sl_code *) code_maps; /* every map that a chooser can answer with */
    SL_ARRAY(struct sl_thread) threads;   /* in rising order of thread ID */
    SL_ARRAY(char *) warnings;            /* sentences for the user, about the input itself */
    SL_ARRAY(struct sl_owned) owned;
};

#endif
