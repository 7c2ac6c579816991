/* Memory accessors. Each is a few regions of the tree's code map, rebuilt at every change. */
#include "capi/handle.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* What "any space" was before Realm and Root existed. */
enum { OLD_ANY_SPACE = 0x1f };

struct dcd_accessor {
    struct dcd_handle *handle;
    SL_ARRAY(struct sl_region) regions;
    Fn_MemAcc_CB read;
    Fn_MemAccID_CB read_for_id;
    const void *context;
    char *path; /* of `file`, if there is one */
    void *file;
    size_t file_size;
};

static void free_accessor(struct dcd_accessor *accessor)
{
    if (accessor->file)
        munmap(accessor->file, accessor->file_size);
    free(accessor->path);
    free(accessor->regions.items);
    free(accessor);
}

void dcd_release_memory(struct dcd_handle *handle)
{
    SL_EACH (accessor, handle->accessors)
        free_accessor(*accessor);
    free(handle->accessors.items);
    sl_code_release_lists(&handle->code);
}

static size_t read_by_callback(void *user, uint64_t address, unsigned spaces, uint8_t trace_id,
                               uint8_t *out, size_t size)
{
    const struct dcd_accessor *accessor = user;

    accessor->handle->in_read = true;
    uint32_t got = accessor->read
                       ? accessor->read(accessor->context, address, spaces, (uint32_t)size, out)
                       : accessor->read_for_id(accessor->context, address, spaces, trace_id,
                                               (uint32_t)size, out);
    accessor->handle->in_read = false;
    if (got <= size)
        return got;

    struct dcd_error error =
        dcd_plain_error(OCSD_ERR_MEM_ACC_BAD_LEN, "Mem acc: bad return length");
    error.trace_id = trace_id;
    dcd_log_error(dcd_default_logger(), "Gen_Err", error);
    return 0;
}

ocsd_err_t dcd_read_memory(const struct dcd_handle *handle, uint64_t address, unsigned spaces,
                           uint8_t trace_id, uint32_t *size, uint8_t *out)
{
    if (!handle->has_memory)
        return OCSD_ERR_INVALID_PARAM_VAL;

    const struct sl_region *region = sl_code_find(&handle->code, address, spaces);
    if (region && region->read && *size)
        *size = (uint32_t)region->read(region->user, address, spaces, trace_id, out,
                                       (size_t)SL_MIN(region->last - address, *size - 1) + 1);
    else
        *size = (uint32_t)sl_code_copy(&handle->code, address, spaces, out, *size);
    return OCSD_OK;
}

static ocsd_err_t rebuild_code(struct dcd_handle *handle)
{
    handle->tree.code_changed = true;
    handle->code.regions.count = 0;
    handle->code.has_reader = handle->code.may_change = false;
    SL_EACH (accessor, handle->accessors)
        SL_EACH (region, (*accessor)->regions)
            if (sl_code_add(&handle->code, region))
                return OCSD_ERR_MEM;
    return OCSD_OK;
}

static ocsd_err_t add_region(struct dcd_handle *handle, struct dcd_accessor *accessor,
                             struct sl_region region)
{
    if (handle->in_read)
        return OCSD_ERR_FAIL;
    if (region.spaces == OLD_ANY_SPACE)
        region.spaces = OCSD_MEM_SPACE_ANY;
    if (region.first % 2 || region.last % 2 == 0 || region.last <= region.first)
        return OCSD_ERR_MEM_ACC_RANGE_INVALID;
    if (!region.spaces)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (sl_code_find(&handle->code, region.first, region.spaces) ||
        sl_code_find(&handle->code, region.last, region.spaces))
        return OCSD_ERR_MEM_ACC_OVERLAP;
    if (!SL_RESERVE(accessor->regions, 1) || sl_code_add(&handle->code, &region))
        return OCSD_ERR_MEM;
    accessor->regions.items[accessor->regions.count++] = region;
    handle->tree.code_changed = true;
    return OCSD_OK;
}

/* Takes over the accessor, which may be NULL for want of memory. */
static ocsd_err_t add_accessor(struct dcd_handle *handle, struct dcd_accessor *accessor,
                               struct sl_region region)
{
    if (!accessor)
        return OCSD_ERR_MEM;

    handle->has_memory = true;
    accessor->handle = handle;
    region.user = accessor;
    ocsd_err_t error =
        SL_RESERVE(handle->accessors, 1) ? add_region(handle, accessor, region) : OCSD_ERR_MEM;
    if (error)
        free_accessor(accessor);
    else
        handle->accessors.items[handle->accessors.count++] = accessor;
    return error;
}

ocsd_err_t ocsd_dt_add_buffer_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                      ocsd_mem_space_acc_t spaces, const uint8_t *bytes,
                                      uint32_t size)
{
    if (!handle || !bytes || size < 4)
        return OCSD_ERR_INVALID_PARAM_VAL;
    return add_accessor(handle, calloc(1, sizeof(struct dcd_accessor)),
                        (struct sl_region){address, address + size - 1, bytes, .spaces = spaces,
                                           .may_change = true});
}

static ocsd_err_t add_callback(struct dcd_handle *handle, uint64_t first, uint64_t last,
                               uint8_t spaces, struct dcd_accessor callback)
{
    if (!handle || (!callback.read && !callback.read_for_id))
        return OCSD_ERR_INVALID_PARAM_VAL;

    struct dcd_accessor *accessor = malloc(sizeof *accessor);
    if (accessor)
        *accessor = callback;
    return add_accessor(
        handle, accessor,
        (struct sl_region){first, last, .read = read_by_callback, .spaces = spaces});
}

