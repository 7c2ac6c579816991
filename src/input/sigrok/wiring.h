/* Works out which pins carry trace, and how, by decoding a stretch in every likely way. */
#ifndef SL_INPUT_SIGROK_WIRING_H
#define SL_INPUT_SIGROK_WIRING_H

#include "input/sigrok/line.h"

#include <sightline/status.h>

/* What the user stated. */
struct sl_wiring_hints {
    unsigned codes;         /* a bit for each enum sl_wire that may be used */
    uint64_t clocks;        /* a bit for each pin that may be the clock */
    struct sl_wiring known; /* `width` and `bit_time` are 0 unless stated */
};

struct sl_wiring_guess {
    struct sl_wiring wiring;
    uint64_t score;  /* bytes that decoded well; 0 if no way is believable */
    uint64_t rivals; /* other pins that carry believable SWO */
    bool is_sure;    /* more of the capture would not change it */
};

/* Replaces `best` if this stretch makes a better case. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_guess_wiring(const struct sl_changes *changes,
                               const struct sl_wiring_hints *hints, struct sl_wiring_guess *best);

#endif
