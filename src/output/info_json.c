#include "output/info.h"
#include "protocol/features.h"

void sl_json_name_source(struct sl_json *json, const struct sl_capture_source *source)
{
    sl_json_number(json, "trace_id", source->config.trace_id);
    sl_json_text(json, "protocol", sl_protocol_name(source->config.protocol));
    sl_json_text(json, "name", source->name);
    if (source->cpu >= 0)
        sl_json_number(json, "cpu", (uint64_t)source->cpu);
}

void sl_json_build_id(struct sl_json *json, const struct sl_image *image)
{
    char id[SL_BUILD_ID_TEXT_SIZE];

    sl_json_text(json, "build_id",
                 image->build_id.size ? sl_build_id_text(&image->build_id, id) : NULL);
}

void sl_json_name_image(struct sl_json *json, const struct sl_image *image)
{
    sl_json_text(json, "image", image->name);
    sl_json_text(json, "state", sl_image_state_name(image->state));
    sl_json_text(json, "path", image->path);
    sl_json_build_id(json, image);
}

static void write_buffer(struct sl_json *json, const struct sl_capture *capture, size_t index)
{
    const struct sl_buffer *buffer = &capture->buffers.items[index];

    sl_json_text(json, "name", buffer->name);
    sl_json_text(json, "path", buffer->path);
    sl_json_text(json, "framing", sl_framing_name(buffer->framing));
    sl_json_number(json, "bytes", sl_buffer_size(buffer));
    sl_json_number(json, "fragments", buffer->fragments.count);
    sl_json_number(json, "losses", sl_buffer_losses(buffer));
    sl_json_flag(json, "live", buffer->live.read != NULL);
}

static void write_source(struct sl_json *json, const struct sl_capture *capture, size_t index)
{
    const struct sl_capture_source *source = &capture->sources.items[index];

    sl_json_name_source(json, source);
    sl_json_text(json, "core", source->core);
    sl_json_number(json, "buffer", source->buffer);
    sl_json_open(json, "features", '[');
    for (unsigned feature = 0; feature < SL_FEATURE_COUNT; feature++) {
        if (sl_source_has(&source->config, feature))
            sl_json_text(json, NULL, sl_feature_name(feature));
    }
    sl_json_close(json, ']');
    sl_json_open(json, "registers", '{');
    for (unsigned reg = 0; reg < SL_REG_COUNT; reg++) {
        if (source->config.regs[reg])
            sl_json_hex(json, sl_register_name(reg), source->config.regs[reg]);
    }
    sl_json_close(json, '}');
}

static void write_image(struct sl_json *json, const struct sl_capture *capture, size_t index)
{
    sl_json_name_image(json, capture->images.items[index]);
    sl_json_number(json, "bytes", capture->images.items[index]->size);
}

static void write_thread(struct sl_json *json, const struct sl_capture *capture, size_t index)
{
    const struct sl_thread *thread = &capture->threads.items[index];

    sl_json_number(json, "thread", (uint32_t)thread->thread);
    if (thread->process >= 0)
        sl_json_number(json, "process", (uint64_t)thread->process);
    sl_json_text(json, "name", thread->name);
}

static void write_list(struct sl_json *json, const struct sl_capture *capture, const char *key,
                       size_t count,
                       void (*write)(struct sl_json *, const struct sl_capture *, size_t))
{
    sl_json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        sl_json_open(json, NULL, '{');
        write(json, capture, i);
        sl_json_close(json, '}');
    }
    sl_json_close(json, ']');
}

void sl_write_info_json(FILE *out, const struct sl_capture *capture)
{
    struct sl_json json = {.out = out};

    sl_json_open(&json, NULL, '{');
    sl_json_text(&json, "path", capture->path);
    sl_json_text(&json, "kind", capture->kind);
    sl_json_text(&json, "time_unit", capture->clock.known ? "nanoseconds" : "ticks");
    write_list(&json, capture, "buffers", capture->buffers.count, write_buffer);
    write_list(&json, capture, "sources", capture->sources.count, write_source);
    write_list(&json, capture, "images", capture->images.count, write_image);
    write_list(&json, capture, "threads", capture->threads.count, write_thread);
    sl_json_close(&json, '}');
}
