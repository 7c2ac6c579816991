/* What a buffer's frames look like, learnt from the buffer itself, so it needs no protocol. Read at
 * a wrong offset, a frame has rare trace IDs, or its data get their low bits from the wrong byte.
 */
#ifndef SL_INPUT_INFER_FRAME_MODEL_H
#define SL_INPUT_INFER_FRAME_MODEL_H

#include "util/base.h"

enum { SL_BIT_COST = 8, SL_ID_BLOCK = 128 };

struct sl_frame_model;

/* A rough first model, from bytes in which frames lie anyhow. NULL if memory runs out. */
struct sl_frame_model *sl_frame_model_new(const uint8_t *bytes, size_t size);
void sl_frame_model_free(struct sl_frame_model *model);

/* Counts a frame towards the next model. */
void sl_frame_model_count(struct sl_frame_model *model, const uint8_t *frame);

/* Replaces the model with that of the frames counted since the last time. */
void sl_frame_model_learn(struct sl_frame_model *model);

/* The length of the frame's description, at SL_BIT_COST for each bit. */
unsigned sl_frame_cost(const struct sl_frame_model *model, const uint8_t *frame);

/* Whether it names a trace ID that the frames counted named only by accident, or never. */
bool sl_frame_names_stray(const struct sl_frame_model *model, const uint8_t *frame);

/* Whether much of the bytes has trace IDs where frames would. It is far quicker than a model. */
bool sl_resembles_frames(const uint8_t *bytes, size_t size);

/* Whether SL_ID_BLOCK bytes have too many kinds of trace ID to be frames, at any offset. */
bool sl_is_noise(const uint8_t *block);

#endif
