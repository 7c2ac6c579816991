/* The inside of the public decoder, for the parts of the library that are built on it. */
#ifndef SL_PIPELINE_DECODER_H
#define SL_PIPELINE_DECODER_H

#include "pipeline/walk.h"

#include <sightline/decoder.h>

const struct sl_job *sl_decoder_job(const struct sl_decoder *decoder);
struct sl_walk *sl_decoder_walk(struct sl_decoder *decoder);

/* Makes a decoder of fed bytes as new, except that it keeps its graph. Returns SL_OK or
 * SL_ERR_MEMORY. */
enum sl_status sl_decoder_restart(struct sl_decoder *decoder);

#endif
