/* Gives each source file one full path, however the units spell it. */
#include "symbols/dwarf.h"
#include "util/string.h"

#include <stdlib.h>

/* Drops "." and "folder/.." so that a header has one path, whichever unit includes it. */
static void simplify_path(char *path)
{
    char *root = path + (*path == '/'), *out = root;

    for (const char *part = root; *part;) {
        size_t length = strcspn(part, "/");
        size_t whole = length + (part[length] == '/');
        bool goes_up = length == 2 && !strncmp(part, "..", 2);
        if (goes_up && out > root) {
            for (out--; out > root && out[-1] != '/';)
                out--;
        } else if (length > 1 || (length && *part != '.')) {
            out = (char *)memmove(out, part, whole) + whole;
            root = goes_up ? out : root;
        }
        part += whole;
    }
    *out = 0;
}

/* Returns 1 + the path's index in the binary's strings, or 0 if memory runs out. */
static uint64_t intern_path(struct sl_binary *binary, char *path)
{
    simplify_path(path);
    for (uint64_t key = sl_hash_string(path);; key++) {
        uint64_t *known = sl_map_at(&binary->debug_info->paths, key & INT64_MAX);
        if (known && !*known && sl_binary_format(binary, "%s", path))
            *known = binary->strings.count;
        if (!known || !*known || !strcmp(binary->strings.items[*known - 1], path))
            return known ? *known : 0;
    }
}

/* Some names start with the unit's directory already. */
static bool needs_directory(const char *name, const char *directory)
{
    size_t length = directory ? strlen(directory) : 0;
    return length && *name != '/' && (strncmp(name, directory, length) != 0 || name[length] != '/');
}

/* Returns as intern_path does. */
static uint64_t intern_in_unit(struct sl_binary *binary, const struct sl_unit *unit,
                               const char *name)
{
    char *path = needs_directory(name, unit->directory) ? sl_format("%s/%s", unit->directory, name)
                                                        : strdup(name);
    uint64_t number = path ? intern_path(binary, path) : 0;

    free(path);
    return number;
}

static const char *interned(struct sl_binary *binary, uint64_t number)
{
    return sl_binary_allocated(binary, number) ? binary->strings.items[number - 1] : NULL;
}

const char *sl_unit_path(struct sl_binary *binary, struct sl_unit *unit, const char *name)
{
    if (!name)
        return NULL;

    uint64_t *known = sl_map_at(&unit->paths, (uintptr_t)name);
    if (known && !*known)
        *known = intern_in_unit(binary, unit, name);
    return interned(binary, known ? *known : 0);
}

const char *sl_unit_file(struct sl_binary *binary, struct sl_unit *unit, uint64_t number)
{
    if (number >= unit->files.count)
        return NULL;

    struct sl_source_file *file = &unit->files.items[number];
    if (!file->path && file->name) {
        char *name = file->directory && *file->directory && *file->name != '/'
                         ? sl_format("%s/%s", file->directory, file->name)
                         : strdup(file->name);
        file->path = interned(binary, name ? intern_in_unit(binary, unit, name) : 0);
        free(name);
    }
    return file->path;
}
