/* ETMv3 data trace: made-up addresses and values for the instructions that move data. */
#ifndef SL_ENCODER_AARCH32_DATA_H
#define SL_ENCODER_AARCH32_DATA_H

#include "encoder/aarch32/unit.h"

/* A zeroed one is ready. */
struct enc_data {
    uint32_t base;                 /* the last address sent */
    size_t sync;                   /* the unit's last sync point then, plus one */
    struct sl_transfer awaited[3]; /* by tag */
};

/* The packets of the instruction just traced, if it moves data. Unless it `completed`, the decoder
 * is expected to drop them. */
void enc_data_send(struct enc_data *data, struct enc_aarch32 *unit, const struct sl_range *range,
                   bool completed);

/* The eight words of an M-profile exception frame. */
void enc_data_send_frame(struct enc_data *data, struct enc_aarch32 *unit,
                         enum sl_transfer_kind kind);

/* Sends each value that a placeholder awaits, once in `period` times. */
void enc_data_send_late(struct enc_data *data, struct enc_aarch32 *unit, uint32_t period);

#endif
