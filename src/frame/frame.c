#include "frame/frame.h"

static void add_byte(struct sl_frame_run *run, unsigned value, unsigned place)
{
    run->data[run->size] = (uint8_t)value;
    run->places[run->size++] = (uint8_t)place;
}

static struct sl_frame_run *open_run(struct sl_frame_run *run, unsigned trace_id, unsigned index)
{
    run->trace_id = (uint8_t)trace_id;
    run->index = (uint8_t)index;
    run->size = 0;
    return run;
}

size_t sl_frame_split(const uint8_t *frame, unsigned *trace_id,
                      struct sl_frame_run runs[SL_MAX_FRAME_RUNS])
{
    struct sl_frame_run *run = open_run(runs, *trace_id, 0);
    unsigned auxiliary = frame[15];

    for (unsigned at = 0; at < 14; at += 2, auxiliary >>= 1) {
        unsigned id = frame[at] >> 1;
        bool is_id = frame[at] & 1;
        bool changes = is_id && id != run->trace_id;
        bool delayed = changes && (auxiliary & 1);

        if (!is_id)
            add_byte(run, frame[at] | (auxiliary & 1), at);
        if (delayed)
            add_byte(run, frame[at + 1], at + 1);
        if (changes)
            run = run->size ? open_run(run + 1, id, at) : open_run(run, id, run->index);
        if (!delayed)
            add_byte(run, frame[at + 1], at + 1);
    }

    *trace_id = run->trace_id;
    if (frame[14] & 1)
        *trace_id = frame[14] >> 1;
    else
        add_byte(run, frame[14] | auxiliary, 14);
    return (size_t)(run - runs) + 1;
}
