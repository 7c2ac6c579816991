/* Frames in memory carry no mark of their alignment, so one lost byte spoils all that follows. This
 * finds such places, and splits the buffer there. */
#ifndef SL_INPUT_INFER_REALIGN_H
#define SL_INPUT_INFER_REALIGN_H

#include "frame/frame.h"
#include "input/capture.h"
#include "input/infer/parsing.h"

enum { SL_ALIGNMENT_WINDOW = 1024 };

/* Does nothing unless the buffer is one fragment of aligned frames. Fills buffer->slips. With
 * `start_is_known`, the first frame stays where it is. Returns SL_OK or SL_ERR_MEMORY. */
enum sl_status sl_realign(const struct sl_capture *capture, struct sl_buffer *buffer,
                          bool start_is_known);

/* The places count from the start of the bytes. */
struct sl_outlook {
    bool has_slip;
    size_t cut, resume; /* where sound frames end, and where they go on */
    size_t doubt_end;   /* with no slip: just after the last thing wrong near the end, or 0 */
};

/* For a capture of one buffer: the first slip in some of its frames. */
struct sl_outlook sl_look_for_slip(const struct sl_capture *capture, struct sl_file bytes,
                                   bool start_is_known);

/* Puts back the one fragment that there was before. */
void sl_forget_slips(struct sl_buffer *buffer);

#endif
