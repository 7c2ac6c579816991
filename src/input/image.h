/* A file that holds code: a raw dump or an ELF file. */
#ifndef SL_INPUT_IMAGE_H
#define SL_INPUT_IMAGE_H

#include "util/base.h"

enum sl_image_state {
    SL_IMAGE_RAW,
    SL_IMAGE_ELF,
    SL_IMAGE_MISSING,
    SL_IMAGE_WRONG_BUILD /* found at `path`, but with another build ID, so never used */
};

struct sl_build_id {
    uint8_t bytes[32];
    uint8_t size; /* 0 if there is none */
};

struct sl_image {
    char *name;           /* as the capture or the user named it */
    char *path;           /* where it was found, or NULL */
    const uint8_t *bytes; /* the whole file, mapped */
    size_t size;
    struct sl_build_id build_id; /* the recorded one if there is one, else the file's */
    enum sl_image_state state;
    uint32_t index; /* in its capture's images */
};

#endif
