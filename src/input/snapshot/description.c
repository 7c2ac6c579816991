#include "input/snapshot/description.h"

#include "input/names.h"
#include "util/error.h"
#include "util/string.h"

#include <limits.h>
#include <stdlib.h>

enum { MAX_DEVICES = 4096, MAX_BUFFERS = 4096, MAX_LINKS = 16384 };

static const struct {
    const char *name;
    uint8_t spaces;
} SPACES[] = {
    {"ANY", SL_SPACE_ANY},   {"S", SL_SPACE_SECURE},  {"N", SL_SPACE_NON_SECURE},
    {"R", SL_SPACE_REALM},   {"EL1S", SL_SPACE_EL1S}, {"EL1N", SL_SPACE_EL1N},
    {"EL2", SL_SPACE_EL2N},  {"EL3", SL_SPACE_EL3},   {"EL2S", SL_SPACE_EL2S},
    {"EL1R", SL_SPACE_EL1R}, {"EL2R", SL_SPACE_EL2R}, {"ROOT", SL_SPACE_ROOT},
    {"SP", SL_SPACE_EL1S},   {"P", SL_SPACE_EL1N},    {"NP", SL_SPACE_EL1N},
    {"EL2N", SL_SPACE_EL2N}, {"H", SL_SPACE_EL2N},
};

const char *sl_snapshot_space_name(unsigned spaces)
{
    for (size_t i = 0; i < SL_COUNT_OF(SPACES); i++)
        if (SPACES[i].spaces == spaces)
            return SPACES[i].name;
    return NULL;
}

/* Returns 0 for an unknown name. */
static uint8_t parse_space(const char *name)
{
    for (size_t i = 0; i < SL_COUNT_OF(SPACES); i++)
        if (sl_same_word(name, SPACES[i].name))
            return SPACES[i].spaces;
    return *name ? 0 : SL_SPACE_ANY;
}

/* Leaves `*text` alone if the key has no value. */
static enum sl_status read_text(const struct sl_ini_section *section, const char *key,
                                const char **text, struct sl_error *error)
{
    const struct sl_ini_entry *entry;
    SL_TRY(sl_ini_find(section, key, &entry, error));
    if (entry)
        *text = entry->value;
    return SL_OK;
}

/* A misspelt length or offset would otherwise place the wrong bytes without a word. */
static enum sl_status check_dump_keys(const struct sl_ini_section *section, struct sl_error *error)
{
    static const char *const keys[] = {"file", "address", "length", "offset", "space"};

    SL_EACH (entry, section->entries) {
        bool known = false;
        for (size_t i = 0; i < SL_COUNT_OF(keys); i++)
            known |= sl_same_word(entry->key, keys[i]);
        if (!known)
            return sl_ini_fail(section, entry,
                               "is not one of file, address, length, offset and space", error);
    }
    return SL_OK;
}

static enum sl_status read_dump(struct sl_snapshot_device *device,
                                const struct sl_ini_section *section, struct sl_error *error)
{
    struct sl_snapshot_dump dump = {.section = section};
    const struct sl_ini_entry *entry;
    const char *space = "";

    SL_TRY(check_dump_keys(section, error));
    SL_TRY(sl_ini_require(section, "file", &entry, error));
    dump.file = entry->value;
    SL_TRY(sl_ini_require(section, "address", &entry, error));
    SL_TRY(sl_ini_number(section, entry, &dump.address, error));
    SL_TRY(sl_ini_find(section, "offset", &entry, error));
    SL_TRY(sl_ini_number(section, entry, &dump.offset, error));
    SL_TRY(sl_ini_find(section, "length", &entry, error));
    SL_TRY(sl_ini_number(section, entry, &dump.length, error));
    SL_TRY(read_text(section, "space", &space, error));
    dump.spaces = parse_space(space);
    return SL_APPEND(device->dumps, dump) ? SL_OK : sl_fail_memory(error);
}

