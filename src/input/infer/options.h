/* Puts hypotheses into words, as options that can be pasted back. */
#ifndef SL_INPUT_INFER_OPTIONS_H
#define SL_INPUT_INFER_OPTIONS_H

#include "input/infer/fit.h"
#include "input/infer/layout.h"
#include "util/phrase.h"

/* As --protocol takes it. */
const char *sl_protocol_option(enum sl_protocol protocol);

/* Adds " --reg ..." and " --core ..." for whatever differs between the two. With `for_id`, they
 * apply to that trace ID alone. */
void sl_add_register_options(struct sl_phrase *phrase, const struct sl_source *from,
                             const struct sl_source *to, bool for_id);

/* Sets capture->inferred, unless all was stated. */
enum sl_status sl_note_inferred(struct sl_capture *capture, struct sl_layout layout,
                                const struct sl_settings *stated, struct sl_error *error);

/* Lists each choice that the trace left open, if it changes the decode. */
void sl_say_doubts(struct sl_phrase *phrase, const struct sl_fit *fit);

enum sl_status sl_warn_of_doubts(struct sl_capture *capture, const struct sl_fit *fit,
                                 struct sl_error *error);

#endif
