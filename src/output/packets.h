/* Lists packets, each with its offset and raw bytes. */
#ifndef SL_OUTPUT_PACKETS_H
#define SL_OUTPUT_PACKETS_H

#include "output/sink.h"
#include "pipeline/job.h"

struct sl_packet_totals {
    uint64_t bytes;
    uint64_t sound;   /* packets */
    uint64_t damaged; /* packets that are reserved, malformed or cut short */
};

/* As text or JSON lines. Returns SL_OK, SL_ERR_IO, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_list_packets(const struct sl_job *job, bool json, struct sl_sink sink,
                               struct sl_packet_totals *totals);

#endif
