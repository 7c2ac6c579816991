/* Turns a snapshot's description into a capture. */
#include "input/snapshot/snapshot.h"

#include "util/error.h"
#include "util/map.h"
#include "util/string.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

struct loader {
    struct sl_capture *capture;
    const struct sl_snapshot *snapshot;
    const struct sl_settings *settings;
    struct sl_error *error;
    struct sl_map images;       /* from the hash of a file's name to its index, plus one */
    struct sl_code *all_code;   /* every device's dumps */
    struct sl_code **core_code; /* by device; NULL for one without dumps */
    bool any_source;
};

static enum sl_status map_dump(struct loader *loader, const struct sl_snapshot_dump *dump,
                               struct sl_image *image)
{
    struct sl_error cause;
    char *path = sl_ini_path(loader->snapshot->folder, dump->file);
    enum sl_status status = path ? sl_image_map(image, path, &cause) : SL_ERR_MEMORY;
    free(path);
    if (!status)
        status = sl_image_read_elf(image, &cause);

    if (status == SL_ERR_MEMORY)
        return sl_fail_memory(loader->error);
    if (!status)
        return SL_OK;
    return sl_capture_warn(loader->capture, loader->error,
                           "%s; the code at 0x%" PRIx64 " ([%s] in %s) is missing", cause.message,
                           dump->address, dump->section->name, sl_base_name(dump->section->path));
}

static enum sl_status find_image(struct loader *loader, const struct sl_snapshot_dump *dump,
                                 struct sl_image **image)
{
    uint64_t *slot = sl_map_at(&loader->images, sl_hash_string(dump->file));
    *image = slot && *slot ? loader->capture->images.items[*slot - 1] : NULL;
    if (*image && strcmp((*image)->name, dump->file) == 0)
        return SL_OK;

    *image = slot ? sl_capture_add_image(loader->capture, dump->file) : NULL;
    if (!*image)
        return sl_fail_memory(loader->error);
    *slot = (*image)->index + 1;
    return map_dump(loader, dump, *image);
}

static enum sl_status place_dump(struct loader *loader, const struct sl_snapshot_dump *dump,
                                 struct sl_code *code)
{
    struct sl_image *image;
    SL_TRY(find_image(loader, dump, &image));
    SL_TRY(sl_capture_check_address(loader->capture, dump->file, dump->address, loader->error));

    uint64_t present = dump->offset < image->size ? image->size - dump->offset : 0;
    if (image->state != SL_IMAGE_MISSING && (dump->length > present || !present))
        SL_TRY(sl_capture_warn(
            loader->capture, loader->error, "%s: has only %zu bytes, too few for [%s] in %s",
            image->path, image->size, dump->section->name, sl_base_name(dump->section->path)));

    if (!dump->spaces)
        SL_TRY(sl_capture_warn(loader->capture, loader->error,
                               "%s:%u: the 'space' of [%s] is not known, so it serves every one",
                               dump->section->path, dump->section->line, dump->section->name));

    /* Of an absent file with no stated length, only the start is known. */
    uint64_t length = dump->length ? dump->length : SL_MAX(present, 1);
    if (dump->address + length - 1 < dump->address)
        return sl_fail(loader->error, SL_ERR_FORMAT,
                       "%s:%u: 'address' and 'length' of [%s] pass the top of memory",
                       dump->section->path, dump->section->line, dump->section->name);
    return sl_image_place_part(image, dump->offset, length, dump->address,
                               dump->spaces ? dump->spaces : SL_SPACE_ANY, code, loader->error);
}

static bool same_dumps(const struct sl_snapshot_device *a, const struct sl_snapshot_device *b)
{
    if (a->dumps.count != b->dumps.count)
        return false;
    for (size_t i = 0; i < a->dumps.count; i++) {
        const struct sl_snapshot_dump *x = &a->dumps.items[i], *y = &b->dumps.items[i];
        if (x->address != y->address || x->offset != y->offset || x->length != y->length ||
            x->spaces != y->spaces || strcmp(x->file, y->file) != 0)
            return false;
    }
    return true;
}

