/* The hot loop's interface, and the parts of it that the queue's fast paths share. */
#ifndef SL_PROTOCOL_ETM4_LOOP_H
#define SL_PROTOCOL_ETM4_LOOP_H

#include "flow/run.h"
#include "protocol/etm4/decoder.h"

enum sl_etm4_stop {
    SL_ETM4_STOP_OTHER, /* at input->at, with nothing left over */
    SL_ETM4_STOP_JOIN,  /* at input->at are packets of atoms that have no step yet */
    SL_ETM4_STOP_ATOMS,
    SL_ETM4_STOP_ADDRESS, /* the newest in the history */
    SL_ETM4_STOP_CYCLES
};

/* What the loop read but could not apply. */
struct sl_etm4_leftover {
    enum sl_etm4_stop stop;
    uint32_t number; /* the name of joined packets, atoms, or cycles */
    const uint8_t *packet;
};

/* Follows packets from input->at on. Nothing may be queued or speculative. */
void sl_etm4_loop(struct sl_etm4_decoder *decoder, struct sl_flow *flow, struct sl_input *input,
                  struct sl_etm4_leftover *leftover);

/* Whether atoms and addresses mean no more to the decoder than they do to a run. */
SL_INLINE bool sl_etm4_can_run(const struct sl_etm4_decoder *decoder, const struct sl_flow *flow)
{
    return decoder->knows_context && !decoder->returns_expire &&
           !decoder->config.traces_loads_or_stores && !flow->facts.expects_vector;
}

SL_INLINE bool sl_etm4_run_address(struct sl_run *run, uint64_t entry, bool is_64bit,
                                   unsigned variant)
{
    return sl_run_address(run, sl_etm4_fetch_address(entry, is_64bit), sl_etm4_isa(entry, is_64bit),
                          variant);
}

SL_INLINE uint32_t sl_etm4_atoms_of(size_t header)
{
    return sl_etm4_atoms[header - SL_ETM4_FIRST_ATOM_HEADER];
}

/* The size of the packet at `bytes` if `header` is that of a plain address, or else 0. A chain of
 * tests is predicted better than a jump table. */
SL_INLINE unsigned sl_etm4_read_address_as(unsigned header, const struct sl_etm4_history *history,
                                           const uint8_t *bytes, uint64_t *entry, bool has_is1)
{
    uint64_t newest = history->entries[0];

    if (header == 0x95 || (has_is1 && header == 0x96)) {
        *entry = sl_etm4_short_address(newest, bytes + 1, has_is1 && header == 0x96);
        return 1 + sl_etm4_short_size(bytes + 1);
    }
    if (header == 0x9a || (has_is1 && header == 0x9b)) {
        *entry = sl_etm4_long_address(newest, bytes + 1, 4, has_is1 && header == 0x9b);
        return 5;
    }
    if (header - 0x90 < 3) {
        *entry = sl_etm4_match(history, header);
        return 1;
    }
    if (header == 0x9d) {
        *entry = sl_etm4_long_address(newest, bytes + 1, 8, 0);
        return 9;
    }
    return 0;
}

SL_INLINE unsigned sl_etm4_read_address(const struct sl_etm4_history *history, const uint8_t *bytes,
                                        uint64_t *entry, bool has_is1)
{
    return sl_etm4_read_address_as(bytes[0], history, bytes, entry, has_is1);
}

#endif
