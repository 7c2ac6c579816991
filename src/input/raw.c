#include "input/raw.h"

#include "util/error.h"

static enum sl_status add_source(struct sl_capture *capture, const struct sl_source *config,
                                 const struct sl_settings *settings, const struct sl_code *code,
                                 struct sl_error *error)
{
    SL_EACH (source, capture->sources)
        if (source->config.trace_id == config->trace_id)
            return SL_OK;

    char name[16];
    snprintf(name, sizeof name, "source_0x%02x", config->trace_id);
    bool added = sl_capture_add_source(capture, 0, config, name, settings->options->core, code);
    return added ? SL_OK : sl_fail_memory(error);
}

static enum sl_status add_stated_sources(struct sl_capture *capture,
                                         const struct sl_settings *settings,
                                         const struct sl_code *code, struct sl_error *error)
{
    if (!settings->has_protocol || !settings->has_framing)
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "%s: a raw buffer needs --protocol and --framing, as in "
                       "--protocol etm4 --framing coresight --id 0x10",
                       capture->path);
    if (settings->framing == SL_FRAMING_RAW && settings->options->ids.count > 1)
        return sl_fail(error, SL_ERR_ARGUMENT, "--framing raw holds one source, so give one --id");

    struct sl_source config = sl_source_default(settings->protocol);
    sl_settings_apply(settings, &config);
    if (!settings->has_profile)
        config.profile = sl_infer_profile(&config);

    SL_EACH (id, settings->options->ids) {
        config.trace_id = *id;
        SL_TRY(add_source(capture, &config, settings, code, error));
    }
    return add_source(capture, &config, settings, code, error);
}

enum sl_status sl_raw_open(struct sl_capture *capture, struct sl_file bytes,
                           const struct sl_settings *settings, struct sl_error *error)
{
    struct sl_fragment whole = {.data = bytes.data, .size = bytes.size};
    struct sl_buffer *buffer = sl_capture_add_buffer(capture, sl_base_name(capture->path),
                                                     capture->path, settings->framing);
    struct sl_code *code = sl_capture_add_code(capture);
    if (!buffer || !code || (whole.size && !SL_APPEND(buffer->fragments, whole)))
        return sl_fail_memory(error);

    capture->kind = "raw";
    SL_TRY(sl_settings_place_dumps(settings, code, error));
    SL_TRY(sl_settings_place_elf_files(settings, code, error));
    return add_stated_sources(capture, settings, code, error);
}
