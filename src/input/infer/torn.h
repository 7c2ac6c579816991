/* Samples a buffer that may have lost bytes. Frames out of step carry trace IDs that no source
 * has, and packets that only some odd setting would explain. */
#ifndef SL_INPUT_INFER_TORN_H
#define SL_INPUT_INFER_TORN_H

#include "input/infer/sample.h"

/* As sl_samples_take, for a buffer that sl_realign has seen. If it has spoilt frames, the samples
 * leave them out and know no capture offsets. Sets `*is_torn` if bytes were lost. */
struct sl_samples *sl_sample_sound_frames(const struct sl_buffer *buffer, size_t size,
                                          bool *is_torn);

/* Takes the IDs that only spoilt frames carry out of samples of such a buffer. False if memory runs
 * out. */
bool sl_drop_stray_ids(struct sl_samples *samples, const struct sl_buffer *buffer);

#endif
