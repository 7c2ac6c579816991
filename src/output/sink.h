/* Where a long listing goes. */
#ifndef SL_OUTPUT_SINK_H
#define SL_OUTPUT_SINK_H

#include "util/text.h"

#include <sightline/status.h>

/* Large enough that system calls cost little, and small enough to stay in the cache. */
enum { SL_SINK_PIECE = 128 * 1024 };

struct sl_sink {
    bool (*write)(void *user, const char *text, size_t size); /* false stops the listing */
    void *user;
};

/* Writes the text and empties it. Returns SL_OK or SL_ERR_IO. */
static inline enum sl_status sl_sink_drain(struct sl_sink sink, sl_text *text)
{
    bool written = text->count == 0 || sink.write(sink.user, text->items, text->count);

    text->count = 0;
    return written ? SL_OK : SL_ERR_IO;
}

#endif
