#include "input/live/endpoint.h"

#include "util/error.h"
#include "util/string.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define TCP_PREFIX "tcp:"

enum { CONNECT_SECONDS = 10, PIPE_BYTES = 1 << 20 };

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool sl_is_endpoint(const char *path)
{
    struct stat facts;

    if (is_standard_input(path) ? fstat(STDIN_FILENO, &facts) : stat(path, &facts))
        return sl_starts_with(path, TCP_PREFIX);
    return S_ISFIFO(facts.st_mode) || S_ISCHR(facts.st_mode) || S_ISSOCK(facts.st_mode);
}

/* Returns a descriptor, or -1 with errno set. Keep-alive probes notice a pulled cable. */
static int connect_to(const struct addrinfo *address)
{
    const struct timeval patience = {.tv_sec = CONNECT_SECONDS};
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;

    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) == 0)
        return descriptor;

    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static enum sl_status open_tcp(struct sl_endpoint *endpoint, struct sl_error *error)
{
    char text[NI_MAXHOST];
    struct addrinfo *addresses;
    uint64_t number;

    snprintf(text, sizeof text, "%s", endpoint->name + strlen(TCP_PREFIX));
    char *host = sl_trim(text, "/"), *port = strrchr(host, ':');
    if (!port || port == host || !sl_parse_number(port + 1, &number) || number - 1 >= UINT16_MAX)
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "%s: expected tcp:HOST:PORT, such as tcp:localhost:3443", endpoint->name);
    *port++ = '\0';

    int failure = getaddrinfo(sl_trim(host, "[]"), port,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (failure)
        return sl_fail(error, SL_ERR_IO, "%s: %s", endpoint->name, gai_strerror(failure));
    for (struct addrinfo *next = addresses; next && endpoint->descriptor < 0; next = next->ai_next)
        endpoint->descriptor = connect_to(next);
    failure = errno;
    freeaddrinfo(addresses);
    if (endpoint->descriptor < 0)
        return sl_fail(error, SL_ERR_IO, "%s: %s; is the trace server running on that port?",
                       endpoint->name, strerror(failure));
    endpoint->is_remote = true;
    return SL_OK;
}

static enum sl_status set_up_terminal(struct sl_endpoint *endpoint, unsigned baud,
                                      struct sl_error *error)
{
    if (tcgetpgrp(endpoint->descriptor) == getpgrp())
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "%s is this terminal; pipe trace in, or name a file or a device",
                       endpoint->name);
    endpoint->is_remote = true;
    return sl_serial_set_up(&endpoint->serial, endpoint->descriptor, endpoint->name, baud, error);
}

enum sl_status sl_endpoint_open(struct sl_endpoint *endpoint, const char *path, unsigned baud,
                                struct sl_error *error)
{
    *endpoint = (struct sl_endpoint){.name = path, .descriptor = -1};
    if (sl_starts_with(path, TCP_PREFIX) && access(path, F_OK))
        return open_tcp(endpoint, error);

    if (is_standard_input(path)) {
        endpoint->name = "standard input";
        endpoint->descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    } else { /* without waiting for a FIFO's writer or a modem's carrier */
        endpoint->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    }
    if (endpoint->descriptor < 0 && errno == EACCES)
        return sl_fail(error, SL_ERR_IO,
                       "%s: permission denied; for a serial device, join its group (often dialout)",
                       path);
    if (endpoint->descriptor < 0)
        return sl_fail_errno(error, endpoint->name);
    fcntl(endpoint->descriptor, F_SETPIPE_SZ, PIPE_BYTES); /* fewer wake-ups, if it is a pipe */
    return isatty(endpoint->descriptor) ? set_up_terminal(endpoint, baud, error) : SL_OK;
}

void sl_endpoint_close(struct sl_endpoint *endpoint)
{
    if (endpoint->descriptor < 0)
        return;
    sl_serial_restore(&endpoint->serial, endpoint->descriptor);
    close(endpoint->descriptor);
}