static enum sl_status read_own_keys(struct sl_snapshot_device *device,
                                    const struct sl_ini_section *section, struct sl_error *error)
{
    const struct sl_ini_entry *entry;
    uint64_t value = 0;
    SL_TRY(sl_ini_find(section, "assume_sync", &entry, error));
    SL_TRY(sl_ini_number(section, entry, &value, error));
    device->assume_sync |= value != 0;

    SL_TRY(sl_ini_find(section, "linux_cpu", &entry, error));
    SL_TRY(sl_ini_number(section, entry, &value, error));
    if (entry && value <= INT_MAX)
        device->cpu = (int)value;
    return SL_OK;
}

static enum sl_status read_device(struct sl_snapshot *snapshot, const char *file,
                                  struct sl_error *error)
{
    if (snapshot->devices.count == MAX_DEVICES)
        return sl_fail(error, SL_ERR_LIMIT, "%s: more than %d devices", snapshot->index.path,
                       MAX_DEVICES);
    if (!SL_APPEND(
            snapshot->devices,
            (struct sl_snapshot_device){.device_class = "", .type = "", .location = "", .cpu = -1}))
        return sl_fail_memory(error);

    struct sl_snapshot_device *device = &SL_LAST(snapshot->devices);
    SL_TRY(sl_ini_read(&device->ini, snapshot->folder, file, error));
    SL_EACH (section, device->ini.sections) {
        if (sl_starts_with(section->name, "dump"))
            SL_TRY(read_dump(device, section, error));
        if (!sl_same_word(section->name, "device"))
            continue;
        SL_TRY(read_text(section, "name", &device->name, error));
        SL_TRY(read_text(section, "class", &device->device_class, error));
        SL_TRY(read_text(section, "type", &device->type, error));
        SL_TRY(read_text(section, "location", &device->location, error));
        SL_TRY(read_own_keys(device, section, error));
    }
    if (!device->name)
        return sl_fail(error, SL_ERR_FORMAT, "%s: [device] needs a value for 'name'",
                       device->ini.path);
    return SL_OK;
}

static enum sl_status read_buffer(struct sl_snapshot *snapshot,
                                  const struct sl_ini_section *section, struct sl_error *error)
{
    const struct sl_ini_entry *name, *files;
    SL_TRY(sl_ini_require(section, "name", &name, error));
    SL_TRY(sl_ini_require(section, "file", &files, error));
    if (snapshot->buffers.count == MAX_BUFFERS)
        return sl_fail(error, SL_ERR_LIMIT, "%s: more than %d buffers", section->path, MAX_BUFFERS);
    SL_EACH (other, snapshot->buffers)
        if (strcmp(other->name, name->value) == 0)
            return sl_ini_fail(section, name, "is also the name of another buffer", error);
    if (!SL_APPEND(snapshot->buffers, (struct sl_snapshot_buffer){section, name->value, "", {0}}))
        return sl_fail_memory(error);

    struct sl_snapshot_buffer *buffer = &SL_LAST(snapshot->buffers);
    for (char *list = files->value, *file; (file = sl_ini_next_item(&list));)
        if (!SL_APPEND(buffer->files, file))
            return sl_fail_memory(error);
    return read_text(section, "format", &buffer->format, error);
}

static int compare_buffers(const void *a, const void *b)
{
    const struct sl_snapshot_buffer *first = a, *second = b;
    return SL_COMPARE(first->section->line, second->section->line);
}

static enum sl_status read_buffers(struct sl_snapshot *snapshot,
                                   const struct sl_ini_section *listing, struct sl_error *error)
{
    const struct sl_ini_entry *entry;
    SL_TRY(sl_ini_require(listing, "buffers", &entry, error));

    for (char *list = entry->value, *name; (name = sl_ini_next_item(&list));) {
        size_t before = snapshot->buffers.count;
        SL_EACH (section, snapshot->metadata.sections)
            if (sl_same_word(section->name, name))
                SL_TRY(read_buffer(snapshot, section, error));
        if (snapshot->buffers.count == before)
            return sl_fail(error, SL_ERR_FORMAT, "%s:%u: 'buffers' lists %s, but there is no [%s]",
                           listing->path, entry->line, name, name);
    }
    SL_SORT(snapshot->buffers, compare_buffers);
    return SL_OK;
}