/* Cores that list the same dumps share one map, and so one block graph. */
static enum sl_status load_device_code(struct loader *loader, size_t index)
{
    const struct sl_snapshot_device *devices = loader->snapshot->devices.items;
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (same_dumps(&devices[earlier], &devices[index])) {
            loader->core_code[index] = loader->core_code[earlier];
            return SL_OK;
        }
    }

    struct sl_code *code = loader->core_code[index] = sl_capture_add_code(loader->capture);
    if (!code)
        return sl_fail_memory(loader->error);
    code->fallback = loader->all_code;
    SL_TRY(sl_settings_place_dumps(loader->settings, code, loader->error));
    SL_EACH (dump, devices[index].dumps) {
        SL_TRY(place_dump(loader, dump, code));
        SL_TRY(place_dump(loader, dump, loader->all_code));
    }
    return sl_settings_place_elf_files(loader->settings, code, loader->error);
}

static enum sl_status load_code(struct loader *loader)
{
    SL_TRY(sl_settings_place_dumps(loader->settings, loader->all_code, loader->error));
    for (size_t i = 0; i < loader->snapshot->devices.count; i++)
        if (loader->snapshot->devices.items[i].dumps.count)
            SL_TRY(load_device_code(loader, i));
    return sl_settings_place_elf_files(loader->settings, loader->all_code, loader->error);
}

/* Sightline's own section, which keeps the breaks in a converted recording:
 * [fragments.SECTION], with restart=OFFSET and loss=OFFSET in rising order. */
static enum sl_status split_fragments(struct loader *loader, const struct sl_ini_section *section,
                                      struct sl_buffer *buffer)
{
    SL_EACH (entry, section->entries) {
        bool is_loss = sl_same_word(entry->key, "loss");
        uint64_t offset = 0;
        SL_TRY(sl_ini_number(section, entry, &offset, loader->error));
        if (!sl_buffer_split(buffer, offset,
                             is_loss ? SL_FRAGMENT_AFTER_LOSS : SL_FRAGMENT_RESTARTS))
            return sl_fail_memory(loader->error);
    }
    return SL_OK;
}

/* Passes on a failure, or with skip_broken makes a warning of it. */
static enum sl_status fail_or_skip(struct loader *loader, enum sl_status status)
{
    if (!loader->settings->options->skip_broken || status == SL_ERR_MEMORY || !loader->error)
        return status;

    struct sl_error cause = *loader->error;
    return sl_capture_warn(loader->capture, loader->error, "%s", cause.message);
}

/* Offsets in a buffer of several files run on from one to the next. */
static enum sl_status append_file(struct loader *loader, const struct sl_snapshot_buffer *described,
                                  const char *name, struct sl_buffer *buffer)
{
    struct sl_file file = {0};
    char *path = sl_ini_path(loader->snapshot->folder, name);
    enum sl_status status = path ? sl_capture_map(loader->capture, path, &file, loader->error)
                                 : sl_fail_memory(loader->error);
    free(path);
    if (status)
        return sl_ini_blame(status, described->section, "file", loader->error);

    struct sl_fragment fragment = {.data = file.data, .size = file.size};
    if (buffer->fragments.count)
        fragment.offset = SL_LAST(buffer->fragments).offset + SL_LAST(buffer->fragments).size;
    if (file.size && !SL_APPEND(buffer->fragments, fragment))
        return sl_fail_memory(loader->error);
    return SL_OK;
}

static enum sl_status load_buffer(struct loader *loader, const struct sl_snapshot_buffer *described)
{
    static const char prefix[] = "fragments.";
    enum sl_framing framing = SL_FRAMING_FRAMES;
    if (loader->settings->has_framing)
        framing = loader->settings->framing;
    else if (*described->format && !sl_parse_framing(described->format, &framing))
        SL_TRY(sl_capture_warn(loader->capture, loader->error,
                               "%s: format=%s in [%s] is not known, so it is read as coresight",
                               described->section->path, described->format,
                               described->section->name));

