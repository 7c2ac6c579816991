/* Where printers and the logger write: a file, the standard streams, a callback, or several. */
#ifndef DCD_TEXT_OUTPUT_H
#define DCD_TEXT_OUTPUT_H

#include "util/text.h"

#include <opencsd/sightline/api.h>
#include <stdio.h>

enum { DCD_MAX_LINE = 1024, DCD_BATCH = 128 * 1024 };

struct dcd_output {
    unsigned flags; /* C_API_MSGLOGOUT_FLG_* */
    FILE *file;
    FnDefLoggerPrintStrCB callback;
    const void *context;
    char *batch; /* if set, text gathers here; otherwise each message goes out at once */
    size_t batched;
    uint32_t thousands; /* of a recent index in the batch, if not 0 */
    struct sl_snippet thousands_text;
    unsigned holders;
    int failure; /* the errno of the first write that failed */
};

/* Writes to standard error, and has one holder. Returns NULL if memory runs out. */
struct dcd_output *dcd_output_new(void);

/* Makes `*holder` refer to `output` instead; either may be NULL. The last holder frees it. */
void dcd_output_hold(struct dcd_output **holder, struct dcd_output *output);

/* A path turns the file on, and it is appended to. False, with errno set, if it does not open. */
bool dcd_output_direct(struct dcd_output *output, unsigned flags, const char *path);

bool dcd_output_start_batching(struct dcd_output *output);
void dcd_output_flush(struct dcd_output *output);

void dcd_output_put(struct dcd_output *output, const char *text);
void dcd_output_format(struct dcd_output *output, const char *format, ...) SL_PRINTF(2, 3);

/* Where to build a line, for dcd_line_end. */
SL_INLINE char *dcd_line_begin(const struct dcd_output *output, char spare[DCD_MAX_LINE])
{
    return output->batch ? output->batch + output->batched : spare;
}

SL_INLINE void dcd_line_end(struct dcd_output *output, const char *start, char *end)
{
    *end++ = '\n';
    if (!output->batch) {
        *end = '\0';
        dcd_output_put(output, start);
    } else if ((output->batched += (size_t)(end - start)) >= DCD_BATCH) {
        dcd_output_flush(output);
    }
}

#endif
