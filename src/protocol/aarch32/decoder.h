/* The meaning that ETMv3 and PTM share: getting into step, context, and the small packets. */
#ifndef SL_PROTOCOL_AARCH32_DECODER_H
#define SL_PROTOCOL_AARCH32_DECODER_H

#include "protocol/aarch32/parser.h"

enum sl_aarch32_phase { SL_AARCH32_SEEKS_ASYNC, SL_AARCH32_SEEKS_ISYNC, SL_AARCH32_FOLLOWS };

struct sl_aarch32_decoder {
    struct sl_aarch32_parser parser;
    uint8_t phase; /* enum sl_aarch32_phase */
};

/* A packet, and where it lies in the capture. */
struct sl_aarch32_event {
    struct sl_aarch32_packet packet;
    uint64_t offset;
};

/* As `reset` in struct sl_protocol_ops, for a state that starts with the decoder. */
void sl_aarch32_reset(void *state, struct sl_flow *flow);

/* Deals with A-sync and with damage. True if the packet is of another kind, and in alignment. */
bool sl_aarch32_admit(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                      const struct sl_parsed *parsed);

/* Takes the result of a flow call that checks the code. */
void sl_aarch32_check(struct sl_aarch32_decoder *decoder, struct sl_flow *flow, bool consistent,
                      uint64_t offset);

/* With options.assume_sync, a whole address will do in place of the first I-sync. */
void sl_aarch32_start_at_branch(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                                const struct sl_aarch32_packet *packet, uint64_t offset);

/* Whether the I-sync starts a new stretch of trace; if so, reports any overflow before it. */
bool sl_aarch32_restarts(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                         const struct sl_aarch32_packet *isync, uint64_t offset);
void sl_aarch32_trace_on(struct sl_flow *flow, const struct sl_aarch32_packet *isync,
                         uint64_t offset);

/* The flow's context as an I-sync, branch, context ID or VMID packet leaves it. Returns whether
 * more than the instruction set differs. */
bool sl_aarch32_next_context(const struct sl_flow *flow, const struct sl_aarch32_packet *packet,
                             struct sl_context *context);

/* The exception that a branch packet reports, which returns to where the flow now is. */
struct sl_exception sl_aarch32_exception(const struct sl_flow *flow,
                                         const struct sl_aarch32_packet *packet);

/* Continues at the packet's address, if that means anything. */
void sl_aarch32_go_to(struct sl_aarch32_decoder *decoder, struct sl_flow *flow,
                      const struct sl_aarch32_packet *packet, uint64_t offset);

/* Records an element that has no payload. */
void sl_aarch32_mark(struct sl_flow *flow, enum sl_element_kind kind, uint64_t offset);

#endif
