/* Searches for the protocol and settings that explain a sample best. */
#ifndef SL_INPUT_INFER_FIT_H
#define SL_INPUT_INFER_FIT_H

#include "input/infer/trial.h"
#include "input/settings.h"

struct sl_fit {
    struct sl_source config;
    struct sl_score score;
    uint32_t undecided; /* bit n: another value of sl_knobs[n] fits too, but decodes otherwise */
    uint32_t rivals;    /* bit n: so does enum sl_protocol n */
};

/* Keeps the protocol, and changes a setting only on clear evidence. `stated` may be NULL; what it
 * holds is never changed. */
struct sl_fit sl_fit_settings(const struct sl_trial *trial, const struct sl_source *start,
                              const struct sl_settings *stated);

/* The same for every protocol, beginning with that of `start`. */
struct sl_fit sl_fit_protocol(const struct sl_trial *trial, const struct sl_source *start,
                              const struct sl_settings *stated);

/* Searches again without the settings that only excuse a few bad packets. Returns `fit`, from
 * sl_fit_protocol, if that is clearly better even so. */
struct sl_fit sl_refit_as_torn(struct sl_trial trial, const struct sl_source *start,
                               const struct sl_settings *stated, struct sl_fit fit);

/* Takes over the settings that a sibling's trace called for, where they do this sample no harm. */
void sl_fit_like(const struct sl_trial *trial, const struct sl_source *sibling,
                 const struct sl_settings *stated, struct sl_fit *fit);

/* A typical source of the protocol, with the same trace ID. With `inherits`, ETMv4 and ETE pass on
 * the registers that they share. */
struct sl_source sl_recast(const struct sl_source *start, enum sl_protocol protocol, bool inherits);

/* Whether the evidence for one hypothesis outweighs that for the one held so far. */
bool sl_score_beats(const struct sl_score *challenger, const struct sl_score *holder);

#endif
