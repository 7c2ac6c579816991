/* Gaps in STM and ITM trace. These make no ranges, so no gap is the continuation of another. */
#ifndef SL_PROTOCOL_SOFTWARE_H
#define SL_PROTOCOL_SOFTWARE_H

#include "protocol/protocol.h"

/* The packet says that the source lost data. */
static inline void sl_software_overflow(struct sl_flow *flow, const struct sl_parsed *packet)
{
    flow->facts.in_gap = false;
    sl_flow_gap(flow, (struct sl_gap){.reason = SL_GAP_OVERFLOW}, packet->offset);
}

/* The packet is reserved, malformed or cut. */
static inline void sl_software_damage(struct sl_flow *flow, const struct sl_parsed *packet)
{
    enum sl_gap_reason reason = packet->class == SL_PACKET_CUT        ? SL_GAP_CUT_PACKET
                                : packet->class == SL_PACKET_RESERVED ? SL_GAP_RESERVED_PACKET
                                                                      : SL_GAP_MALFORMED_PACKET;

    flow->facts.in_gap = false;
    sl_flow_bad_packet(flow, reason, packet->bytes, packet->size, packet->offset);
    if (packet->class != SL_PACKET_CUT)
        sl_flow_unsynced(flow, SL_UNSYNC_BAD_PACKET, packet->offset);
}

#endif
