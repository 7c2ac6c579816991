/* Keeps a stream of frames without FSYNCs in step. A lost byte shows only in what follows it, so
 * the latest bytes are held back until later ones, or a short wait, have vouched for them. */
#ifndef SL_INPUT_LIVE_ALIGNER_H
#define SL_INPUT_LIVE_ALIGNER_H

#include "input/infer/realign.h"
#include "input/live/feed.h"

/* The places are indices in `bytes`, in rising order. */
struct sl_aligner {
    struct sl_feed *feed;
    const struct sl_capture *capture;
    SL_ARRAY(uint8_t) bytes;
    size_t start;   /* of a frame; what lies between here and `given` is context */
    size_t given;   /* to the caller */
    size_t cleared; /* to be given */
    size_t resume;  /* of frames after a slip at `cleared` */
    size_t waiting; /* the end of the bytes that were there at `waiting_since` */
    uint64_t waiting_since, last_look;
    bool start_is_known, slipped, must_look, owes_idle;
};

/* `head` is copied, and is read first. False if memory runs out. */
bool sl_aligner_init(struct sl_aligner *aligner, struct sl_feed *feed,
                     const struct sl_capture *capture, struct sl_fragment head,
                     bool start_is_known);
void sl_aligner_release(struct sl_aligner *aligner);

/* As sl_live.read. */
enum sl_live_result sl_aligner_read(struct sl_aligner *aligner, const uint8_t **data, size_t *size);

#endif
