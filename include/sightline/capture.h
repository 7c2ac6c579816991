/* A capture on disk: a snapshot directory, a perf.data or a raw buffer. */
#ifndef SIGHTLINE_CAPTURE_H
#define SIGHTLINE_CAPTURE_H

#include <sightline/source.h>
#include <stddef.h>

struct sl_capture;

/* Returns SL_OK, or SL_ERR_IO, SL_ERR_FORMAT, SL_ERR_LIMIT or SL_ERR_MEMORY with a message. */
SL_API enum sl_status sl_capture_open(const char *path, struct sl_capture **capture,
                                      struct sl_error *error);
SL_API void sl_capture_close(struct sl_capture *capture);

SL_API size_t sl_capture_source_count(const struct sl_capture *capture);

/* Returns NULL past the last source. */
SL_API const struct sl_source *sl_capture_source(const struct sl_capture *capture, size_t index);

#endif