/* The key is a source's name, which may end in "(stream:N)". */
static enum sl_status read_source_buffers(struct sl_snapshot *snapshot,
                                          const struct sl_ini_section *section,
                                          struct sl_error *error)
{
    static const char marker[] = "(stream:";

    SL_TRY(sl_ini_check(section, error));
    SL_EACH (entry, section->entries) {
        struct sl_snapshot_link link = {0};
        char *stream = strcasestr(entry->key, marker);
        if (stream) {
            link.stream = (unsigned)strtoul(stream + strlen(marker), NULL, 0);
            *stream = '\0';
        }
        link.source = sl_trim(entry->key, " \t\"'");
        for (char *list = entry->value; (link.other = sl_ini_next_item(&list));)
            if (!SL_APPEND(snapshot->source_buffers, link))
                return sl_fail_memory(error);
    }
    return SL_OK;
}

static enum sl_status read_source_cores(struct sl_snapshot *snapshot,
                                        const struct sl_ini_section *section,
                                        struct sl_error *error)
{
    SL_TRY(sl_ini_check(section, error));
    SL_EACH (entry, section->entries) {
        struct sl_snapshot_link link = {entry->value, sl_trim(entry->key, "\"'"), 0};
        if (!SL_APPEND(snapshot->source_cores, link))
            return sl_fail_memory(error);
    }
    return SL_OK;
}

/* With one buffer, [source_buffers] may be left out. */
static enum sl_status link_every_source(struct sl_snapshot *snapshot, struct sl_error *error)
{
    if (snapshot->buffers.count > 1)
        return sl_fail(error, SL_ERR_FORMAT,
                       "%s: [source_buffers] must say which buffer each source writes to",
                       snapshot->metadata.path);

    SL_EACH (device, snapshot->devices) {
        enum sl_protocol protocol;
        struct sl_snapshot_link link = {device->name, snapshot->buffers.items->name, 0};
        if (sl_parse_protocol(device->type, &protocol) &&
            !SL_APPEND(snapshot->source_buffers, link))
            return sl_fail_memory(error);
    }
    return SL_OK;
}

static int compare_links(const void *a, const void *b)
{
    const struct sl_snapshot_link *first = a, *second = b;
    int order = strcmp(first->source, second->source);
    return order ? order : SL_COMPARE(first->stream, second->stream);
}

static enum sl_status read_metadata(struct sl_snapshot *snapshot, const char *file,
                                    struct sl_error *error)
{
    SL_TRY(sl_ini_read(&snapshot->metadata, snapshot->folder, file, error));
    SL_EACH (section, snapshot->metadata.sections) {
        if (sl_same_word(section->name, "trace_buffers"))
            SL_TRY(read_buffers(snapshot, section, error));
        else if (sl_same_word(section->name, "source_buffers"))
            SL_TRY(read_source_buffers(snapshot, section, error));
        else if (sl_same_word(section->name, "core_trace_sources"))
            SL_TRY(read_source_cores(snapshot, section, error));
    }
    if (!snapshot->buffers.count)
        return sl_fail(error, SL_ERR_FORMAT, "%s: [trace_buffers] needs a value for 'buffers'",
                       snapshot->metadata.path);
    if (!snapshot->source_buffers.count)
        SL_TRY(link_every_source(snapshot, error));
    if (snapshot->source_buffers.count + snapshot->source_cores.count > MAX_LINKS)
        return sl_fail(error, SL_ERR_LIMIT, "%s: more than %d links to buffers and cores",
                       snapshot->metadata.path, MAX_LINKS);
    SL_SORT(snapshot->source_buffers, compare_links);
    return SL_OK;
}

