#include "input/image.h"

#include "system/file.h"
#include "util/error.h"

#include <inttypes.h>
#include <stdlib.h>

struct sl_image *sl_image_new(const char *name)
{
    struct sl_image *image = malloc(sizeof *image);
    char *copy = strdup(name);
    if (!image || !copy) {
        free(image);
        free(copy);
        return NULL;
    }
    *image = (struct sl_image){.name = copy, .state = SL_IMAGE_MISSING};
    return image;
}

enum sl_status sl_image_map(struct sl_image *image, const char *path, struct sl_error *error)
{
    struct sl_file file;
    sl_image_unmap(image);
    SL_TRY(sl_file_map(path, &file, error));
    image->bytes = file.data;
    image->size = file.size;
    image->state = SL_IMAGE_RAW;
    image->path = strdup(path);
    return image->path ? SL_OK : sl_fail_memory(error);
}

void sl_image_unmap(struct sl_image *image)
{
    sl_file_unmap(&(struct sl_file){image->bytes, image->size});
    free(image->path);
    free(image->segments.items);
    *image = (struct sl_image){.name = image->name,
                               .build_id = image->build_id,
                               .state = SL_IMAGE_MISSING,
                               .index = image->index};
}

void sl_image_free(struct sl_image *image)
{
    if (!image)
        return;
    sl_image_unmap(image);
    free(image->name);
    free(image);
}

static enum sl_status add_region(struct sl_code *code, const struct sl_region *region,
                                 struct sl_error *error)
{
    enum sl_status status = sl_code_add(code, region);
    if (status == SL_ERR_LIMIT)
        return sl_fail(error, status, "%s: more than %d regions of code in one address space",
                       region->image->name, SL_MAX_REGIONS);
    return status ? sl_fail_memory(error) : SL_OK;
}

enum sl_status sl_image_place_part(const struct sl_image *image, uint64_t offset, uint64_t size,
                                   uint64_t address, unsigned spaces, struct sl_code *code,
                                   struct sl_error *error)
{
    if (!(spaces & SL_SPACE_ANY))
        return sl_fail(error, SL_ERR_ARGUMENT, "%s: no memory space was given", image->name);
    if (size && address + size - 1 < address)
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "%s: at 0x%" PRIx64 " it would pass the top of memory", image->name,
                       address);

    uint64_t present = offset < image->size ? SL_MIN(size, image->size - offset) : 0;
    struct sl_region region = {.first = address,
                               .last = address + present - 1,
                               .bytes = present ? image->bytes + offset : NULL,
                               .image = image,
                               .file_offset = offset,
                               .spaces = (uint8_t)spaces};
    if (present)
        SL_TRY(add_region(code, &region, error));
    if (present == size)
        return SL_OK;

    region.first += present;
    region.last = address + size - 1;
    region.bytes = NULL;
    region.file_offset += present;
    return add_region(code, &region, error);
}

enum sl_status sl_image_place(const struct sl_image *image, uint64_t address, unsigned spaces,
                              struct sl_code *code, struct sl_error *error)
{
    if (image->state != SL_IMAGE_ELF)
        return sl_image_place_part(image, 0, image->size, address, spaces, code, error);
    SL_EACH (segment, image->segments)
        SL_TRY(sl_image_place_part(image, segment->offset, segment->size,
                                   segment->address + address, spaces, code, error));
    return SL_OK;
}

char *sl_build_id_text(const struct sl_build_id *id, char text[SL_BUILD_ID_TEXT_SIZE])
{
    *text = '\0';
    for (size_t i = 0; i < id->size; i++)
        snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
    return text;
}

static void release_image(void *image)
{
    sl_image_free(image);
}

enum sl_status sl_code_add_file(struct sl_code *code, const char *path, uint64_t address,
                                unsigned spaces, struct sl_error *error)
{
    struct sl_image *image = sl_image_new(path);
    size_t first = code->regions.count;

    enum sl_status status = image ? sl_image_map(image, path, error) : sl_fail_memory(error);
    if (!status)
        status = sl_image_read_elf(image, error);
    if (!status)
        status = sl_image_place(image, address, spaces, code, error);
    if (!status && code->regions.count == first)
        status = sl_fail(error, SL_ERR_FORMAT, "%s: holds no code", path);
    if (status) {
        code->regions.count = first;
        sl_image_free(image);
        return status;
    }
    code->regions.items[first].user = image;
    code->regions.items[first].release = release_image;
    return SL_OK;
}
