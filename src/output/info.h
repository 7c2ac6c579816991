/* What a capture holds, without decoding it. */
#ifndef SL_OUTPUT_INFO_H
#define SL_OUTPUT_INFO_H

#include "input/capture.h"
#include "output/json.h"

/* False if memory runs out. */
bool sl_write_info_text(FILE *out, const struct sl_capture *capture);

void sl_write_info_json(FILE *out, const struct sl_capture *capture);

/* The build ID, or null. */
void sl_json_build_id(struct sl_json *json, const struct sl_image *image);

/* The members that identify a source or an image in any JSON result. */
void sl_json_name_source(struct sl_json *json, const struct sl_capture_source *source);
void sl_json_name_image(struct sl_json *json, const struct sl_image *image);

/* The places where the recorder says that trace was lost. */
static inline uint64_t sl_buffer_losses(const struct sl_buffer *buffer)
{
    uint64_t losses = 0;

    for (size_t i = 0; i < buffer->fragments.count; i++)
        losses += buffer->fragments.items[i].start == SL_FRAGMENT_AFTER_LOSS;
    return losses;
}

static inline const char *sl_image_state_name(enum sl_image_state state)
{
    static const char *const names[] = {[SL_IMAGE_RAW] = "dump",
                                        [SL_IMAGE_ELF] = "elf",
                                        [SL_IMAGE_MISSING] = "missing",
                                        [SL_IMAGE_WRONG_BUILD] = "wrong-build"};
    return names[state];
}

#endif
