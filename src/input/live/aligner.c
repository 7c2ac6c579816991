#include "input/live/aligner.h"

#include "system/clock.h"

#include <stdlib.h>

enum {
    HELD_BACK = 2 * SL_ALIGNMENT_WINDOW,
    CONTEXT = 2 * SL_ALIGNMENT_WINDOW,
    LOOK_BYTES = 512 << 10, /* a fast stream is judged this often, and a slow one by the clock */
    LOOK_MS = 20,
    CLEAN_WAIT_MS = 50,
    DOUBTFUL_WAIT_MS = 1000
};

static void append(struct sl_aligner *aligner, const uint8_t *data, size_t size)
{
    memcpy(aligner->bytes.items + aligner->bytes.count, data, size);
    aligner->bytes.count += size;
}

bool sl_aligner_init(struct sl_aligner *aligner, struct sl_feed *feed,
                     const struct sl_capture *capture, struct sl_fragment head, bool start_is_known)
{
    *aligner = (struct sl_aligner){
        .feed = feed, .capture = capture, .start_is_known = start_is_known, .must_look = true};
    if (!SL_RESERVE(aligner->bytes, SL_MAX(head.size, LOOK_BYTES + sizeof feed->block)))
        return false;
    append(aligner, head.data, head.size);
    return true;
}

void sl_aligner_release(struct sl_aligner *aligner)
{
    free(aligner->bytes.items);
}

/* What has been given cannot be taken back, so the slip is put no earlier. */
static void clear_up_to_slip(struct sl_aligner *aligner, const struct sl_outlook *outlook)
{
    aligner->cleared = SL_MAX(aligner->start + outlook->cut, aligner->given);
    aligner->resume = aligner->start + outlook->resume;
    while (aligner->resume < aligner->cleared)
        aligner->resume += SL_FRAME_SIZE;
    aligner->slipped = aligner->resume <= aligner->bytes.count;
}

static void look(struct sl_aligner *aligner)
{
    size_t end = aligner->bytes.count;
    struct sl_outlook outlook = sl_look_for_slip(
        aligner->capture,
        (struct sl_file){aligner->bytes.items + aligner->start, end - aligner->start},
        aligner->start_is_known);
    uint64_t now = aligner->last_look = sl_milliseconds();
    bool is_doubtful = aligner->start + outlook.doubt_end > aligner->given;

    if (aligner->given >= aligner->waiting) {
        aligner->waiting = end;
        aligner->waiting_since = now;
    }
    aligner->start_is_known = true;
    aligner->must_look = false;
    if (outlook.has_slip)
        clear_up_to_slip(aligner, &outlook);
    if (aligner->slipped)
        return;

    bool is_overdue =
        now - aligner->waiting_since >= (is_doubtful ? DOUBTFUL_WAIT_MS : CLEAN_WAIT_MS);
    aligner->cleared = SL_MAX(aligner->given, end - SL_MIN(end, HELD_BACK));
    if (aligner->feed->ended || (is_overdue && aligner->cleared < aligner->waiting))
        aligner->cleared = end;
}

static void forget_old_bytes(struct sl_aligner *aligner)
{
    size_t surplus = aligner->given - aligner->start;

    surplus -= SL_MIN(surplus, CONTEXT);
    size_t dropped = aligner->start + surplus - surplus % SL_FRAME_SIZE;
    if (!dropped)
        return;
    aligner->bytes.count -= dropped;
    memmove(aligner->bytes.items, aligner->bytes.items + dropped, aligner->bytes.count);
    aligner->start = 0;
    aligner->cleared = aligner->given -= dropped;
    aligner->waiting -= SL_MIN(aligner->waiting, dropped);
}

static void fetch(struct sl_aligner *aligner)
{
    const uint8_t *data;
    size_t size;

    forget_old_bytes(aligner);

    enum sl_live_result result = sl_feed_read(aligner->feed, &data, &size);
    if (result == SL_LIVE_DATA)
        append(aligner, data, size);
    aligner->owes_idle = result == SL_LIVE_IDLE;
    aligner->must_look = result == SL_LIVE_END || aligner->bytes.count >= LOOK_BYTES ||
                         (aligner->owes_idle && aligner->given < aligner->bytes.count &&
                          sl_milliseconds() - aligner->last_look >= LOOK_MS);
}

enum sl_live_result sl_aligner_read(struct sl_aligner *aligner, const uint8_t **data, size_t *size)
{
    while (aligner->given == aligner->cleared && !aligner->slipped) {
        if (aligner->must_look) {
            look(aligner);
        } else if (aligner->feed->ended) {
            return SL_LIVE_END;
        } else if (aligner->owes_idle) {
            aligner->owes_idle = false;
            return SL_LIVE_IDLE;
        } else {
            fetch(aligner);
        }
    }
    if (aligner->given < aligner->cleared) {
        *data = aligner->bytes.items + aligner->given;
        *size = aligner->cleared - aligner->given;
        aligner->given = aligner->cleared;
        return SL_LIVE_DATA;
    }
    *size = aligner->resume - aligner->given;
    aligner->start = aligner->given = aligner->cleared = aligner->resume;
    aligner->slipped = false;
    aligner->must_look = true;
    return SL_LIVE_SLIP;
}
