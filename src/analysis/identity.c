/* Decides which images are the same build, and keeps the best file for each. */
#include "analysis/counts.h"
#include "system/file.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t mix(uint64_t sum, uint64_t word)
{
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 29;
}

/* Part of the saved format. Never 0. */
static uint64_t checksum_of(const struct sl_image *image)
{
    uint64_t sum = image->size;
    size_t at = 0;

    for (; at + 8 <= image->size; at += 8)
        sum = mix(sum, sl_load64(image->bytes + at));
    for (; at < image->size; at++)
        sum = mix(sum, image->bytes[at]);
    return sum | 1;
}

static struct sl_image_key key_of(const struct sl_image *image)
{
    struct sl_image_key key = {.size = image->size};

    if (image->state == SL_IMAGE_ELF && !sl_is_core_file(image) && !image->debug_only)
        key.build_id = image->build_id;
    return key;
}

static void complete(struct sl_image_key *key, const struct sl_image *image)
{
    if (!key->build_id.size && !key->checksum && image && image->bytes)
        key->checksum = checksum_of(image);
}

const struct sl_image_key *sl_counts_key(struct sl_image_counts *entry)
{
    complete(&entry->key, entry->image);
    return &entry->key;
}

char *sl_counts_identity(struct sl_image_counts *entry, char text[SL_BUILD_ID_TEXT_SIZE])
{
    if (!*sl_build_id_text(&entry->key.build_id, text))
        snprintf(text, SL_BUILD_ID_TEXT_SIZE, "%016" PRIx64, sl_counts_key(entry)->checksum);
    return text;
}

/* `image`, if given, supplies the key's checksum when the sizes do not settle the matter. */
static bool has_key(struct sl_image_counts *entry, struct sl_image_key *key,
                    const struct sl_image *image)
{
    const struct sl_build_id *id = &entry->key.build_id;

    if (id->size || key->build_id.size)
        return id->size == key->build_id.size && !memcmp(id->bytes, key->build_id.bytes, id->size);
    if (entry->key.size != key->size)
        return false;
    complete(key, image);
    return sl_counts_key(entry)->checksum == key->checksum;
}

static struct sl_image *add_file(struct sl_counts *counts, const char *name)
{
    struct sl_image *image = SL_RESERVE(counts->files, 1) ? sl_image_new(name) : NULL;

    if (image)
        counts->files.items[counts->files.count++] = image;
    return image;
}

static struct sl_image_counts *add_entry(struct sl_counts *counts, const struct sl_image_key *key,
                                         const char *name)
{
    struct sl_image *image = add_file(counts, name);
    struct sl_image_counts *entry = image ? malloc(sizeof *entry) : NULL;

    if (!entry || !SL_APPEND(counts->images, entry)) {
        free(entry);
        return NULL;
    }
    image->build_id = key->build_id;
    *entry = (struct sl_image_counts){
        .key = *key, .image = image, .index = (uint32_t)counts->images.count - 1};
    return entry;
}

/* Of a build's several names, the first in order stays, so that no input's position matters. */
static bool offer_text(char **kept, const char *text)
{
    if (!text || (*kept && strcmp(*kept, text) <= 0))
        return true;

    char *copy = strdup(text);
    if (copy) {
        free(*kept);
        *kept = copy;
    }
    return copy;
}

static struct sl_image_counts *find_or_add(struct sl_counts *counts, struct sl_image_key key,
                                           const struct sl_image *image, const char *name)
{
    SL_EACH (entry, counts->images) {
        if (has_key(*entry, &key, image)) {
            (*entry)->key.size = SL_MAX((*entry)->key.size, key.size);
            return offer_text(&(*entry)->image->name, name) ? *entry : NULL;
        }
    }
    return add_entry(counts, &key, name);
}

/* A larger file of the same build has been stripped of less. */
static bool is_better_file(const struct sl_image *kept, uint64_t size, const char *path)
{
    return !kept->bytes || size > kept->size ||
           (size == kept->size && strcmp(path, kept->path) < 0);
}

static bool adopt(struct sl_counts *counts, struct sl_image_counts *entry, const char *path,
                  bool is_known_good)
{
    struct sl_image *image = add_file(counts, entry->image->name);
    if (!image)
        return false;

    enum sl_status status = sl_image_map(image, path, NULL);
    if (status == SL_OK)
        status = sl_image_read_elf(image, NULL);

    struct sl_image_key key = key_of(image);
    if (status == SL_OK && is_better_file(entry->image, image->size, path) &&
        (is_known_good ? key.size == entry->key.size : has_key(entry, &key, image)))
        entry->image = image;
    else
        sl_image_free(counts->files.items[--counts->files.count]);
    return status != SL_ERR_MEMORY;
}

bool sl_counts_offer_file(struct sl_counts *counts, struct sl_image_counts *entry, const char *path)
{
    return !sl_is_regular_file(path) || adopt(counts, entry, path, false);
}

struct sl_image_counts *sl_counts_of_image(struct sl_counts *counts, const struct sl_image *image)
{
    if (!image)
        return find_or_add(counts, (struct sl_image_key){0}, NULL, "[unknown]");

    struct sl_image_counts *entry = find_or_add(counts, key_of(image), image, image->name);
    if (!entry || !image->bytes || !is_better_file(entry->image, image->size, image->path))
        return entry;
    if (!sl_is_regular_file(image->path)) {
        complete(&entry->key, image);
        return entry;
    }
    return adopt(counts, entry, image->path, !entry->key.build_id.size) ? entry : NULL;
}

struct sl_image_counts *sl_counts_of_key(struct sl_counts *counts, const struct sl_image_key *key,
                                         const char *name, const char *path)
{
    struct sl_image_counts *entry = find_or_add(counts, *key, NULL, name);
    if (!entry || !offer_text(&entry->saved_path, path))
        return NULL;
    if (!path || !is_better_file(entry->image, key->size, path))
        return entry;
    return sl_counts_offer_file(counts, entry, path) ? entry : NULL;
}
