/* A sentence built piece by piece. A zeroed one is empty; release it with free(phrase.text). */
#ifndef SL_UTIL_PHRASE_H
#define SL_UTIL_PHRASE_H

#include "util/base.h"

struct sl_phrase {
    char *text;  /* NULL while empty */
    bool failed; /* memory ran out at some point */
};

void sl_say(struct sl_phrase *phrase, const char *format, ...) SL_PRINTF(2, 3);

#endif
