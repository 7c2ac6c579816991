/* Writes ETMv4 and ETE packets, each in its shortest form. */
#ifndef SL_ENCODER_ETM4_PACKETS_H
#define SL_ENCODER_ETM4_PACKETS_H

#include "encoder/protocol.h"

enum { ENC_ETM4_CYCLE_THRESHOLD = 4, ENC_ETM4_MAX_SPECULATION = 32 };

struct enc_etm4_address {
    uint64_t value;
    bool is_t32;
};

struct enc_etm4_writer {
    struct enc_trace *trace;
    struct enc_etm4_address history[3];
    uint64_t timestamp;
    uint64_t atoms; /* not yet written; the oldest is bit 0 */
    unsigned atom_count;
    unsigned depth, max_depth; /* uncommitted P0 elements, those atoms included */
    bool is_64bit;             /* by the last context written */
};

/* Starts any packet but atoms, after writing those that wait. */
void enc_etm4_header(struct enc_etm4_writer *writer, unsigned header);

void enc_etm4_atom(struct enc_etm4_writer *writer, bool executed);
void enc_etm4_flush_atoms(struct enc_etm4_writer *writer);

/* Counts a P0 element, which past the greatest depth commits the oldest. */
static inline void enc_etm4_count_p0(struct enc_etm4_writer *writer)
{
    writer->depth += writer->depth < writer->max_depth;
}

/* An A-Sync and a Trace Info. */
void enc_etm4_sync(struct enc_etm4_writer *writer, bool in_transaction);

void enc_etm4_target(struct enc_etm4_writer *writer, struct enc_etm4_address address);
void enc_etm4_source(struct enc_etm4_writer *writer, struct enc_etm4_address address);
void enc_etm4_q(struct enc_etm4_writer *writer, uint32_t count, struct enc_etm4_address next);

/* These send the IDs that the context says it has. */
void enc_etm4_context(struct enc_etm4_writer *writer, const struct sl_context *context);
void enc_etm4_target_with_context(struct enc_etm4_writer *writer, struct enc_etm4_address address,
                                  const struct sl_context *context);

void enc_etm4_exception(struct enc_etm4_writer *writer, unsigned type, bool at_branch_target,
                        struct enc_etm4_address preferred_return);
void enc_etm4_transaction_fail(struct enc_etm4_writer *writer);

/* `cycles` is NULL if the packet has no count. */
void enc_etm4_timestamp(struct enc_etm4_writer *writer, uint64_t value, const uint32_t *cycles);

/* `count` is at least the threshold. Without speculation there is no commit field. */
void enc_etm4_cycles(struct enc_etm4_writer *writer, uint32_t count, unsigned commit);

void enc_etm4_commit(struct enc_etm4_writer *writer, unsigned count);

/* Cancels `count` P0 elements, then with `mispredict` inverts the newest atom that is left. */
void enc_etm4_cancel(struct enc_etm4_writer *writer, unsigned count, bool mispredict);

#endif
