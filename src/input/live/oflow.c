#include "input/live/oflow.h"

#include "frame/frame.h"

#include <stdlib.h>

enum { RUN = SL_FRAME_DATA - 1, NULL_ID = 0x01, FULL_GROUP = 255 };

/* One frame: the ID, 1 to RUN bytes, and padding with ID 0. */
static void put_frame(uint8_t *frame, unsigned trace_id, const uint8_t *data, size_t size)
{
    memset(frame, 0, SL_FRAME_SIZE);
    frame[0] = (uint8_t)(trace_id << 1 | 1);
    memcpy(frame + 1, data, size);
    for (size_t at = 2; at <= size; at += 2) {
        frame[15] |= (frame[at] & 1) << at / 2;
        frame[at] &= 0xfe;
    }
    if (size % 2) {
        frame[size + 1] = NULL_ID;
    } else if (size < RUN) { /* an ID needs the even place, so the last byte moves behind it */
        frame[size] = NULL_ID;
        frame[size + 1] = data[size - 1];
        frame[15] |= 1 << size / 2;
    }
}

static bool put_data(struct sl_oflow *oflow, unsigned tag, const uint8_t *data, size_t size)
{
    if (!SL_RESERVE(oflow->frames, (size / RUN + 1) * SL_FRAME_SIZE))
        return false;
    for (size_t at = 0; at < size && sl_trace_id_is_source(tag); at += RUN) {
        put_frame(oflow->frames.items + oflow->frames.count, tag, data + at,
                  SL_MIN(size - at, RUN));
        oflow->frames.count += SL_FRAME_SIZE;
    }
    return true;
}

static bool put_barrier(struct sl_oflow *oflow)
{
    if (!SL_RESERVE(oflow->frames, sizeof sl_barrier))
        return false;
    memcpy(oflow->frames.items + oflow->frames.count, sl_barrier, sizeof sl_barrier);
    oflow->frames.count += sizeof sl_barrier;
    return true;
}

static bool end_frame(struct sl_oflow *oflow)
{
    size_t size = oflow->size;
    bool is_filler = !size && !oflow->group_left && !oflow->zero_due;
    bool is_whole = size >= 2 && !oflow->group_left && !oflow->too_long;
    bool may_be_tail = !oflow->joined;
    uint8_t sum = 0;

    for (size_t i = 0; i < size; i++)
        sum += oflow->frame[i];
    oflow->size = oflow->group_left = 0;
    oflow->zero_due = oflow->too_long = false;
    oflow->joined = true;
    if (is_whole && !sum) {
        oflow->good++;
        oflow->good_bytes += size + 2;
        return put_data(oflow, oflow->frame[0], oflow->frame + 1, size - 2);
    }
    if (is_filler || may_be_tail)
        return true;
    oflow->damaged++;
    return put_barrier(oflow);
}

static void add_byte(struct sl_oflow *oflow, uint8_t byte)
{
    oflow->too_long |= oflow->size == sizeof oflow->frame;
    if (!oflow->too_long)
        oflow->frame[oflow->size++] = byte;
}

bool sl_oflow_feed(struct sl_oflow *oflow, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (!data[i]) {
            if (!end_frame(oflow))
                return false;
        } else if (oflow->group_left) {
            add_byte(oflow, data[i]);
            oflow->group_left--;
        } else {
            if (oflow->zero_due)
                add_byte(oflow, 0);
            oflow->group_left = data[i] - 1U;
            oflow->zero_due = data[i] != FULL_GROUP;
        }
    }
    return true;
}

bool sl_is_oflow(const uint8_t *data, size_t size)
{
    struct sl_oflow oflow = {0};
    size_t tried = SL_MIN(size, 16 * SL_OFLOW_LONGEST);

    sl_oflow_feed(&oflow, data, tried);
    free(oflow.frames.items);
    if (oflow.good > 1)
        tried -= oflow.size; /* a frame that is still arriving counts neither way */
    return oflow.frames.count && oflow.damaged * 4 <= oflow.good && oflow.good_bytes * 2 > tried;
}
