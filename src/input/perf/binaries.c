/* Where the files that a recording maps are looked for. */
#include "input/perf/recording.h"

#include "input/search.h"
#include "util/string.h"

#include <stdlib.h>

static struct sl_search_paths search_paths(const struct sl_perf_recording *recording)
{
    const struct sl_open_options *options = recording->settings->options;
    return (struct sl_search_paths){options->symfs, options->buildid_dir};
}

static enum sl_status new_image(struct sl_perf_recording *recording, const char *name,
                                struct sl_build_id build_id, struct sl_image **image)
{
    static const struct sl_build_id zeros = {.size = 20};
    const uint64_t *listed = sl_map_find(&recording->listed_file_of_name, sl_hash_string(name));
    if (!build_id.size && listed)
        build_id = recording->listed_files.items[*listed].build_id;

    *image = sl_capture_add_image(recording->capture, name);
    if (!*image)
        return sl_fail_memory(recording->error);
    if (!sl_same_build_id(&build_id, &zeros))
        (*image)->build_id = build_id;
    return SL_OK;
}

static enum sl_status report_wrong_build(struct sl_perf_recording *recording,
                                         const struct sl_image *image)
{
    char id[SL_BUILD_ID_TEXT_SIZE];
    if (image->state != SL_IMAGE_WRONG_BUILD)
        return SL_OK;
    return sl_capture_warn(recording->capture, recording->error,
                           "%s: is not used, because its build ID differs from that of the "
                           "recorded %s (%s)",
                           image->path, image->name, sl_build_id_text(&image->build_id, id));
}

static enum sl_status try_stated(struct sl_perf_recording *recording, struct sl_image *image)
{
    SL_EACH (stated, recording->settings->images) {
        if (stated->image->state != SL_IMAGE_ELF || !sl_image_stands_for(stated->image, image))
            continue;
        stated->is_matched = true;
        SL_TRY(sl_image_try(image, recording->error, "%s", stated->image->path));
    }
    return report_wrong_build(recording, image);
}

static enum sl_status search(struct sl_perf_recording *recording, struct sl_image *image)
{
    SL_TRY(try_stated(recording, image));
    SL_TRY(sl_image_search(image, search_paths(recording), recording->error));

    /* simpleperf's scripts gather binaries beside the recording. */
    int folder_length = (int)(sl_base_name(recording->path) - recording->path);
    if (*image->name == '/')
        SL_TRY(sl_image_try(image, recording->error, "%.*sbinary_cache%s", folder_length,
                            recording->path, image->name));
    return report_wrong_build(recording, image);
}

enum sl_status sl_perf_image(struct sl_perf_recording *recording, uint32_t file,
                             struct sl_image **image)
{
    struct sl_perf_file *named = &recording->files.items[file];
    if (!named->image) {
        SL_TRY(new_image(recording, named->name, named->build_id, &named->image));
        if (sl_names_file(named->name))
            SL_TRY(search(recording, named->image));
    }
    *image = named->image;
    return SL_OK;
}

static enum sl_status search_for_vmlinux(struct sl_perf_recording *recording,
                                         struct sl_image *image)
{
    static const struct {
        const char *before, *after; /* the kernel's release */
    } places[] = {{"/boot/vmlinux-", ""},
                  {"/usr/lib/debug/boot/vmlinux-", ""},
                  {"/lib/modules/", "/build/vmlinux"},
                  {"/usr/lib/debug/lib/modules/", "/vmlinux"}};
    const char *symfs = search_paths(recording).symfs;
    const char *root = symfs ? symfs : "";

    SL_TRY(sl_image_search(image, search_paths(recording), recording->error));
    for (size_t i = 0; recording->kernel_release && i < SL_COUNT_OF(places); i++)
        SL_TRY(sl_image_try(image, recording->error, "%s%s%s%s", root, places[i].before,
                            recording->kernel_release, places[i].after));

    /* Nothing but a build ID or the user's choice of folder says that these are the right kernel.
     */
    if (!symfs && !image->build_id.size)
        return SL_OK;
    SL_TRY(sl_image_try(image, recording->error, "%s/vmlinux", symfs ? symfs : "."));
    return sl_image_try(image, recording->error, "%s/boot/vmlinux", root);
}

enum sl_status sl_perf_kernel_image(struct sl_perf_recording *recording,
                                    struct sl_build_id build_id, struct sl_image **image)
{
    const char *vmlinux = recording->settings->options->vmlinux;
    SL_TRY(new_image(recording, SL_PERF_KERNEL_NAME, build_id, image));
    if (vmlinux) {
        SL_TRY(sl_image_try(*image, recording->error, "%s", vmlinux));
        if ((*image)->state == SL_IMAGE_MISSING || (*image)->state == SL_IMAGE_RAW)
            return sl_fail(recording->error, SL_ERR_IO, "--vmlinux %s: %s", vmlinux,
                           sl_is_regular_file(vmlinux) ? "is not an ELF file with Arm code"
                                                       : "there is no such file");
    }
    SL_TRY(try_stated(recording, *image));
    SL_EACH (stated, recording->settings->images) {
        if (!stated->has_address && sl_starts_with(sl_base_name(stated->image->name), "vmlinux")) {
            stated->is_matched = true;
            SL_TRY(sl_image_try(*image, recording->error, "%s", stated->image->path));
        }
    }
    SL_TRY(search_for_vmlinux(recording, *image));
    return report_wrong_build(recording, *image);
}

/* True if the recording has a file of this name, but no build of it with this ID. */
static bool contradicts_recording(const struct sl_perf_recording *recording,
                                  const struct sl_image *given)
{
    bool differs = false;
    SL_EACH (file, recording->files) {
        if (!file->image || !file->image->build_id.size || !sl_image_stands_for(given, file->image))
            continue;
        if (sl_same_build_id(&given->build_id, &file->image->build_id))
            return false;
        differs = true;
    }
    return differs;
}

enum sl_status sl_perf_find_binaries(struct sl_perf_recording *recording)
{
    const char *symfs = search_paths(recording).symfs;
    if (symfs && !sl_is_directory(symfs))
        return sl_fail(recording->error, SL_ERR_IO, "--symfs %s: there is no such directory",
                       symfs);

    SL_EACH (event, recording->events) {
        struct sl_image *image;
        if (event->kind == SL_PERF_MAP)
            SL_TRY(sl_perf_image(recording, event->map.file, &image));
    }
    SL_EACH (stated, recording->settings->images)
        if (stated->is_matched && contradicts_recording(recording, stated->image))
            stated->has_address = false;
    return SL_OK;
}

enum sl_status sl_perf_new_code(struct sl_perf_recording *recording, struct sl_code **code)
{
    *code = sl_capture_add_code(recording->capture);
    if (!*code)
        return sl_fail_memory(recording->error);
    (*code)->fallback = recording->kernel;

    SL_EACH (stated, recording->settings->images)
        if (stated->has_address)
            SL_TRY(sl_image_place(stated->image, stated->address, SL_SPACE_ANY, *code,
                                  recording->error));
    return SL_OK;
}

enum sl_status sl_perf_report_unused_images(struct sl_perf_recording *recording)
{
    SL_EACH (stated, recording->settings->images)
        if (!stated->has_address && !stated->is_matched)
            SL_TRY(sl_capture_warn(recording->capture, recording->error,
                                   "%s: is not used, because the recording maps no file with its "
                                   "build ID or name; FILE@ADDRESS would place it",
                                   stated->image->name));
    return SL_OK;
}
