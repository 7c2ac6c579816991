/* Takes other processes' packets out of one source's trace, and rewrites those that built on them.
 * Only sync packets and timestamps stay whoever ran. */
#ifndef SL_ANALYSIS_EXTRACT_SCREEN_H
#define SL_ANALYSIS_EXTRACT_SCREEN_H

#include "protocol/etm4/config.h"
#include "protocol/stream.h"

enum { SL_SCREEN_ROOM = SL_MAX_PACKET + 64 };

/* What tells where execution stands. */
enum sl_screen_place { SL_PLACE_UNKNOWN, SL_PLACE_BY_ADDRESS, SL_PLACE_BY_FLOW };

struct sl_screen {
    int32_t process;
    bool is_etm4;
    struct sl_etm4_config config;
    struct sl_context context; /* by the packets, which run ahead of the flow */
    bool is_own;
    bool is_blind;       /* after damage, packets could be anyone's until the next sync */
    bool left_out;       /* something since the last sync */
    bool lost_own;       /* some of the process's trace had to go */
    bool spells_returns; /* the return stack may hold addresses that the reader never saw */
    unsigned stale;      /* so many addresses must still be written in full */
    uint8_t earlier;     /* the kind of the previous packet */

    enum sl_screen_place place;
    uint64_t address;    /* the latest, as the history holds it */
    size_t address_size; /* of what the previous packet left, if a context may yet claim that */
};

/* What becomes of a packet. */
struct sl_screened {
    size_t taken_back; /* of the bytes that were let through before */
    size_t size;
    uint8_t bytes[SL_SCREEN_ROOM];
};

void sl_screen_init(struct sl_screen *screen, const struct sl_source *source, int32_t process);

/* The next packets do not follow from the last. */
void sl_screen_interrupt(struct sl_screen *screen);

/* The next part of a packet that must be screened and applied an atom at a time. `*done` counts the
 * parts and starts at 0; false once there are no more. Any other packet is its own one part. */
bool sl_screen_next_part(const struct sl_screen *screen, const struct sl_parsed *packet,
                         unsigned *done, struct sl_parsed *part);

/* Call it before the stream applies the packet. */
void sl_screen_packet(struct sl_screen *screen, struct sl_stream *stream,
                      const struct sl_parsed *packet, struct sl_screened *out);

#endif
