/* The one model that every kind of input becomes. Nothing later knows the container.
 * Once open it is read-only, so threads share it; only a live buffer, which one thread reads, can
 * gain sources. */
#ifndef SL_INPUT_CAPTURE_H
#define SL_INPUT_CAPTURE_H

#include "flow/code.h"
#include "frame/frame.h"
#include "input/image.h"
#include "system/file.h"

#include <sightline/capture.h>

enum sl_fragment_start {
    SL_FRAGMENT_CONTINUES,  /* its bytes follow on from the previous fragment's */
    SL_FRAGMENT_RESTARTS,   /* a new burst of trace, with nothing known to be lost */
    SL_FRAGMENT_AFTER_LOSS, /* the recorder says that trace was lost before it */
    SL_FRAGMENT_AFTER_SLIP  /* frames were found to go on at another alignment */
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
    SL_LIVE_SLIP, /* frames were out of step; they go on after `*size` bytes that are left out */
    SL_LIVE_END
};

enum sl_adoption {
    SL_ADOPTION_WAIT,    /* keep the bytes, and ask again */
    SL_ADOPTION_DONE,    /* they belong to the capture's last source, which is new */
    SL_ADOPTION_REFUSED, /* they are no trace */
    SL_ADOPTION_NO_MEMORY
};

/* Trace that arrives as it is read. `*data` stays valid until the next call. */
struct sl_live {
    enum sl_live_result (*read)(void *user, const uint8_t **data, size_t *size);

    /* Optional. Judges the bytes of an ID that has no source; `is_all` if no more will follow. */
    enum sl_adoption (*adopt)(void *user, uint8_t trace_id, struct sl_file bytes, bool is_all);
    void *user;
};

/* A place where frame alignment changes, because bytes were lost or added. */
struct sl_slip {
    uint64_t sign;   /* the offset of the first thing wrong under the old alignment */
    uint64_t resume; /* of the first frame under the new */
    uint8_t shift;   /* how much later frames start now, modulo their size */
    bool at_start;   /* no trace came before it */
};

/* What one sink recorded, oldest first. */
struct sl_buffer {
    char *name;
    char *path; /* the file that offsets refer to */
    enum sl_framing framing;
    SL_ARRAY(struct sl_fragment) fragments;
    struct sl_live live; /* if `read` is set, it supplies what follows the fragments */
    SL_ARRAY(struct sl_slip) slips;
    struct sl_fragment unsplit; /* the one fragment that there was before the slips were found */
    bool is_torn;               /* inference found that it lost bytes */
    bool unreadable;            /* a file is missing, and the capture was opened with skip_broken */
};

/* Of its fragments together. */
static inline uint64_t sl_buffer_size(const struct sl_buffer *buffer)
{
    uint64_t size = 0;

    for (size_t i = 0; i < buffer->fragments.count; i++)
        size += buffer->fragments.items[i].size;
    return size;
}

/* Splits the last fragment at a capture offset, if that lies within it. False if memory runs out.
 */
bool sl_buffer_split(struct sl_buffer *buffer, uint64_t offset, enum sl_fragment_start start);

/* A source writes to one buffer, in which its trace ID is unique. An unformatted buffer has one. */
struct sl_capture_source {
    struct sl_source config;
    uint32_t buffer;
    char *name;
    char *core;      /* the core's type as the capture names it, or NULL */
    int cpu;         /* -1 if unknown */
    int core_number; /* N if a snapshot calls its core cpu_N, which need not be CPU N; else -1 */
    struct sl_chooser chooser;
    bool assume_sync; /* parse from the first byte without waiting for a sync packet */
};

typedef SL_ARRAY(struct sl_capture_source) sl_source_list;

struct sl_thread {
    int32_t process, thread;
    char *name;
};

/* Turns trace timestamps into the recorder's nanoseconds. */
struct sl_clock {
    bool known;
    uint8_t shift;
    uint32_t multiplier;
    uint64_t zero;
    uint64_t base, mask; /* a narrow counter has wrapped since `base` */
};

struct sl_snapshot;

