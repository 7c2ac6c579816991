/* Finds the file that a recording names, on a machine that may not be the one that recorded it. */
#ifndef SL_INPUT_SEARCH_H
#define SL_INPUT_SEARCH_H

#include "input/image.h"

/* Any may be NULL. */
struct sl_search_paths {
    const char *symfs;
    const char *buildid_dir;
};

/* perf pads short IDs with zeros. False if either is absent. */
bool sl_same_build_id(const struct sl_build_id *a, const struct sl_build_id *b);

/* Whether a file that the user gave stands for a recorded one: by build ID, else by name. */
bool sl_image_stands_for(const struct sl_image *given, const struct sl_image *recorded);

static inline bool sl_image_is_found(const struct sl_image *image)
{
    return image->state == SL_IMAGE_RAW || image->state == SL_IMAGE_ELF;
}

/* Unless the image is already found, maps this file if it holds Arm code with the image's build ID.
 * The first with another ID makes the image SL_IMAGE_WRONG_BUILD, until a better one comes.
 * Returns SL_OK, found or not, or SL_ERR_MEMORY; so does the next. */
enum sl_status sl_image_try(struct sl_image *image, struct sl_error *error, const char *format, ...)
    SL_PRINTF(3, 4);

/* Tries perf's build-ID cache, then the image's name below the symfs or the root. */
enum sl_status sl_image_search(struct sl_image *image, struct sl_search_paths paths,
                               struct sl_error *error);

#endif
