/* Opens any kind of capture, with the user's settings on top of what it says itself. */
#ifndef SL_INPUT_OPEN_H
#define SL_INPUT_OPEN_H

#include "input/capture.h"

#include <signal.h>

/* For a pipe, a serial device or a server. Zeroed, it is read to its end before anything else.
 * If a live buffer is allowed, the text of the other options must last as long as the capture. */
struct sl_live_options {
    bool allowed;                                         /* the caller can decode a live buffer */
    const volatile sig_atomic_t *stop;                    /* once this is set, the stream ends */
    void (*report)(const char *stream, const char *text); /* of stalls and drops, at once */
};

/* Each is the text of the option of the same name, or NULL, so that all fronts read it alike. */
struct sl_open_options {
    const char *protocol;
    const char *framing;
    const char *frame_offset;
    const char *swap_bytes;
    const char *core;
    const char *symfs;
    const char *vmlinux;
    const char *buildid_dir;
    const char *wire;
    const char *pins;
    const char *clock_pin;
    const char *baud;
    struct sl_live_options live;
    SL_ARRAY(const char *) regs;   /* NAME=VALUE or ID:NAME=VALUE */
    SL_ARRAY(const char *) images; /* FILE or FILE@ADDRESS */
    SL_ARRAY(uint8_t) ids;         /* keep only these trace IDs; for a raw buffer, declare them */
    bool assume_sync;
    bool keep_unknown; /* for diagnosis: open a raw buffer in which no trace is found, with no
                        * sources, and keep the framing that a snapshot declares */
    bool skip_broken;  /* only warn of a snapshot's unreadable buffer files and source registers */
};

/* The file that one of `images` names, to free; NULL if memory runs out. */
char *sl_image_option_path(const char *text);

/* `path` may be "-" or "tcp:HOST:PORT". An option that cannot be understood gives SL_ERR_ARGUMENT.
 */
enum sl_status sl_capture_open_with(const char *path, const struct sl_open_options *options,
                                    struct sl_capture **capture, struct sl_error *error);

#endif