/* Something that sl_capture_close must release. */
struct sl_owned {
    void (*release)(void *resource);
    void *resource;
};

struct sl_capture {
    char *path;
    const char *kind; /* "snapshot", "perf.data", "raw" and so on */
    SL_ARRAY(struct sl_buffer) buffers;
    sl_source_list sources;
    sl_source_list left_out; /* declared, but with no room in their buffer */
    SL_ARRAY(struct sl_image *) images;
    SL_ARRAY(struct sl_code *) code_maps; /* every map that a chooser can answer with */
    SL_ARRAY(struct sl_thread) threads;   /* in rising order of thread ID */
    SL_ARRAY(char *) warnings;            /* sentences for the user, about the input itself */
    const char *incompleteness;           /* the warning that a part of the file is lost, or NULL */
    char *inferred;   /* the options that would state what was inferred, or NULL */
    bool selects_ids; /* the options leave some trace IDs out */
    SL_ARRAY(struct sl_owned) owned;
    SL_ARRAY(struct sl_file) files;
    struct sl_clock clock;
    const struct sl_snapshot *snapshot; /* what a snapshot's ini files say, else NULL */
};

/* The most sources that it will ever have, which is how many a table by source needs room for. */
static inline size_t sl_capture_source_room(const struct sl_capture *capture)
{
    bool can_grow = capture->buffers.count && capture->buffers.items->live.adopt;
    return can_grow ? SL_TRACE_IDS : capture->sources.count;
}

/* The timestamp itself if the clock is not known. */
uint64_t sl_clock_nanoseconds(const struct sl_clock *clock, uint64_t timestamp);

/* Returns NULL if the capture does not name the thread. */
const struct sl_thread *sl_capture_thread(const struct sl_capture *capture, int32_t thread);

/* Building a capture. Strings are copied; trace and code bytes are not. Each call returns NULL or
 * false if memory runs out. Adding a buffer or a source moves the earlier ones. */

struct sl_capture *sl_capture_new(const char *path, const char *kind);

struct sl_buffer *sl_capture_add_buffer(struct sl_capture *capture, const char *name,
                                        const char *path, enum sl_framing framing);

/* `core` and `code` may be NULL. */
struct sl_capture_source *sl_capture_add_source(struct sl_capture *capture, uint32_t buffer,
                                                const struct sl_source *config, const char *name,
                                                const char *core, const struct sl_code *code);

/* These move a source, by its index, between `sources` and `left_out`. */
bool sl_capture_leave_out(struct sl_capture *capture, size_t index);
bool sl_capture_take_in(struct sl_capture *capture, size_t index);

struct sl_code *sl_capture_add_code(struct sl_capture *capture);

/* It is SL_IMAGE_MISSING until it is mapped. */
struct sl_image *sl_capture_add_image(struct sl_capture *capture, const char *name);

/* Releases the resource when the capture is closed, or at once on failure. */
bool sl_capture_own(struct sl_capture *capture, void (*release)(void *resource), void *resource);

/* The same for a mapped file. */
bool sl_capture_own_file(struct sl_capture *capture, struct sl_file file);

/* Maps a file until the capture is closed. */
enum sl_status sl_capture_map(struct sl_capture *capture, const char *path, struct sl_file *file,
                              struct sl_error *error);

/* The same for a scratch file, which it closes whatever the result. */
enum sl_status sl_capture_map_scratch(struct sl_capture *capture, FILE *scratch,
                                      struct sl_file *file, struct sl_error *error);

/* Adds a warning unless it is already there. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_capture_warn(struct sl_capture *capture, struct sl_error *error,
                               const char *format, ...) SL_PRINTF(3, 4);

/* Passes on the result of sl_capture_warn, and marks that warning as the `incompleteness`. */
enum sl_status sl_capture_mark_incomplete(struct sl_capture *capture, enum sl_status warned);

/* Warns if a dump's load address is odd. The dump is still placed there. */
enum sl_status sl_capture_check_address(struct sl_capture *capture, const char *name,
                                        uint64_t address, struct sl_error *error);

#endif
