#ifndef SL_UTIL_ERROR_H
#define SL_UTIL_ERROR_H

#include "util/base.h"

#include <sightline/status.h>

/* Returns from the calling function unless the call gives SL_OK. */
#define SL_TRY(call)                                                                               \
    do {                                                                                           \
        enum sl_status tried = (call);                                                             \
        if (tried != SL_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* Stores the message, if `error` is not NULL, and returns `status`. */
enum sl_status sl_fail(struct sl_error *error, enum sl_status status, const char *format, ...)
    SL_PRINTF(3, 4);

enum sl_status sl_fail_memory(struct sl_error *error);

/* SL_ERR_IO, with the path and errno's text. */
enum sl_status sl_fail_errno(struct sl_error *error, const char *path);

#endif