    char *path = sl_ini_path(loader->snapshot->folder,
                             described->files.count ? described->files.items[0] : "");
    struct sl_buffer *buffer =
        path ? sl_capture_add_buffer(loader->capture, described->name, path, framing) : NULL;
    free(path);
    if (!buffer)
        return sl_fail_memory(loader->error);

    SL_EACH (file, described->files) {
        enum sl_status status = append_file(loader, described, *file, buffer);
        buffer->unreadable = status != SL_OK;
        if (status)
            return fail_or_skip(loader, status);
    }
    if (!buffer->fragments.count && loader->settings->options->skip_broken)
        return SL_OK; /* such a caller reports every warning as a fault, and this is none */
    if (!buffer->fragments.count)
        return sl_capture_warn(loader->capture, loader->error, "%s: the trace buffer is empty",
                               buffer->path);
    SL_EACH (section, loader->snapshot->metadata.sections)
        if (sl_starts_with(section->name, prefix) &&
            sl_same_word(section->name + strlen(prefix), described->section->name))
            SL_TRY(split_fragments(loader, section, buffer));
    return SL_OK;
}

static enum sl_status choose_profile(struct loader *loader, const struct sl_snapshot_device *core,
                                     struct sl_source *config)
{
    if (loader->settings->has_profile || (core && sl_parse_core(core->type, &config->profile)))
        return SL_OK;
    config->profile = sl_infer_profile(config);
    if (!core || !sl_traces_instructions(config->protocol))
        return SL_OK;
    return sl_capture_warn(loader->capture, loader->error,
                           "%s: the core type '%s' is not known; its trace unit suggests the %c "
                           "profile, and --core can name another",
                           core->ini.path, core->type, "ARM"[config->profile]);
}

/* The earlier source that leaves no room for this one in the newest buffer, or NULL. */
static const struct sl_capture_source *find_rival(const struct sl_capture *capture,
                                                  uint8_t trace_id)
{
    bool unformatted = SL_LAST(capture->buffers).framing == SL_FRAMING_RAW;
    for (size_t i = capture->sources.count; i--;) {
        const struct sl_capture_source *source = &capture->sources.items[i];
        if (source->buffer != capture->buffers.count - 1)
            break;
        if (unformatted || source->config.trace_id == trace_id)
            return source;
    }
    return NULL;
}

/* Of a core called cpu_N or cpuN; otherwise -1. */
static int number_of_core(const char *name)
{
    uint64_t number;

    if (!name || !sl_starts_with(name, "cpu"))
        return -1;
    name += strlen("cpu");
    return sl_parse_number(name + (*name == '_'), &number) && number <= INT_MAX ? (int)number : -1;
}

static enum sl_status add_source(struct loader *loader, const struct sl_snapshot_device *device,
                                 struct sl_source *config)
{
    struct sl_capture *capture = loader->capture;
    const struct sl_capture_source *rival = find_rival(capture, config->trace_id);
    if (rival && strcmp(rival->name, device->name) == 0)
        return SL_OK;
    if (rival)
        SL_TRY(sl_capture_warn(capture, loader->error,
                               "%s: %s is left out, as nothing tells its trace from %s's in %s",
                               device->ini.path, device->name, rival->name,
                               SL_LAST(capture->buffers).name));

    const char *core_name = sl_snapshot_core_name(loader->snapshot, device);
    const struct sl_snapshot_device *core =
        core_name ? sl_snapshot_device(loader->snapshot, core_name) : NULL;
    SL_TRY(choose_profile(loader, core, config));

    const struct sl_code *code =
        core ? loader->core_code[core - loader->snapshot->devices.items] : NULL;
    const char *type = loader->settings->options->core;
    if (!type && core && *core->type)
        type = core->type;
    if (!sl_capture_add_source(capture, (uint32_t)capture->buffers.count - 1, config, device->name,
                               type, code ? code : loader->all_code))
        return sl_fail_memory(loader->error);
    SL_LAST(capture->sources).assume_sync = device->assume_sync;
    SL_LAST(capture->sources).cpu = device->cpu;
    SL_LAST(capture->sources).core_number = number_of_core(core_name);
    if (rival && !sl_capture_leave_out(capture, capture->sources.count - 1))
        return sl_fail_memory(loader->error);
    return SL_OK;
}