static enum sl_status check_version(const struct sl_ini_section *section, struct sl_error *error)
{
    const struct sl_ini_entry *version;
    SL_TRY(sl_ini_find(section, "version", &version, error));
    if (version && strtoul(version->value, NULL, 10) != 1)
        return sl_ini_fail(section, version, "is not supported; only version 1.0 is", error);
    return SL_OK;
}

static enum sl_status read_index(struct sl_snapshot *snapshot, const char *file,
                                 struct sl_error *error)
{
    SL_TRY(sl_ini_read(&snapshot->index, snapshot->folder, file, error));
    const struct sl_ini_section *trace = NULL;

    SL_EACH (section, snapshot->index.sections) {
        if (sl_same_word(section->name, "snapshot"))
            SL_TRY(check_version(section, error));
        if (sl_same_word(section->name, "trace"))
            trace = section;
        if (!sl_same_word(section->name, "device_list"))
            continue;
        SL_TRY(sl_ini_check(section, error));
        SL_EACH (entry, section->entries)
            SL_TRY(sl_ini_blame(read_device(snapshot, entry->value, error), section, entry->key,
                                error));
    }
    if (!snapshot->devices.count || !trace)
        return sl_fail(error, SL_ERR_FORMAT, "%s: %s", snapshot->index.path,
                       trace ? "[device_list] names no device file"
                             : "[trace] needs a value for 'metadata'");

    const struct sl_ini_entry *metadata;
    SL_TRY(sl_ini_require(trace, "metadata", &metadata, error));
    return sl_ini_blame(read_metadata(snapshot, metadata->value, error), trace, metadata->key,
                        error);
}

enum sl_status sl_snapshot_read(const char *path, struct sl_snapshot **snapshot,
                                struct sl_error *error)
{
    bool is_folder = !sl_is_regular_file(path);
    const char *file = is_folder ? "snapshot.ini" : sl_base_name(path);
    size_t length = is_folder ? strlen(path) : (size_t)(file - path);
    while (length > 1 && path[length - 1] == '/')
        length--;

    *snapshot = calloc(1, sizeof **snapshot);
    if (!*snapshot)
        return sl_fail_memory(error);
    (*snapshot)->folder = length ? strndup(path, length) : strdup(".");
    enum sl_status status =
        (*snapshot)->folder ? read_index(*snapshot, file, error) : sl_fail_memory(error);
    if (status) {
        sl_snapshot_free(*snapshot);
        *snapshot = NULL;
    }
    return status;
}

void sl_snapshot_free(struct sl_snapshot *snapshot)
{
    if (!snapshot)
        return;
    SL_EACH (device, snapshot->devices) {
        sl_ini_release(&device->ini);
        free(device->dumps.items);
    }
    SL_EACH (buffer, snapshot->buffers)
        free(buffer->files.items);
    sl_ini_release(&snapshot->index);
    sl_ini_release(&snapshot->metadata);
    free(snapshot->devices.items);
    free(snapshot->buffers.items);
    free(snapshot->source_cores.items);
    free(snapshot->source_buffers.items);
    free(snapshot->folder);
    free(snapshot);
}

static bool is_named(const struct sl_snapshot_device *device, const char *name)
{
    return sl_same_word(device->name, name) ||
           (*name == '@' && name[1] && sl_same_word(device->location, name + 1));
}

const struct sl_snapshot_device *sl_snapshot_device(const struct sl_snapshot *snapshot,
                                                    const char *name)
{
    const struct sl_snapshot_device *found = NULL;
    SL_EACH (device, snapshot->devices)
        if (is_named(device, name) && (!found || strcmp(device->name, name) == 0))
            found = device;
    return found;
}

const char *sl_snapshot_core_name(const struct sl_snapshot *snapshot,
                                  const struct sl_snapshot_device *source)
{
    SL_EACH (link, snapshot->source_cores)
        if (is_named(source, link->source))
            return link->other;
    return NULL;
}
