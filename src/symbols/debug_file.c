/* Finds separate debug files where debuggers and perf keep them. One from another build would give
 * wrong names, so each must prove itself by its build ID or, failing that, its checksum. */
#include "symbols/internal.h"
#include "system/file.h"
#include "util/string.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct search {
    struct sl_binary *binary;
    const char *section;
    const struct sl_build_id *build_id;
    uint32_t checksum; /* from .gnu_debuglink */
    Elf *found;
};

static uint32_t crc32_of(const uint8_t *bytes, size_t size)
{
    uint32_t table[256], crc = UINT32_MAX;

    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xff];
    return ~crc;
}

static bool is_same_build(const struct search *search, Elf *elf)
{
    const struct sl_build_id *wanted = search->build_id;
    GElf_Shdr header;
    size_t size;

    if (!wanted->size) {
        const char *bytes = elf_rawfile(elf, &size);
        return bytes && crc32_of((const uint8_t *)bytes, size) == search->checksum;
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool has_notes = gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE;
        const Elf_Data *notes = has_notes ? elf_getdata(section, NULL) : NULL;
        if (notes && notes->d_buf &&
            memmem(notes->d_buf, notes->d_size, wanted->bytes, wanted->size))
            return true;
    }
    return false;
}

static Elf *open_elf(const char *path)
{
    int descriptor = sl_is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;

    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDREAD);
    close(descriptor);
    return elf;
}

static void keep_if(struct search *search, Elf *elf, bool is_wanted)
{
    if (is_wanted &&
        sl_binary_allocated(search->binary, SL_APPEND(search->binary->other_files, elf)))
        search->found = elf;
    else
        elf_end(elf);
}

SL_PRINTF(2, 3) static void try_path(struct search *search, const char *format, ...)
{
    GElf_Shdr header;
    va_list arguments;

    if (search->found)
        return;
    va_start(arguments, format);
    char *path = sl_vformat(format, arguments);
    va_end(arguments);
    bool is_another = sl_binary_allocated(search->binary, path) &&
                      !sl_is_same_file(path, search->binary->image->path);
    Elf *elf = is_another ? open_elf(path) : NULL;
    free(path);
    keep_if(search, elf,
            sl_find_section(elf, search->section, &header) && is_same_build(search, elf));
}

static void search_by_build_id(struct search *search)
{
    const struct sl_open_options *options = search->binary->options;
    const char *home = getenv("HOME");
    char id[SL_BUILD_ID_TEXT_SIZE];

    if (!*sl_build_id_text(search->build_id, id))
        return;
    SL_EACH (text, options->images) {
        char *path = sl_image_option_path(*text);
        if (sl_binary_allocated(search->binary, path))
            try_path(search, "%s", path);
        free(path);
    }
    if (options->symfs) {
        try_path(search, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", options->symfs, id, id + 2);
        try_path(search, "%s/.debug/.build-id/%.2s/%s/debug", options->symfs, id, id + 2);
    }
    if (options->buildid_dir)
        try_path(search, "%s/.build-id/%.2s/%s/debug", options->buildid_dir, id, id + 2);
    else if (home)
        try_path(search, "%s/.debug/.build-id/%.2s/%s/debug", home, id, id + 2);
    try_path(search, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
}

static int folder_length(const char *path)
{
    return (int)(sl_base_name(path) - path);
}

static void search_by_name(struct search *search, const char *name)
{
    const struct sl_image *image = search->binary->image;
    const char *symfs = search->binary->options->symfs;

    try_path(search, "%.*s%s", folder_length(image->path), image->path, name);
    try_path(search, "%.*s.debug/%s", folder_length(image->path), image->path, name);
    try_path(search, "%s" DEBUG_ROOT "/%.*s%s", symfs ? symfs : "", folder_length(image->name),
             image->name, name);
}

/* The section holds a file name, padding, and that file's checksum. */
static void follow_debug_link(struct search *search)
{
    GElf_Shdr header;
    Elf_Data *link =
        elf_getdata(sl_find_section(search->binary->elf, ".gnu_debuglink", &header), NULL);

    if (link && link->d_buf && link->d_size > 4 && memchr(link->d_buf, 0, link->d_size - 4)) {
        search->checksum = sl_load32((const char *)link->d_buf + link->d_size - 4);
        search_by_name(search, link->d_buf);
    }
}

Elf *sl_reopen_own_file(struct sl_binary *binary)
{
    struct search search = {.binary = binary};
    Elf *own = open_elf(binary->image->path);

    keep_if(&search, own, own);
    return search.found;
}

Elf *sl_open_debug_file(struct sl_binary *binary, const char *section)
{
    const struct sl_image *image = binary->image;
    struct search search = {.binary = binary, .section = section, .build_id = &image->build_id};

    search_by_build_id(&search);
    follow_debug_link(&search);
    if (image->build_id.size)
        try_path(&search, "%s.debug", image->path);
    return search.found;
}

Elf *sl_open_shared_debug_file(struct sl_binary *binary, const char *name,
                               const struct sl_build_id *build_id)
{
    struct search search = {.binary = binary, .section = ".debug_str", .build_id = build_id};

    search_by_build_id(&search);
    if (*name == '/')
        try_path(&search, "%s%s", binary->options->symfs ? binary->options->symfs : "", name);
    else
        search_by_name(&search, name);
    return search.found;
}
