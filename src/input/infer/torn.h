/* Samples a buffer that may have lost bytes. Frames out of step carry trace IDs that no source
 * has, and packets that only some odd setting would explain. */
#ifndef SL_INPUT_INFER_TORN_H
#define SL_INPUT_INFER_TORN_H

#include "input/infer/trial.h"
#include "input/settings.h"

/* As sl_samples_take, for a buffer that sl_realign has seen; its slips may change. IDs that only
 * spoilt frames carry get no bytes. `trial` gives the graph and the code, and learns `is_torn`. */
struct sl_samples *sl_sample_sound_frames(struct sl_buffer *buffer, size_t size,
                                          struct sl_trial *trial, const struct sl_settings *stated);

/* Just takes those IDs out of samples of such a buffer. */
void sl_drop_stray_ids(struct sl_samples *samples, const struct sl_buffer *buffer);

#endif
