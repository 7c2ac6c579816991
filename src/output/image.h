/* How images are named in results. */
#ifndef SL_OUTPUT_IMAGE_H
#define SL_OUTPUT_IMAGE_H

#include "input/image.h"
#include "util/text.h"

struct sl_build_id_text {
    char text[2 * sizeof(struct sl_build_id) + SL_TEXT_SLACK];
};

static inline struct sl_build_id_text sl_build_id_text(const struct sl_build_id *id)
{
    struct sl_build_id_text result;
    char *out = result.text;

    for (size_t i = 0; i < id->size; i++)
        out = sl_put_hex(out, id->bytes[i], 2);
    *out = '\0';
    return result;
}

#endif
