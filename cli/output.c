#include "output.h"

#include "message.h"

#include <errno.h>
#include <stdio_ext.h>
#include <unistd.h>

static struct {
    FILE *stream;
    const char *name;
    int fd;
    int error; /* errno of the first write that failed */
    bool is_terminal;
} output;

static bool write_all(const char *text, size_t size)
{
    if (output.is_terminal)
        cli_clear_progress();
    while (size > 0 && !output.error) {
        ssize_t written = write(output.fd, text, size);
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

FILE *cli_output(const struct cli *cli)
{
    static char buffer[1 << 16];

    if (output.stream)
        return output.stream;
    output.name = "standard output";
    output.fd = STDOUT_FILENO;
    if (cli->output_path) {
        cli_fail("-o is not available yet");
        return NULL;
    }
    output.is_terminal = isatty(output.fd);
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
    (void)user;
    cli_flush_output();
    return write_all(text, size);
}

bool cli_output_has_failed(void)
{
    return output.error != 0;
}

enum cli_status cli_close_output(enum cli_status status)
{
    if (output.stream)
        fclose(output.stream);
    output.stream = NULL;
    if (output.error == EPIPE)
        return cli_fail("%s: stopped, because the reader closed the pipe", output.name);
    if (output.error)
        return cli_fail("%s: %s", output.name, strerror(output.error));
    return status;
}
