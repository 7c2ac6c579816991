/* A sigrok session file: a zip archive of logic samples and their description. */
#ifndef SL_INPUT_SIGROK_ARCHIVE_H
#define SL_INPUT_SIGROK_ARCHIVE_H

#include "input/sigrok/line.h"
#include "system/file.h"

struct sl_sr_metadata {
    char names[SL_MAX_PINS][32]; /* empty for a pin that was not recorded */
    char prefix[64];             /* of the members that hold samples */
    double sample_rate;          /* 0 if not stated */
    unsigned sample_size;
};

struct sl_sr;

/* `bytes` and `path` must outlive it. Close it whatever the result. */
enum sl_status sl_sr_open(struct sl_file bytes, const char *path, struct sl_sr **out,
                          struct sl_error *error);
void sl_sr_close(struct sl_sr *sr);

const struct sl_sr_metadata *sl_sr_metadata(const struct sl_sr *sr);

/* Starts again from the first sample, to report changes of the pins in `mask`. */
void sl_sr_rewind(struct sl_sr *sr, uint64_t mask);

/* The next stretch of the capture, valid until the next call. Returns SL_OK, SL_END, or
 * SL_ERR_FORMAT at damage. */
enum sl_status sl_sr_next(struct sl_sr *sr, struct sl_changes *changes, struct sl_error *error);

#endif
