/* A stream's whole state, apart from any graph, so that another thread can take over from it. */
#ifndef SL_PROTOCOL_CHECKPOINT_H
#define SL_PROTOCOL_CHECKPOINT_H

#include "protocol/stream.h"

/* Equivalent states give equal bytes. A zeroed one is empty; release it with free(items). */
typedef SL_ARRAY(uint8_t) sl_checkpoint;

/* These two return false if memory runs out. */
bool sl_checkpoint_save(sl_checkpoint *checkpoint, struct sl_stream *stream);
bool sl_checkpoint_copy(sl_checkpoint *to, const sl_checkpoint *from);

/* The stream must have the settings of the one that was saved. Its totals start again from 0. */
void sl_checkpoint_restore(const sl_checkpoint *checkpoint, struct sl_stream *stream);

bool sl_checkpoint_equal(const sl_checkpoint *a, const sl_checkpoint *b);

#endif
