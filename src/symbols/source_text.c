#include "symbols/source_text.h"

#include "symbols/internal.h"
#include "util/string.h"

#include <stdlib.h>

struct source {
    struct sl_file file, rest;
    SL_ARRAY(struct sl_file) lines; /* as far as they have been asked for */
};

struct sl_source_texts {
    SL_ARRAY(struct source) sources;
    struct sl_map by_path; /* from a path's address to 1 + an index in `sources` */
};

static bool map_if_regular(struct sl_binary *binary, const char *path, struct sl_file *file)
{
    if (!sl_is_regular_file(path) || sl_file_map(path, file, NULL) != SL_OK)
        return false;

    pthread_mutex_lock(&binary->lock);
    const char *copy = sl_binary_format(binary, "%s", path);
    sl_binary_allocated(binary, copy && SL_APPEND(binary->sources_read, copy));
    pthread_mutex_unlock(&binary->lock);
    return true;
}

bool sl_map_source(struct sl_binary *binary, const char *path, struct sl_file *file)
{
    const struct sl_image *image = binary->image;

    if (map_if_regular(binary, path, file) || !image->path)
        return true;

    int folder = (int)(sl_base_name(image->path) - image->path);
    char *beside = sl_format("%.*s%s", folder, image->path, sl_base_name(path));
    if (!beside)
        return false;
    map_if_regular(binary, beside, file);
    free(beside);
    return true;
}

struct sl_file sl_take_source_line(struct sl_file *rest)
{
    struct sl_file line = *rest;
    const uint8_t *end = memchr(line.data, '\n', line.size);

    line.size = end ? (size_t)(end - line.data) : line.size;
    *rest = sl_file_rest(*rest, line.size + 1);
    line.size -= line.size && line.data[line.size - 1] == '\r';
    line.size = SL_MIN(line.size, SL_LONGEST_SOURCE_LINE);
    return line;
}

struct sl_source_texts *sl_source_texts_new(void)
{
    return calloc(1, sizeof(struct sl_source_texts));
}

void sl_source_texts_free(struct sl_source_texts *texts)
{
    SL_EACH (source, texts->sources) {
        sl_file_unmap(&source->file);
        free(source->lines.items);
    }
    free(texts->sources.items);
    sl_map_release(&texts->by_path);
    free(texts);
}

static struct source *find_source(struct sl_source_texts *texts, struct sl_binary *binary,
                                  const char *path)
{
    uint64_t *known = sl_map_at(&texts->by_path, (uintptr_t)path);

    if (known && !*known) {
        struct sl_file file = {0};
        if (!SL_RESERVE(texts->sources, 1) || !sl_map_source(binary, path, &file))
            return NULL;
        texts->sources.items[texts->sources.count++] = (struct source){.file = file, .rest = file};
        *known = texts->sources.count;
    }
    return known ? &texts->sources.items[*known - 1] : NULL;
}

bool sl_source_text(struct sl_source_texts *texts, struct sl_binary *binary, struct sl_line line,
                    char text[SL_LONGEST_SOURCE_LINE + 1])
{
    *text = '\0';
    if (!line.file || !line.number)
        return true;

    struct source *source = find_source(texts, binary, line.file);
    while (source && source->rest.size && source->lines.count < line.number)
        if (!SL_APPEND(source->lines, sl_take_source_line(&source->rest)))
            return false;
    if (!source || source->lines.count < line.number)
        return source;

    struct sl_file found = source->lines.items[line.number - 1];
    while (found.size && (*found.data == ' ' || *found.data == '\t'))
        found = sl_file_rest(found, 1);
    for (size_t i = 0; i < found.size; i++)
        text[i] = (char)(found.data[i] == '\t' ? ' ' : found.data[i]);
    text[found.size] = '\0';
    return true;
}
