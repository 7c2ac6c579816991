/* How calls report failure. Damaged trace is not a failure: it yields gap elements. */
#ifndef SIGHTLINE_STATUS_H
#define SIGHTLINE_STATUS_H

#define SL_VERSION "0.2.0"

#ifdef __cplusplus
#define SL_API extern "C" __attribute__((visibility("default")))
#else
#define SL_API __attribute__((visibility("default")))
#endif

enum sl_status {
    SL_OK,
    SL_END,          /* everything has been read */
    SL_NEED_INPUT,   /* feed more bytes, or finish */
    SL_ERR_ARGUMENT, /* the call or an option is wrong */
    SL_ERR_MEMORY,   /* an allocation failed */
    SL_ERR_IO,       /* a file could not be read or written */
    SL_ERR_FORMAT,   /* a file does not hold what it should */
    SL_ERR_LIMIT     /* the input is past a documented limit */
};

/* A sentence that names the file and the cause. Calls accept NULL in its place. */
struct sl_error {
    char message[1024];
};

SL_API const char *sl_status_text(enum sl_status status);

#endif
