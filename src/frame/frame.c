#include "frame/frame.h"

/* The run being filled. Its size is kept apart so that it stays in a register. */
struct filler {
    struct sl_frame_run *run;
    unsigned trace_id, index, size;
};

SL_INLINE void add_byte(struct filler *filler, unsigned value, unsigned place)
{
    filler->run->data[filler->size] = (uint8_t)value;
    filler->run->places[filler->size++] = (uint8_t)place;
}

SL_INLINE void close_run(const struct filler *filler)
{
    filler->run->trace_id = (uint8_t)filler->trace_id;
    filler->run->index = (uint8_t)filler->index;
    filler->run->size = (uint8_t)filler->size;
}

SL_INLINE void change_id(struct filler *filler, unsigned trace_id, unsigned place)
{
    if (filler->size) {
        close_run(filler);
        *filler = (struct filler){.run = filler->run + 1, .index = place};
    }
    filler->trace_id = trace_id;
}

size_t sl_frame_split(const uint8_t *frame, unsigned *trace_id,
                      struct sl_frame_run runs[SL_MAX_FRAME_RUNS])
{
    struct filler filler = {.run = runs, .trace_id = *trace_id};
    unsigned auxiliary = frame[15];

#pragma GCC unroll 7
    for (unsigned at = 0; at < 14; at += 2, auxiliary >>= 1) {
        unsigned even = frame[at], odd = frame[at + 1];
        bool changes = even & 1 && even >> 1 != filler.trace_id;

        if (!(even & 1))
            add_byte(&filler, even | (auxiliary & 1), at);
        else if (changes && !(auxiliary & 1))
            change_id(&filler, even >> 1, at);
        add_byte(&filler, odd, at + 1);
        if (changes && auxiliary & 1)
            change_id(&filler, even >> 1, at);
    }

    *trace_id = frame[14] & 1 ? frame[14] >> 1 : filler.trace_id;
    if (!(frame[14] & 1))
        add_byte(&filler, frame[14] | auxiliary, 14);
    close_run(&filler);
    return (size_t)(filler.run - runs) + 1;
}