static enum sl_status load_source(struct loader *loader, const struct sl_snapshot_link *link)
{
    const struct sl_settings *settings = loader->settings;
    const struct sl_snapshot_device *device = sl_snapshot_device(loader->snapshot, link->source);
    if (!device)
        return sl_capture_warn(loader->capture, loader->error,
                               "%s: [source_buffers] names %s, which has no device file",
                               loader->snapshot->metadata.path, link->source);

    enum sl_protocol protocol = settings->protocol;
    if (!sl_parse_protocol(device->type, &protocol) && !settings->has_protocol)
        return sl_capture_warn(loader->capture, loader->error,
                               "%s: type=%s is not ETM3, PTM1, ETM4, ETE, STM, ITM or MTB",
                               device->ini.path, device->type);

    struct sl_source config;
    bool replaced = settings->has_protocol && settings->protocol != protocol;
    enum sl_status status = sl_snapshot_registers(
        device, protocol, replaced ? UINT32_MAX : settings->stated_regs, &config, loader->error);
    if (status)
        return fail_or_skip(loader, status);
    sl_settings_apply(settings, &config);
    config.trace_id = (config.trace_id + link->stream) & 0x7f;
    loader->any_source = true;
    return sl_settings_select(settings, config.trace_id) ? add_source(loader, device, &config)
                                                         : SL_OK;
}

static enum sl_status check_link(struct loader *loader, const struct sl_snapshot_link *link)
{
    SL_EACH (buffer, loader->snapshot->buffers)
        if (sl_same_word(buffer->name, link->other))
            return SL_OK;
    return sl_capture_warn(loader->capture, loader->error,
                           "%s: %s=%s in [source_buffers] is not the name of a buffer",
                           loader->snapshot->metadata.path, link->source, link->other);
}

static enum sl_status load(struct loader *loader)
{
    const struct sl_snapshot *snapshot = loader->snapshot;
    const struct sl_capture *capture = loader->capture;

    SL_TRY(load_code(loader));
    SL_EACH (buffer, snapshot->buffers) {
        SL_TRY(load_buffer(loader, buffer));
        SL_EACH (link, snapshot->source_buffers)
            if (sl_same_word(link->other, buffer->name))
                SL_TRY(load_source(loader, link));
    }
    SL_EACH (link, snapshot->source_buffers)
        SL_TRY(check_link(loader, link));

    if (loader->any_source)
        return SL_OK;
    if (snapshot->source_buffers.count && capture->warnings.count)
        return sl_fail(loader->error, SL_ERR_FORMAT, "%s", SL_LAST(capture->warnings));
    return sl_fail(loader->error, SL_ERR_FORMAT,
                   "%s: no file in [device_list] has the 'type' of a trace source",
                   snapshot->index.path);
}

static void release_snapshot(void *snapshot)
{
    sl_snapshot_free(snapshot);
}

enum sl_status sl_snapshot_open(struct sl_capture *capture, const struct sl_settings *settings,
                                struct sl_error *error)
{
    struct sl_snapshot *snapshot;
    SL_TRY(sl_snapshot_read(capture->path, &snapshot, error));
    if (!sl_capture_own(capture, release_snapshot, snapshot))
        return sl_fail_memory(error);
    capture->kind = "snapshot";
    capture->snapshot = snapshot;

    struct loader loader = {.capture = capture,
                            .snapshot = snapshot,
                            .settings = settings,
                            .error = error,
                            .all_code = sl_capture_add_code(capture),
                            .core_code = calloc(snapshot->devices.count, sizeof(struct sl_code *))};
    enum sl_status status =
        loader.all_code && loader.core_code ? load(&loader) : sl_fail_memory(error);
    sl_map_release(&loader.images);
    free(loader.core_code);
    return status;
}
