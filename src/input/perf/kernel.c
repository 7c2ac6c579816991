/* The kernel's code, which all processes share: kcore if it was saved, then vmlinux and modules. */
#include "input/perf/recording.h"

#include "input/elf_file.h"
#include "input/search.h"
#include "util/string.h"

#include <stdlib.h>

struct kernel {
    struct sl_perf_recording *recording;
    const struct sl_perf_event *mapping; /* of the kernel itself, or NULL */
    struct sl_image *vmlinux;
    uint64_t relocation;
    struct sl_map symbols; /* vmlinux's */
};

static const char *mapped_name(const struct sl_perf_recording *recording,
                               const struct sl_perf_event *event)
{
    return recording->files.items[event->map.file].name;
}

bool sl_perf_maps_kernel_itself(const struct sl_perf_recording *recording,
                                const struct sl_perf_event *event)
{
    return sl_starts_with(mapped_name(recording, event), SL_PERF_KERNEL_NAME);
}

static enum sl_status place_kcore(struct sl_perf_recording *recording, const char *path)
{
    if (!sl_is_regular_file(path))
        return SL_OK;
    struct sl_image *kcore = sl_capture_add_image(recording->capture, "[kernel.kcore]");
    if (!kcore)
        return sl_fail_memory(recording->error);

    SL_TRY(sl_image_try(kcore, recording->error, "%s", path));
    if (kcore->state == SL_IMAGE_ELF)
        return sl_image_place(kcore, 0, SL_SPACE_ANY, recording->kernel, recording->error);
    return sl_capture_warn(recording->capture, recording->error,
                           "%s: is not used, as it is not a whole ELF file", path);
}

/* `perf record --kcore` makes a directory with the recording and a copy of the kernel's memory. */
static enum sl_status load_kcore(struct sl_perf_recording *recording)
{
    int folder_length = (int)(sl_base_name(recording->path) - recording->path);
    char *path = sl_format("%.*skcore_dir/kcore", folder_length, recording->path);
    enum sl_status status = path ? place_kcore(recording, path) : sl_fail_memory(recording->error);
    free(path);
    return status;
}

/* The mapping's name ends in a symbol, and its offset field is where that symbol was at run time.
 */
static enum sl_status find_relocation(struct kernel *kernel)
{
    struct sl_perf_recording *recording = kernel->recording;
    const struct sl_perf_event *mapping = kernel->mapping;
    if (!sl_elf_list_symbols(kernel->vmlinux, &kernel->symbols))
        return sl_fail_memory(recording->error);

    uint64_t actual = !mapping ? 0 : mapping->map.offset ? mapping->map.offset : mapping->map.start;
    if (!actual)
        return SL_OK;

    const char *symbol = mapped_name(recording, mapping) + strlen(SL_PERF_KERNEL_NAME);
    const uint64_t *linked =
        sl_map_find(&kernel->symbols, sl_hash_string(*symbol ? symbol : "_text"));
    if (linked) {
        kernel->relocation = actual - *linked;
        return SL_OK;
    }
    SL_EACH (segment, kernel->vmlinux->segments)
        if (actual - segment->address < segment->size)
            return SL_OK;

    enum sl_status status = sl_capture_warn(
        recording->capture, recording->error,
        "%s: is not used, because without the symbol %s its load address is unknown",
        kernel->vmlinux->path, *symbol ? symbol : "_text");
    sl_image_unmap(kernel->vmlinux);
    return status;
}

static enum sl_status load_vmlinux(struct kernel *kernel)
{
    struct sl_perf_recording *recording = kernel->recording;
    struct sl_build_id build_id = {0};
    if (kernel->mapping)
        build_id = recording->files.items[kernel->mapping->map.file].build_id;
    else if (!recording->settings->options->vmlinux)
        return SL_OK;

    SL_TRY(sl_perf_kernel_image(recording, build_id, &kernel->vmlinux));
    if (kernel->vmlinux->state == SL_IMAGE_ELF)
        SL_TRY(find_relocation(kernel));
    if (kernel->vmlinux->state != SL_IMAGE_ELF)
        return SL_OK;
    return sl_image_place(kernel->vmlinux, kernel->relocation, SL_SPACE_ANY, recording->kernel,
                          recording->error);
}

/* A region without code, which tells the user what file is wanted. */
static enum sl_status name_region(struct sl_perf_recording *recording, const struct sl_image *image,
                                  const struct sl_perf_event *mapping)
{
    return sl_image_place_absent(image, 0, mapping->map.size, mapping->map.start, SL_SPACE_ANY,
                                 recording->kernel, recording->error);
}

static enum sl_status load_module(struct kernel *kernel, const struct sl_perf_event *mapping)
{
    struct sl_perf_recording *recording = kernel->recording;
    struct sl_image *module;
    SL_TRY(sl_perf_image(recording, mapping->map.file, &module));

    if (module->state == SL_IMAGE_ELF && module->relocatable) {
        SL_TRY(sl_perf_place_module(recording, module, mapping->map.start, &kernel->symbols,
                                    kernel->relocation));
    } else if (module->state == SL_IMAGE_ELF) {
        return sl_image_place_part(module, mapping->map.offset, mapping->map.size,
                                   mapping->map.start, SL_SPACE_ANY, recording->kernel,
                                   recording->error);
    } else if (module->state == SL_IMAGE_RAW) {
        sl_image_unmap(module); /* a compressed module */
    }
    return name_region(recording, module, mapping);
}

static enum sl_status build(struct kernel *kernel)
{
    struct sl_perf_recording *recording = kernel->recording;
    SL_EACH (event, recording->events)
        if (event->kind == SL_PERF_KERNEL_MAP && sl_perf_maps_kernel_itself(recording, event))
            kernel->mapping = event;

    SL_TRY(load_kcore(recording));
    SL_TRY(load_vmlinux(kernel));
    SL_EACH (event, recording->events)
        if (event->kind == SL_PERF_KERNEL_MAP && !sl_perf_maps_kernel_itself(recording, event))
            SL_TRY(load_module(kernel, event));

    /* Where addresses are hidden from the user, the mapping starts at 0 and says nothing. */
    if (kernel->mapping && kernel->mapping->map.start)
        return name_region(recording, kernel->vmlinux, kernel->mapping);
    return SL_OK;
}

enum sl_status sl_perf_build_kernel(struct sl_perf_recording *recording)
{
    struct sl_code *code;
    SL_TRY(sl_perf_new_code(recording, &code));
    recording->kernel = code;

    struct kernel kernel = {.recording = recording};
    size_t stated = code->regions.count;
    enum sl_status status = build(&kernel);
    sl_map_release(&kernel.symbols);
    return status ? status : sl_perf_remove_changed_code(recording, stated);
}
