#include "input/capture.h"

#include "util/error.h"
#include "util/string.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_WARNINGS = 200 };

struct sl_capture *sl_capture_new(const char *path, const char *kind)
{
    struct sl_capture *capture = calloc(1, sizeof *capture);
    char *copy = strdup(path);
    if (!capture || !copy) {
        free(capture);
        free(copy);
        return NULL;
    }
    capture->path = copy;
    capture->kind = kind;
    return capture;
}

static void release_source(struct sl_capture_source *source)
{
    free(source->name);
    free(source->core);
}

void sl_capture_close(struct sl_capture *capture)
{
    if (!capture)
        return;
    for (size_t i = capture->owned.count; i--;)
        capture->owned.items[i].release(capture->owned.items[i].resource);
    SL_EACH (buffer, capture->buffers) {
        free(buffer->name);
        free(buffer->path);
        free(buffer->fragments.items);
        free(buffer->slips.items);
    }
    SL_EACH (source, capture->sources)
        release_source(source);
    SL_EACH (source, capture->left_out)
        release_source(source);
    SL_EACH (code, capture->code_maps)
        sl_code_free(*code);
    SL_EACH (image, capture->images)
        sl_image_free(*image);
    SL_EACH (thread, capture->threads)
        free(thread->name);
    SL_EACH (warning, capture->warnings)
        free(*warning);
    SL_EACH (file, capture->files)
        sl_file_unmap(file);
    free(capture->owned.items);
    free(capture->buffers.items);
    free(capture->sources.items);
    free(capture->left_out.items);
    free(capture->inferred);
    free(capture->code_maps.items);
    free(capture->images.items);
    free(capture->threads.items);
    free(capture->warnings.items);
    free(capture->files.items);
    free(capture->path);
    free(capture);
}

size_t sl_capture_source_count(const struct sl_capture *capture)
{
    return capture->sources.count;
}

const struct sl_source *sl_capture_source(const struct sl_capture *capture, size_t index)
{
    return index < capture->sources.count ? &capture->sources.items[index].config : NULL;
}

uint64_t sl_clock_nanoseconds(const struct sl_clock *clock, uint64_t timestamp)
{
    if (!clock->known)
        return timestamp;
    uint64_t count = clock->base + ((timestamp - clock->base) & clock->mask);
    return clock->zero + (count >> clock->shift) * clock->multiplier +
           (((count & sl_low_mask(clock->shift)) * clock->multiplier) >> clock->shift);
}

static int compare_thread_id(const void *id, const void *thread)
{
    return SL_COMPARE(*(const int32_t *)id, ((const struct sl_thread *)thread)->thread);
}

const struct sl_thread *sl_capture_thread(const struct sl_capture *capture, int32_t thread)
{
    if (!capture->threads.count)
        return NULL;
    return bsearch(&thread, capture->threads.items, capture->threads.count,
                   sizeof(struct sl_thread), compare_thread_id);
}

struct sl_buffer *sl_capture_add_buffer(struct sl_capture *capture, const char *name,
                                        const char *path, enum sl_framing framing)
{
    struct sl_buffer buffer = {.name = strdup(name), .path = strdup(path), .framing = framing};
    if (buffer.name && buffer.path && SL_APPEND(capture->buffers, buffer))
        return &SL_LAST(capture->buffers);
    free(buffer.name);
    free(buffer.path);
    return NULL;
}

bool sl_buffer_split(struct sl_buffer *buffer, uint64_t offset, enum sl_fragment_start start)
{
    struct sl_fragment *last = &SL_LAST(buffer->fragments);
    if (offset <= last->offset || offset - last->offset >= last->size)
        return true;

    size_t kept = (size_t)(offset - last->offset);
    struct sl_fragment rest = {last->data + kept, last->size - kept, offset, start};
    last->size = kept;
    return SL_APPEND(buffer->fragments, rest);
}

