#include "input/search.h"

#include "system/file.h"
#include "util/error.h"
#include "util/string.h"

#include <stdlib.h>

bool sl_same_build_id(const struct sl_build_id *a, const struct sl_build_id *b)
{
    enum { LONGEST_RECORDED = 20 };
    uint8_t first[sizeof a->bytes] = {0}, second[sizeof b->bytes] = {0};
    memcpy(first, a->bytes, a->size);
    memcpy(second, b->bytes, b->size);
    return a->size && b->size && memcmp(first, second, LONGEST_RECORDED) == 0;
}

bool sl_image_stands_for(const struct sl_image *given, const struct sl_image *recorded)
{
    return sl_same_build_id(&given->build_id, &recorded->build_id) ||
           strcmp(sl_base_name(given->name), sl_base_name(recorded->name)) == 0;
}

static void adopt(struct sl_image *image, struct sl_image *candidate)
{
    if (candidate->debug_only)
        return;
    if (image->build_id.size && !sl_same_build_id(&image->build_id, &candidate->build_id)) {
        if (image->state == SL_IMAGE_MISSING) {
            image->state = SL_IMAGE_WRONG_BUILD;
            image->foreign = candidate->foreign;
            image->path = candidate->path;
            candidate->path = NULL;
        }
        return;
    }
    if (candidate->foreign)
        return;

    sl_image_unmap(image);
    candidate->name = image->name;
    candidate->index = image->index;
    *image = *candidate;
    *candidate = (struct sl_image){0};
}

enum sl_status sl_image_try(struct sl_image *image, struct sl_error *error, const char *format, ...)
{
    if (sl_image_is_found(image))
        return SL_OK;

    va_list arguments;
    va_start(arguments, format);
    char *path = sl_vformat(format, arguments);
    va_end(arguments);
    if (!path)
        return sl_fail_memory(error);

    struct sl_image candidate = {0};
    enum sl_status status =
        sl_is_regular_file(path) ? sl_image_map(&candidate, path, NULL) : SL_END;
    if (!status)
        status = sl_image_read_elf(&candidate, NULL);
    if (!status)
        adopt(image, &candidate);
    sl_image_unmap(&candidate);
    free(path);
    return status == SL_ERR_MEMORY ? sl_fail_memory(error) : SL_OK;
}

/* In old caches the link is the file itself. */
static enum sl_status try_cache(struct sl_image *image, const char *root, const char *folder,
                                struct sl_error *error)
{
    static const char *const leaves[] = {"/elf", "/vdso", ""};
    char id[SL_BUILD_ID_TEXT_SIZE];
    sl_build_id_text(&image->build_id, id);

    for (size_t i = 0; root && *id && i < SL_COUNT_OF(leaves); i++)
        SL_TRY(sl_image_try(image, error, "%s%s/.build-id/%.2s/%s%s", root, folder, id, id + 2,
                            leaves[i]));
    return SL_OK;
}

enum sl_status sl_image_search(struct sl_image *image, struct sl_search_paths paths,
                               struct sl_error *error)
{
    SL_TRY(try_cache(image, paths.buildid_dir, "", error));
    SL_TRY(try_cache(image, paths.symfs, "/.debug", error));
    SL_TRY(try_cache(image, paths.buildid_dir ? NULL : getenv("HOME"), "/.debug", error));
    if (*image->name != '/')
        return SL_OK;

    SL_TRY(sl_image_try(image, error, "%s%s", paths.symfs ? paths.symfs : "", image->name));
    if (!paths.symfs && image->foreign)
        sl_image_unmap(image); /* this machine's own program of the same name is not worth a word */
    if (paths.symfs && image->build_id.size)
        SL_TRY(sl_image_try(image, error, "%s/%s", paths.symfs, sl_base_name(image->name)));
    return SL_OK;
}
