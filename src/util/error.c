#include "util/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

const char *sl_status_text(enum sl_status status)
{
    switch (status) {
    case SL_OK: return "success";
    case SL_END: return "end of trace";
    case SL_NEED_INPUT: return "more input is needed";
    case SL_ERR_ARGUMENT: return "invalid argument";
    case SL_ERR_MEMORY: return "out of memory";
    case SL_ERR_IO: return "input or output failed";
    case SL_ERR_FORMAT: return "invalid file contents";
    case SL_ERR_LIMIT: return "input is past a limit";
    }
    return "unknown status";
}

enum sl_status sl_fail(struct sl_error *error, enum sl_status status, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return status;
}

enum sl_status sl_fail_memory(struct sl_error *error)
{
    return sl_fail(error, SL_ERR_MEMORY, "%s", sl_status_text(SL_ERR_MEMORY));
}

enum sl_status sl_fail_errno(struct sl_error *error, const char *path)
{
    return sl_fail(error, SL_ERR_IO, "%s: %s", path, strerror(errno));
}
