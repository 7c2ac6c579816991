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

static enum sl_status add_region(struct sl_code *code, struct sl_region region, uint64_t size,
                                 struct sl_error *error)
{
    const char *name = region.image->name;
    if (!size)
        return SL_OK;
    region.last = region.first + size - 1;
    if (region.last < region.first)
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "%s: at 0x%" PRIx64 " it would pass the top of memory", name, region.first);

    switch (sl_code_add(code, &region)) {
    case SL_OK: return SL_OK;
    case SL_ERR_ARGUMENT:
        return sl_fail(error, SL_ERR_ARGUMENT, "%s: no memory space was given", name);
    case SL_ERR_LIMIT:
        return sl_fail(error, SL_ERR_LIMIT, "%s: more than %d regions of code in one address space",
                       name, SL_MAX_REGIONS);
    default: return sl_fail_memory(error);
    }
}

enum sl_status sl_image_place_absent(const struct sl_image *image, uint64_t offset, uint64_t size,
                                     uint64_t address, unsigned spaces, struct sl_code *code,
                                     struct sl_error *error)
{
    struct sl_region region = {
        .first = address, .image = image, .file_offset = offset, .spaces = (uint8_t)spaces};
    return add_region(code, region, size, error);
}

enum sl_status sl_image_place_part(const struct sl_image *image, uint64_t offset, uint64_t size,
                                   uint64_t address, unsigned spaces, struct sl_code *code,
                                   struct sl_error *error)
{
    struct sl_file part = sl_file_part(
        (struct sl_file){image->bytes, image->debug_only ? 0 : image->size}, offset, size);
    struct sl_region region = {.first = address,
                               .bytes = part.data,
                               .image = image,
                               .file_offset = offset,
                               .spaces = (uint8_t)spaces};
    SL_TRY(add_region(code, region, part.size, error));
    return sl_image_place_absent(image, offset + part.size, size - part.size, address + part.size,
                                 spaces, code, error);
}

static enum sl_status add_part(struct sl_code *code, struct sl_region region, uint64_t first,
                               uint64_t last, struct sl_error *error)
{
    region.bytes = region.bytes ? region.bytes + (first - region.first) : NULL;
    region.file_offset += first - region.first;
    region.first = first;
    return add_region(code, region, last - first + 1, error);
}

enum sl_status sl_image_place_around(const struct sl_region *region, const struct sl_hole *holes,
                                     size_t hole_count, struct sl_code *code,
                                     struct sl_error *error)
{
    uint64_t at = region->first;

    for (size_t i = 0; i < hole_count && holes[i].start <= region->last; i++) {
        if (holes[i].start > at)
            SL_TRY(add_part(code, *region, at, holes[i].start - 1, error));
        at = SL_MAX(at, holes[i].end);
    }
    return at <= region->last ? add_part(code, *region, at, region->last, error) : SL_OK;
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

/* Where `inner` starts in `outer`, if they agree from there until one of them ends. */
static bool find_start(struct sl_file outer, struct sl_file inner, uint64_t *offset)
{
    enum { SAMPLE = 256 };
    const uint8_t *start = outer.size >= SAMPLE && inner.size >= SAMPLE
                               ? memmem(outer.data, outer.size, inner.data, SAMPLE)
                               : NULL;
    *offset = start ? (uint64_t)(start - outer.data) : 0;
    return start &&
           memcmp(start, inner.data, (size_t)SL_MIN(inner.size, outer.size - *offset)) == 0;
}

uint64_t sl_image_find_bias(const struct sl_image *image, const struct sl_code *code)
{
    SL_EACH (segment, image->segments) {
        struct sl_file text = sl_file_part((struct sl_file){image->bytes, image->size},
                                           segment->offset, segment->size);
        SL_EACH (region, code->regions) {
            if (!segment->executable || !region->bytes || !region->image ||
                region->image->state != SL_IMAGE_RAW)
                continue;
            struct sl_file dump = {region->bytes, (size_t)(region->last - region->first) + 1};
            uint64_t offset;
            if (find_start(text, dump, &offset))
                return region->first - offset - segment->address;
            if (find_start(dump, text, &offset))
                return region->first + offset - segment->address;
        }
    }
    return 0;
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