struct sl_capture_source *sl_capture_add_source(struct sl_capture *capture, uint32_t buffer,
                                                const struct sl_source *config, const char *name,
                                                const char *core, const struct sl_code *code)
{
    struct sl_capture_source source = {.config = *config,
                                       .buffer = buffer,
                                       .name = strdup(name),
                                       .core = core ? strdup(core) : NULL,
                                       .cpu = -1,
                                       .core_number = -1,
                                       .chooser.user = code};
    if (source.name && (source.core || !core) && SL_APPEND(capture->sources, source))
        return &SL_LAST(capture->sources);
    free(source.name);
    free(source.core);
    return NULL;
}

static bool move_source(sl_source_list *from, size_t index, sl_source_list *to)
{
    if (!SL_APPEND(*to, from->items[index]))
        return false;
    from->count--;
    memmove(from->items + index, from->items + index + 1,
            (from->count - index) * sizeof *from->items);
    return true;
}

bool sl_capture_leave_out(struct sl_capture *capture, size_t index)
{
    return move_source(&capture->sources, index, &capture->left_out);
}

bool sl_capture_take_in(struct sl_capture *capture, size_t index)
{
    return move_source(&capture->left_out, index, &capture->sources);
}

struct sl_code *sl_capture_add_code(struct sl_capture *capture)
{
    struct sl_code *code = sl_code_new();
    if (code && SL_APPEND(capture->code_maps, code))
        return code;
    sl_code_free(code);
    return NULL;
}

struct sl_image *sl_capture_add_image(struct sl_capture *capture, const char *name)
{
    struct sl_image *image = sl_image_new(name);
    if (image && SL_APPEND(capture->images, image)) {
        image->index = (uint32_t)capture->images.count - 1;
        return image;
    }
    sl_image_free(image);
    return NULL;
}

bool sl_capture_own(struct sl_capture *capture, void (*release)(void *resource), void *resource)
{
    if (SL_APPEND(capture->owned, (struct sl_owned){release, resource}))
        return true;
    release(resource);
    return false;
}

bool sl_capture_own_file(struct sl_capture *capture, struct sl_file file)
{
    if (SL_APPEND(capture->files, file))
        return true;
    sl_file_unmap(&file);
    return false;
}

enum sl_status sl_capture_map(struct sl_capture *capture, const char *path, struct sl_file *file,
                              struct sl_error *error)
{
    SL_TRY(sl_file_map(path, file, error));
    return sl_capture_own_file(capture, *file) ? SL_OK : sl_fail_memory(error);
}

enum sl_status sl_capture_map_scratch(struct sl_capture *capture, FILE *scratch,
                                      struct sl_file *file, struct sl_error *error)
{
    SL_TRY(sl_scratch_map(scratch, file, error));
    return sl_capture_own_file(capture, *file) ? SL_OK : sl_fail_memory(error);
}

enum sl_status sl_capture_warn(struct sl_capture *capture, struct sl_error *error,
                               const char *format, ...)
{
    if (capture->warnings.count > MAX_WARNINGS)
        return SL_OK;

    va_list arguments;
    va_start(arguments, format);
    char *text = capture->warnings.count < MAX_WARNINGS ? sl_vformat(format, arguments)
                                                        : strdup("further warnings are left out");
    va_end(arguments);
    if (!text)
        return sl_fail_memory(error);

    bool repeated = false;
    SL_EACH (warning, capture->warnings)
        repeated |= strcmp(*warning, text) == 0;
    if (!repeated && SL_APPEND(capture->warnings, text))
        return SL_OK;
    free(text);
    return repeated ? SL_OK : sl_fail_memory(error);
}

enum sl_status sl_capture_mark_incomplete(struct sl_capture *capture, enum sl_status warned)
{
    if (warned == SL_OK && !capture->incompleteness)
        capture->incompleteness = SL_LAST(capture->warnings);
    return warned;
}

enum sl_status sl_capture_check_address(struct sl_capture *capture, const char *name,
                                        uint64_t address, struct sl_error *error)
{
    if (!(address & 1))
        return SL_OK;
    return sl_capture_warn(capture, error,
                           "%s: the odd address 0x%" PRIx64 " looks like a Thumb entry point, "
                           "not a load address; try 0x%" PRIx64,
                           name, address, address - 1);
}
