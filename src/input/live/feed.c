#include "input/live/feed.h"

#include "system/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <unistd.h>

/* LAST_READS empties a full pipe, yet ends a stream that never pauses. */
enum { POLL_MS = 100, FIRST_STALL_MS = 2000, LAST_READS = 16 };

void sl_feed_report(const struct sl_feed *feed, const char *format, ...)
{
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (feed->options.report)
        feed->options.report(feed->endpoint.name, text);
}

static enum sl_live_result end(struct sl_feed *feed)
{
    feed->ended = true;
    return SL_LIVE_END;
}

static enum sl_live_result idle(struct sl_feed *feed)
{
    uint64_t now = feed->last_idle = sl_milliseconds();

    if (!feed->is_quiet)
        feed->quiet_since = now;
    feed->is_quiet = true;

    uint64_t quiet = now - feed->quiet_since;
    if (!feed->stall_reported && quiet >> feed->stalls >= FIRST_STALL_MS) {
        sl_feed_report(feed, "stalled: no data for %" PRIu64 " s, after %" PRIu64 " bytes; waiting",
                       quiet / 1000, feed->received);
        feed->stall_reported = true;
        feed->stalls++;
    }
    return SL_LIVE_IDLE;
}

/* `cause` is errno, or 0 for a plain end. */
static enum sl_live_result drop(struct sl_feed *feed, int cause)
{
    if (cause || feed->endpoint.is_remote)
        sl_feed_report(feed, "the stream dropped after %" PRIu64 " bytes: %s", feed->received,
                       cause ? strerror(cause) : "closed by the other end");
    return end(feed);
}

enum sl_live_result sl_feed_read(struct sl_feed *feed, const uint8_t **data, size_t *size)
{
    struct pollfd wanted = {.fd = feed->endpoint.descriptor, .events = POLLIN};
    bool stopping = feed->options.stop && *feed->options.stop;

    if (feed->ended || (stopping && feed->reads_after_stop++ == LAST_READS))
        return end(feed);
    if (sl_milliseconds() - feed->last_idle >= POLL_MS) {
        feed->last_idle = sl_milliseconds();
        return SL_LIVE_IDLE;
    }
    if (poll(&wanted, 1, feed->is_quiet && !stopping ? POLL_MS : 0) <= 0)
        return stopping ? end(feed) : idle(feed);

    ssize_t got = read(wanted.fd, feed->block, sizeof feed->block);
    if (got < 0 && (errno == EINTR || errno == EAGAIN))
        return idle(feed);
    if (got <= 0)
        return drop(feed, got ? errno : 0);
    feed->received += (uint64_t)got;
    feed->is_quiet = feed->stall_reported = false;
    *data = feed->block;
    *size = (size_t)got;
    return SL_LIVE_DATA;
}
