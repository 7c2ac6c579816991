#include "output.h"

#include "message.h"
#include "system/file.h"
#include "system/outfile.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

static struct {
    struct sl_outfile file;
    FILE *stream; /* on the file's descriptor, so that it sees why a write failed */
    int error;    /* errno of the first write that failed */
    bool is_terminal;
} output;

static bool write_all(const char *text, size_t size)
{
    if (output.is_terminal)
        cli_clear_progress();
    while (size > 0 && !output.error) {
        ssize_t written = write(fileno(output.file.stream), text, size);
        if (written >= 0) {
            text += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            output.error = errno;
        }
    }
    return !output.error;
}

static ssize_t write_for_stream(void *cookie, const char *text, size_t size)
{
    (void)cookie;
    return write_all(text, size) ? (ssize_t)size : 0;
}

enum cli_status cli_check_output_path(const struct cli *cli)
{
    const char *path = cli->output_path;
    FILE *file = path && sl_is_regular_file(path) ? fopen(path, "re") : NULL;
    char magic[SELFMAG];
    bool is_elf = file && fread(magic, SELFMAG, 1, file) && memcmp(magic, ELFMAG, SELFMAG) == 0;

    if (file)
        fclose(file);
    return is_elf ? cli_bad_usage(cli, "%s is an ELF file, so the results cannot replace it", path)
                  : CLI_DONE;
}

FILE *cli_output(const struct cli *cli)
{
    static char buffer[1 << 16];
    struct sl_error error;

    if (output.file.stream)
        return output.stream;
    if (cli_check(sl_outfile_open(&output.file, cli->output_path, &error), &error) != CLI_DONE)
        return NULL;
    output.is_terminal = isatty(fileno(output.file.stream));
    output.stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_for_stream});
    if (output.stream)
        setvbuf(output.stream, buffer, output.is_terminal ? _IOLBF : _IOFBF, sizeof buffer);
    else
        cli_check(SL_ERR_MEMORY, NULL);
    return output.stream;
}

void cli_flush_output(void)
{
    if (output.stream && __fpending(output.stream))
        fflush(output.stream);
}

bool cli_write(void *user, const char *text, size_t size)
{
    static bool is_widened;

    (void)user;
    /* A pipe of the usual size would stop a long listing several times in each write. Anything that
     * is not a pipe refuses, which does no harm. */
    if (size > PIPE_BYTES / 16 && !is_widened) {
        fcntl(fileno(output.file.stream), F_SETPIPE_SZ, PIPE_BYTES);
        is_widened = true;
    }
    cli_flush_output();
    return write_all(text, size);
}

bool cli_output_has_failed(void)
{
    return output.error != 0;
}

enum cli_status cli_close_output(enum cli_status status)
{
    struct sl_error error;

    if (!output.file.stream)
        return status;
    if (output.stream)
        fclose(output.stream);
    output.stream = NULL;
    if (output.error == EPIPE) /* as after "| head": nothing to tell, but not a success */
        status = CLI_FAILED;
    else if (output.error)
        status = cli_fail("%s: %s", output.file.name, strerror(output.error));

    bool keep = status == CLI_DONE || status == CLI_FOUND_FAULT;
    if (sl_outfile_close(&output.file, keep ? SL_OK : SL_ERR_IO, &error) != SL_OK && keep)
        return cli_fail("%s", error.message);
    return status;
}
