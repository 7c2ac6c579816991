/* Frames in memory carry no mark of their alignment, so one lost byte spoils all that follows. This
 * finds such places, and splits the buffer there. */
#ifndef SL_INPUT_INFER_REALIGN_H
#define SL_INPUT_INFER_REALIGN_H

#include "frame/frame.h"
#include "input/capture.h"

enum { SL_ALIGNMENT_WINDOW = 1024 };

/* Does nothing unless the buffer is one fragment of aligned frames. Fills buffer->slips. With
 * `start_is_known`, the first frame stays where it is. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_realign(const struct sl_capture *capture, struct sl_buffer *buffer,
                          bool start_is_known);

/* For a capture of one buffer: how much later the frames in a window of its bytes start than at the
 * first. 0 unless that is clear. */
unsigned sl_find_shift(const struct sl_capture *capture, const uint8_t *window);

/* Puts back the one fragment that there was before. */
void sl_forget_slips(struct sl_buffer *buffer);

#endif
