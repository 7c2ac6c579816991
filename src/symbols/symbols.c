#include "symbols/symbols.h"

#include "symbols/internal.h"
#include "system/file.h"

#include <stdlib.h>

struct sl_symbols {
    const struct sl_open_options *options;
    pthread_mutex_t lock;
    SL_ARRAY(struct sl_binary *) binaries;
    struct sl_map by_image; /* from an image's address to 1 + an index in `binaries` */
    bool out_of_memory;
};

struct sl_symbols *sl_symbols_new(const struct sl_open_options *options)
{
    struct sl_symbols *symbols = calloc(1, sizeof *symbols);

    if (symbols) {
        symbols->options = options;
        pthread_mutex_init(&symbols->lock, NULL);
    }
    return symbols;
}

void sl_symbols_free(struct sl_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->binaries.count; i++)
        sl_binary_close(symbols->binaries.items[i]);
    free(symbols->binaries.items);
    sl_map_release(&symbols->by_image);
    pthread_mutex_destroy(&symbols->lock);
    free(symbols);
}

bool sl_symbols_ran_out_of_memory(struct sl_symbols *symbols)
{
    pthread_mutex_lock(&symbols->lock);
    bool ran_out = symbols->out_of_memory;
    for (size_t i = 0; i < symbols->binaries.count; i++)
        ran_out |= symbols->binaries.items[i]->out_of_memory;
    pthread_mutex_unlock(&symbols->lock);
    return ran_out;
}

bool sl_symbols_read_source(const struct sl_symbols *symbols, const char *path)
{
    SL_EACH (binary, symbols->binaries) {
        SL_EACH (source, (*binary)->sources_read)
            if (sl_is_same_file(*source, path))
                return true;
    }
    return false;
}

static struct sl_binary *find_or_open(struct sl_symbols *symbols, const struct sl_image *image)
{
    uint64_t *known = sl_map_at(&symbols->by_image, (uintptr_t)image);

    if (!known || !SL_RESERVE(symbols->binaries, 1))
        return NULL;
    if (!*known) {
        struct sl_binary *binary = sl_binary_open(image, symbols->options);
        if (!binary)
            return NULL;
        symbols->binaries.items[symbols->binaries.count++] = binary;
        *known = symbols->binaries.count;
    }
    return symbols->binaries.items[*known - 1];
}

struct sl_binary *sl_symbols_binary(struct sl_symbols *symbols, const struct sl_image *image)
{
    pthread_mutex_lock(&symbols->lock);
    struct sl_binary *binary = find_or_open(symbols, image);
    symbols->out_of_memory |= !binary;
    pthread_mutex_unlock(&symbols->lock);
    return binary;
}

/* How well a region's file can name its code; higher is better. */
static int naming_power(const struct sl_region *region)
{
    const struct sl_image *image = region->image;

    if (!image || image->state != SL_IMAGE_ELF)
        return region->bytes || region->read;
    return sl_is_core_file(image) ? 2 : 3;
}

struct sl_file_place sl_file_place_of(const struct sl_code *code, unsigned spaces, uint64_t address)
{
    const struct sl_region *best = NULL;
    uint64_t last = UINT64_MAX; /* up to which the same regions cover every address */

    for (; code; code = code->fallback) {
        for (size_t i = 0; i < code->regions.count; i++) {
            const struct sl_region *region = &code->regions.items[i];
            if (!(region->spaces & spaces) || region->last < address)
                continue;
            last = SL_MIN(last, region->first > address ? region->first - 1 : region->last);
            if (region->first <= address && (!best || naming_power(region) > naming_power(best)))
                best = region;
        }
    }

    struct sl_file_place place = {.offset = address, .span = SL_MAX(last - address + 1, 1)};
    if (best && best->image) {
        place.image = best->image;
        place.offset = best->file_offset + (address - best->first);
    }
    return place;
}

struct sl_location sl_locate(struct sl_symbols *symbols, const struct sl_code *code,
                             unsigned spaces, uint64_t address)
{
    struct sl_file_place place = sl_file_place_of(code, spaces, address);
    struct sl_binary *binary = place.image ? sl_symbols_binary(symbols, place.image) : NULL;
    if (!binary)
        return (struct sl_location){.link_address = place.offset};

    uint64_t link_address = sl_binary_link_address(binary, place.offset);
    return (struct sl_location){place.image, binary,
                                sl_binary_function_at(binary, link_address, NULL), link_address};
}
