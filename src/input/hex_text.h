/* A dump as people post it: the text that `hexdump -C` or `xxd` prints. */
#ifndef SL_INPUT_HEX_TEXT_H
#define SL_INPUT_HEX_TEXT_H

#include "input/capture.h"

/* If `*bytes` is such text, replaces it with what it shows, which the capture then owns. Lines
 * around the dump, and the quoting of a mail, are passed over. Anything else is left alone.
 * Returns SL_ERR_FORMAT, with the line, for a dump that has lost a part, and for hex in any
 * other form, which might otherwise pass for trace. */
enum sl_status sl_read_hex_text(struct sl_capture *capture, struct sl_file *bytes,
                                struct sl_error *error);

#endif
