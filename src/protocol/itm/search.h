/* Finds where ITM packets begin. Many streams never send a sync packet, so there is a second way:
 * no packet is longer than seven bytes, so one of any seven in a row is a header. Follow all seven
 * readings, drop those that meet a packet no hardware sends, and where the rest merge is a header
 * whichever was true. Noise merges too, so what follows must also read cleanly. */
#ifndef SL_PROTOCOL_ITM_SEARCH_H
#define SL_PROTOCOL_ITM_SEARCH_H

#include "protocol/itm/packet.h"

struct sl_itm_search {
    bool needs_sync;  /* only a sync packet will do */
    uint8_t readings; /* bit n: one has its next header n bytes on; 0 to start all seven */
    uint8_t opening;  /* bytes left in which the stream's first whole packet must begin */
    bool found;
};

/* At the start of a stream, which is taken to begin with a packet unless it plainly does not. */
static inline struct sl_itm_search sl_itm_search_start(bool needs_sync)
{
    return (struct sl_itm_search){.needs_sync = needs_sync, .opening = SL_ITM_LONGEST};
}

static inline bool sl_itm_search_is_at_start(const struct sl_itm_search *search)
{
    return search->opening == SL_ITM_LONGEST && !search->found;
}

/* Skips a few bytes or none, and sets `found` if a header is next. Returns false, with the search
 * untouched, if it needs more bytes; `last` says that there are none. */
bool sl_itm_search(struct sl_itm_search *search, const uint8_t *bytes, size_t size, bool last,
                   size_t *skipped);

#endif
