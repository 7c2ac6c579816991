#include "output/escape.h"
#include "output/info.h"
#include "output/number.h"
#include "protocol/features.h"

#include <inttypes.h>
#include <stdlib.h>

enum { REGISTERS_IN_A_LINE = 4 };

/* Writes nothing if there is no name. */
static void write_name(FILE *out, const char *label, const char *name)
{
    if (name) {
        fputs(label, out);
        sl_write_escaped(out, name, SL_FOR_TERMINAL);
    }
}

static void write_registers(FILE *out, const struct sl_source *config)
{
    unsigned written = 0;

    for (unsigned reg = 0; reg < SL_REG_COUNT; reg++) {
        if (config->regs[reg])
            fprintf(out, "%s %s=0x%" PRIx32, written++ % REGISTERS_IN_A_LINE ? "" : "\n       ",
                    sl_register_name(reg), config->regs[reg]);
    }
}

static void write_source(FILE *out, const struct sl_capture_source *source)
{
    const char *separator = "\n        with ";

    fprintf(out, "  0x%02x  %s", source->config.trace_id,
            sl_protocol_name(source->config.protocol));
    write_name(out, " ", source->name);
    write_name(out, ", ", source->core);
    if (source->cpu >= 0)
        fprintf(out, ", CPU %d", source->cpu);
    for (unsigned feature = 0; feature < SL_FEATURE_COUNT; feature++) {
        if (sl_source_has(&source->config, feature)) {
            fprintf(out, "%s%s", separator, sl_feature_name(feature));
            separator = ", ";
        }
    }
    write_registers(out, &source->config);
    fputc('\n', out);
}

static void write_buffer(FILE *out, const struct sl_capture *capture, size_t index)
{
    const struct sl_buffer *buffer = &capture->buffers.items[index];
    uint64_t losses = sl_buffer_losses(buffer);

    write_name(out, "\nBuffer ", buffer->name);
    fprintf(out, ": %s%s, %s framing", buffer->live.read ? "live after " : "",
            sl_byte_size(sl_buffer_size(buffer)).text, sl_framing_name(buffer->framing));
    if (buffer->fragments.count > 1)
        fprintf(out, ", %s fragments", sl_grouped(buffer->fragments.count).text);
    if (losses)
        fprintf(out, ", trace lost in %s place%s", sl_grouped(losses).text, sl_plural(losses));
    write_name(out, ", in ", buffer->path);
    fputc('\n', out);
    for (size_t i = 0; i < capture->sources.count; i++) {
        if (capture->sources.items[i].buffer == index)
            write_source(out, &capture->sources.items[i]);
    }
}

static void write_image(FILE *out, const struct sl_image *image, const struct sl_region *region)
{
    char id[SL_BUILD_ID_TEXT_SIZE];

    fprintf(out, "  %-11s", sl_image_state_name(image->state));
    write_name(out, " ", image->name);
    if (region)
        fprintf(out, ", at 0x%" PRIx64 "-0x%" PRIx64, region->first, region->last);
    if (image->build_id.size)
        fprintf(out, "\n%14sbuild ID %s", "", sl_build_id_text(&image->build_id, id));
    if (image->path && image->state != SL_IMAGE_RAW && strcmp(image->path, image->name) != 0)
        write_name(out, "\n              found at ", image->path);
    fputc('\n', out);
}

/* Each is shown where it is first mapped; other processes may have it elsewhere. */
static bool write_images(FILE *out, const struct sl_capture *capture)
{
    const struct sl_region **first = calloc(capture->images.count + 1, sizeof(void *));
    if (!first)
        return false;

    SL_EACH (code, capture->code_maps) {
        SL_EACH (region, (*code)->regions)
            if (region->image && !first[region->image->index])
                first[region->image->index] = region;
    }
    fputs(capture->images.count ? "\nCode\n" : "\nNo code\n", out);
    SL_EACH (image, capture->images)
        write_image(out, *image, first[(*image)->index]);
    free(first);
    return true;
}

static void write_thread(FILE *out, const struct sl_thread *thread)
{
    fprintf(out, "  %7" PRId32 "/%-7" PRId32, thread->process, thread->thread);
    write_name(out, " ", thread->name);
    fputc('\n', out);
}

bool sl_write_info_text(FILE *out, const struct sl_capture *capture)
{
    write_name(out, "", capture->path);
    fprintf(out, ": %s, %zu source%s%s\n", capture->kind, capture->sources.count,
            sl_plural(capture->sources.count),
            capture->clock.known ? ", timestamps on the recorder's clock" : "");
    for (size_t i = 0; i < capture->buffers.count; i++)
        write_buffer(out, capture, i);
    if (!write_images(out, capture))
        return false;
    if (capture->threads.count)
        fputs("\nThreads (process/thread)\n", out);
    for (size_t i = 0; i < capture->threads.count; i++)
        write_thread(out, &capture->threads.items[i]);
    return true;
}
