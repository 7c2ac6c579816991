/* The state that the parts of the ETMv4 decoder share:
 *   apply.c    the phases, and which packets count in each
 *   entries.c  packets to queue entries
 *   commit.c   when entries leave the queue
 *   act.c      committed entries to the flow
 *   foresee.c  where the queue would lead
 *   run.c      all at once, for the common packets when nothing is queued */
#ifndef SL_PROTOCOL_ETM4_DECODER_H
#define SL_PROTOCOL_ETM4_DECODER_H

#include "protocol/etm4/parse.h"
#include "protocol/etm4/queue.h"

enum sl_etm4_phase {
    SL_ETM4_JUST_LOST, /* the next packet reports the loss of sync */
    SL_ETM4_AWAITING_ASYNC,
    SL_ETM4_AWAITING_INFO,
    SL_ETM4_RUNNING
};

struct sl_etm4_decoder {
    struct sl_etm4_config config;
    struct sl_etm4_parser parser;
    struct sl_context context;      /* the last one committed */
    struct sl_etm4_entry addressee; /* an exception or Q whose address is the next packet */
    uint64_t paused_offset;         /* of the packet whose commit a pause interrupted */
    uint8_t phase;                  /* enum sl_etm4_phase */
    bool awaits_address;            /* for `addressee` */
    bool knows_context;
    bool returns_expire; /* a Trace Info came, so the next address empties the return stack */
    bool overflow_unreported;
    bool has_timestamp_marker;
    struct sl_etm4_queue queue; /* last, so that its unused entries are easy to leave out */
};

void sl_etm4_apply(void *state, struct sl_flow *flow, const struct sl_parsed *parsed);
void sl_etm4_resume(void *state, struct sl_flow *flow);
bool sl_etm4_drain(void *state, struct sl_flow *flow);
void sl_etm4_run(void *state, struct sl_flow *flow, struct sl_input *input);

void sl_etm4_add_entries(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                         const struct sl_parsed *parsed);

/* What the Trace Info that starts decoding says is already under way. */
void sl_etm4_add_inherited(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                           const struct sl_parsed *parsed);

void sl_etm4_add(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_etm4_entry entry);

/* Commits `count` P0 elements, or as many as the depth is past its limit if that is more.
 * Returns false if there were not so many. */
bool sl_etm4_commit(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint32_t count,
                    uint64_t offset);

/* Drops all that is held, and waits for an A-Sync. */
void sl_etm4_forget(struct sl_etm4_decoder *decoder);

/* The flow asked for a resync, at this packet. */
void sl_etm4_resync(struct sl_etm4_decoder *decoder, struct sl_flow *flow, uint64_t offset);

/* Returns false if the flow asks for a resync. */
bool sl_etm4_act(struct sl_etm4_decoder *decoder, struct sl_flow *flow,
                 const struct sl_etm4_entry *entry);

#endif