ocsd_err_t ocsd_dt_add_callback_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t first,
                                        ocsd_vaddr_t last, ocsd_mem_space_acc_t spaces,
                                        Fn_MemAcc_CB callback, const void *context)
{
    return add_callback(handle, first, last, spaces,
                        (struct dcd_accessor){.read = callback, .context = context});
}

ocsd_err_t ocsd_dt_add_callback_trcid_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t first,
                                              ocsd_vaddr_t last, ocsd_mem_space_acc_t spaces,
                                              Fn_MemAccID_CB callback, const void *context)
{
    return add_callback(handle, first, last, spaces,
                        (struct dcd_accessor){.read_for_id = callback, .context = context});
}

static bool map_file(struct dcd_accessor *accessor, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    void *bytes = MAP_FAILED;
    struct stat facts;

    if (descriptor < 0)
        return false;
    if (fstat(descriptor, &facts) == 0 && (uint64_t)facts.st_size == (size_t)facts.st_size) {
        accessor->file_size = (size_t)facts.st_size & ~(size_t)1;
        bytes = mmap(NULL, accessor->file_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    close(descriptor);
    accessor->file = bytes == MAP_FAILED ? NULL : bytes;
    accessor->path = strdup(path);
    return accessor->file && accessor->path;
}

/* No offset and no size stand for the whole file. False if the part is not in it. */
static bool place_part(const struct dcd_accessor *accessor, const ocsd_file_mem_region_t *part,
                       uint8_t spaces, struct sl_region *region)
{
    size_t size = part->file_offset || part->region_size ? part->region_size : accessor->file_size;

    if (!size || size > accessor->file_size || part->file_offset > accessor->file_size - size)
        return false;
    *region =
        (struct sl_region){part->start_address, part->start_address + size - 1,
                           (const uint8_t *)accessor->file + part->file_offset, .spaces = spaces};
    return true;
}

static bool is_placed_elsewhere(const struct dcd_handle *handle, const char *path, uint64_t address)
{
    SL_EACH (accessor, handle->accessors)
        if ((*accessor)->path && strcmp((*accessor)->path, path) == 0)
            return (*accessor)->regions.items[0].first != address;
    return false;
}

ocsd_err_t ocsd_dt_add_binfile_region_mem_acc(dcd_tree_handle_t handle,
                                              const ocsd_file_mem_region_t *regions, int count,
                                              ocsd_mem_space_acc_t spaces, const char *path)
{
    if (!handle || !regions || count < 1 || !path || !*path)
        return OCSD_ERR_INVALID_PARAM_VAL;
    if (is_placed_elsewhere(handle, path, regions->start_address))
        return OCSD_ERR_MEM_ACC_FILE_DIFF_RANGE;

    struct dcd_accessor *accessor = calloc(1, sizeof *accessor);
    struct sl_region region = {0};
    if (accessor && !(map_file(accessor, path) && place_part(accessor, regions, spaces, &region))) {
        free_accessor(accessor);
        return OCSD_ERR_NOT_INIT;
    }

    /* Clients rely on bad regions after the first being left out without an error. */
    ocsd_err_t error = add_accessor(handle, accessor, region);
    for (int i = 1; i < count && !error; i++)
        if (place_part(accessor, &regions[i], spaces, &region) &&
            add_region(handle, accessor, region) == OCSD_ERR_MEM)
            error = OCSD_ERR_MEM;
    return error;
}

ocsd_err_t ocsd_dt_add_binfile_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                       ocsd_mem_space_acc_t spaces, const char *path)
{
    return ocsd_dt_add_binfile_region_mem_acc(
        handle, &(ocsd_file_mem_region_t){.start_address = address}, 1, spaces, path);
}

static bool serves(const struct dcd_accessor *accessor, uint64_t address, unsigned spaces)
{
    SL_EACH (region, accessor->regions)
        if (region->first <= address && address <= region->last && (region->spaces & spaces))
            return true;
    return false;
}

ocsd_err_t ocsd_dt_remove_mem_acc(dcd_tree_handle_t handle, ocsd_vaddr_t address,
                                  ocsd_mem_space_acc_t spaces)
{
    struct dcd_handle *self = handle;

    if (!self || !self->has_memory)
        return self ? OCSD_ERR_NOT_INIT : OCSD_ERR_INVALID_PARAM_VAL;
    if (self->in_read)
        return OCSD_ERR_FAIL;
    for (size_t i = 0; i < self->accessors.count; i++) {
        struct dcd_accessor **accessor = &self->accessors.items[i];

        if (serves(*accessor, address, spaces)) {
            free_accessor(*accessor);
            memmove(accessor, accessor + 1,
                    (--self->accessors.count - i) * sizeof(struct dcd_accessor *));
            return rebuild_code(self);
        }
    }
    return OCSD_ERR_INVALID_PARAM_VAL;
}

ocsd_err_t ocsd_dt_set_mem_acc_cacheing(dcd_tree_handle_t handle, int enable, uint16_t page_size,
                                        int pages)
{
    struct dcd_handle *self = handle;
    bool valid = page_size >= 64 && page_size <= 16384 && pages >= 4 && pages <= 256;

    if (self && !self->has_memory)
        return OCSD_ERR_NOT_INIT;
    if (!self || (enable && !valid))
        return OCSD_ERR_INVALID_PARAM_VAL;
    self->tree.uncached = !enable;
    return OCSD_OK;
}

void ocsd_tl_log_mapped_mem_ranges(dcd_tree_handle_t handle)
{
    const struct dcd_handle *self = handle;

    if (!self || !self->has_memory)
        return;
    dcd_log_map_begin(self->tree.logger);
    SL_EACH (accessor, self->accessors)
        dcd_log_accessor(self->tree.logger, (*accessor)->regions.items, (*accessor)->regions.count,
                         (*accessor)->path);
    dcd_log_map_end(self->tree.logger);
}
