/* Gives a source to each trace ID that begins after decoding has. Its bytes are held until there
 * are enough to infer its settings from, so none are lost. */
#ifndef SL_INPUT_LIVE_LATECOMERS_H
#define SL_INPUT_LIVE_LATECOMERS_H

#include "input/live/feed.h"
#include "input/settings.h"

struct sl_latecomer {
    size_t size, tried_size;
    uint64_t waits_since, grew_at; /* milliseconds */
    bool is_reported;
};

struct sl_latecomers {
    struct sl_capture *capture;
    const struct sl_feed *feed;
    struct sl_settings settings; /* the opener's do not last */
    struct sl_open_options options;
    struct sl_latecomer by_id[SL_TRACE_IDS];
};

/* False if memory runs out. Release it in any case. */
bool sl_latecomers_init(struct sl_latecomers *late, struct sl_capture *capture,
                        const struct sl_feed *feed, const struct sl_settings *settings);
void sl_latecomers_release(struct sl_latecomers *late);

/* As sl_live.adopt. */
enum sl_adoption sl_latecomers_adopt(struct sl_latecomers *late, uint8_t trace_id,
                                     struct sl_file bytes, bool is_all);

#endif
