#include "text/output.h"

#include "util/string.h"

#include <errno.h>
#include <stdlib.h>

struct dcd_output *dcd_output_new(void)
{
    struct dcd_output *output = calloc(1, sizeof *output);

    if (output)
        *output = (struct dcd_output){.flags = C_API_MSGLOGOUT_FLG_STDERR, .holders = 1};
    return output;
}

void dcd_output_hold(struct dcd_output **holder, struct dcd_output *output)
{
    struct dcd_output *old = *holder;

    *holder = output;
    if (output)
        output->holders++;
    if (!old || --old->holders)
        return;
    if (old->file)
        fclose(old->file);
    free(old->batch);
    free(old);
}

bool dcd_output_direct(struct dcd_output *output, unsigned flags, const char *path)
{
    output->flags = flags | (path ? C_API_MSGLOGOUT_FLG_FILE : 0);
    output->callback = NULL;
    if (!path)
        return true;
    if (output->file)
        fclose(output->file);
    output->file = fopen(path, "ae");
    return output->file != NULL;
}

bool dcd_output_start_batching(struct dcd_output *output)
{
    output->batch = malloc(DCD_BATCH + DCD_MAX_LINE);
    return output->batch != NULL;
}

static void write_stream(struct dcd_output *output, unsigned flag, FILE *stream, const char *text,
                         size_t size)
{
    if (!(output->flags & flag) || !stream)
        return;
    if ((fwrite(text, 1, size, stream) != size || fflush(stream)) && !output->failure)
        output->failure = errno;
}

static void write_streams(struct dcd_output *output, const char *text, size_t size)
{
    write_stream(output, C_API_MSGLOGOUT_FLG_STDOUT, stdout, text, size);
    write_stream(output, C_API_MSGLOGOUT_FLG_STDERR, stderr, text, size);
    write_stream(output, C_API_MSGLOGOUT_FLG_FILE, output->file, text, size);
}

void dcd_output_flush(struct dcd_output *output)
{
    if (output->batched)
        write_streams(output, output->batch, output->batched);
    output->batched = 0;
}

void dcd_output_put(struct dcd_output *output, const char *text)
{
    size_t size = strlen(text);

    if (output->batch && size < DCD_BATCH - output->batched) {
        memcpy(output->batch + output->batched, text, size);
        output->batched += size;
        return;
    }
    dcd_output_flush(output);
    write_streams(output, text, size);
    if (output->callback)
        output->callback(output->context, text, (int)size);
}

void dcd_output_format(struct dcd_output *output, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = sl_vformat(format, arguments);
    va_end(arguments);
    if (text)
        dcd_output_put(output, text);
    else
        output->failure = ENOMEM;
    free(text);
}
