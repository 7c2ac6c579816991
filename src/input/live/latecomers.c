#include "input/live/latecomers.h"

#include "input/raw.h"
#include "system/clock.h"

enum { AMPLE_BYTES = 64 << 10, PAUSE_MS = 250, PATIENCE_MS = 2000, LEAST_TO_MENTION = 1024 };

bool sl_latecomers_init(struct sl_latecomers *late, struct sl_capture *capture,
                        const struct sl_feed *feed, const struct sl_settings *settings)
{
    *late = (struct sl_latecomers){capture, feed, *settings, .options = *settings->options};
    late->settings.options = &late->options;
    memset(&late->settings.images, 0, sizeof late->settings.images);
    memset(&late->settings.for_ids, 0, sizeof late->settings.for_ids);
    SL_EACH (stated, settings->for_ids)
        if (!SL_APPEND(late->settings.for_ids, *stated))
            return false;
    return SL_RESERVE(capture->sources, SL_TRACE_IDS); /* decoders point into them */
}

void sl_latecomers_release(struct sl_latecomers *late)
{
    sl_settings_release(&late->settings);
}

static bool has_waited_enough(struct sl_latecomer *comer, size_t size)
{
    uint64_t now = sl_milliseconds();

    if (comer->size == comer->tried_size)
        comer->waits_since = now;
    if (size != comer->size)
        comer->grew_at = now;
    comer->size = size;
    return size != comer->tried_size &&
           (now - comer->grew_at >= PAUSE_MS || now - comer->waits_since >= PATIENCE_MS);
}

static enum sl_adoption welcome(struct sl_latecomers *late, size_t first_warning)
{
    struct sl_capture *capture = late->capture;
    struct sl_capture_source *source = &SL_LAST(capture->sources);

    source->assume_sync = late->options.assume_sync;
    sl_feed_report(late->feed, "trace ID 0x%02x has begun, and is decoded as %s",
                   source->config.trace_id, sl_protocol_name(source->config.protocol));
    for (size_t i = first_warning; i < capture->warnings.count; i++)
        sl_feed_report(late->feed, "%s", capture->warnings.items[i]);
    return SL_ADOPTION_DONE;
}

static enum sl_adoption refuse(struct sl_latecomers *late, uint8_t trace_id)
{
    struct sl_latecomer *comer = &late->by_id[trace_id];
    bool is_much = comer->size >= LEAST_TO_MENTION;

    if (is_much && !comer->is_reported)
        sl_feed_report(late->feed,
                       "ID 0x%02x: could not infer the protocol of %zu bytes, which are left out",
                       trace_id, comer->size);
    *comer = (struct sl_latecomer){.is_reported = comer->is_reported || is_much};
    return SL_ADOPTION_REFUSED;
}

enum sl_adoption sl_latecomers_adopt(struct sl_latecomers *late, uint8_t trace_id,
                                     struct sl_file bytes, bool is_all)
{
    struct sl_capture *capture = late->capture;
    struct sl_latecomer *comer = &late->by_id[trace_id];
    size_t sources = capture->sources.count, warnings = capture->warnings.count;
    bool is_last_try = is_all || bytes.size >= AMPLE_BYTES;

    if (!has_waited_enough(comer, bytes.size) && !is_last_try)
        return SL_ADOPTION_WAIT;
    comer->tried_size = bytes.size;
    if (sl_raw_add_source(capture, &late->settings, trace_id, bytes, late->feed->received))
        return SL_ADOPTION_NO_MEMORY;
    if (capture->sources.count > sources)
        return welcome(late, warnings);
    return is_last_try ? refuse(late, trace_id) : SL_ADOPTION_WAIT;
}
