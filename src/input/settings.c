#include "input/settings.h"

#include "util/error.h"
#include "util/string.h"

#include <stdlib.h>

/* Takes "ID:" off the front of the text. False, with the text as it was, if it is not there. */
static bool read_id_prefix(const char **text, uint8_t *trace_id)
{
    uint64_t id;
    const char *end = sl_scan_number(*text, &id);

    if (!end || *end != ':' || id >= SL_TRACE_IDS)
        return false;
    *trace_id = (uint8_t)id;
    *text = end + 1;
    return true;
}

/* Such as "etm3,0x13:ptm". */
static enum sl_status read_protocols(struct sl_settings *settings, struct sl_error *error)
{
    for (const char *text = settings->options->protocol; text;) {
        struct sl_stated_for_id stated = {.is_protocol = true};
        bool for_id = read_id_prefix(&text, &stated.trace_id);
        size_t length = strcspn(text, ",");
        enum sl_protocol protocol;
        char name[32];

        snprintf(name, sizeof name, "%.*s", (int)SL_MIN(length, sizeof name - 1), text);
        if (!sl_parse_protocol(name, &protocol))
            return sl_fail(error, SL_ERR_ARGUMENT,
                           "--protocol %s: use etm3, ptm, etm4, ete, stm, itm or mtb",
                           settings->options->protocol);
        stated.value = protocol;
        if (for_id && !SL_APPEND(settings->for_ids, stated))
            return sl_fail_memory(error);
        settings->has_protocol |= !for_id;
        settings->protocol = for_id ? settings->protocol : protocol;
        text = text[length] ? text + length + 1 : NULL;
    }
    return SL_OK;
}

static enum sl_status read_layout(struct sl_settings *settings, struct sl_error *error)
{
    const struct sl_open_options *options = settings->options;
    uint64_t offset = 0, size = 0;

    if (options->frame_offset &&
        (!sl_parse_number(options->frame_offset, &offset) || offset > UINT32_MAX))
        return sl_fail(error, SL_ERR_ARGUMENT, "--frame-offset %s: give a number of bytes",
                       options->frame_offset);
    if (options->swap_bytes && (!sl_parse_number(options->swap_bytes, &size) ||
                                (size != 0 && size != 2 && size != 4 && size != 8)))
        return sl_fail(error, SL_ERR_ARGUMENT, "--swap-bytes %s: use 2, 4 or 8, or 0 for none",
                       options->swap_bytes);
    settings->has_frame_offset = options->frame_offset;
    settings->has_swap_size = options->swap_bytes;
    settings->frame_offset = (unsigned)offset;
    settings->swap_size = (unsigned)size;
    return SL_OK;
}

static enum sl_status read_names(struct sl_settings *settings, struct sl_error *error)
{
    const struct sl_open_options *options = settings->options;
    settings->has_framing = options->framing;
    settings->has_profile = options->core;

    if (options->framing && !sl_parse_framing(options->framing, &settings->framing))
        return sl_fail(error, SL_ERR_ARGUMENT, "--framing %s: use raw, coresight, tpiu or dstream",
                       options->framing);
    if (options->core && !sl_parse_core(options->core, &settings->profile))
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "--core %s: use a name such as Cortex-M7 or ARMv8-A, or just A, R or M",
                       options->core);
    return SL_OK;
}

static enum sl_status read_wire(struct sl_settings *settings, struct sl_error *error)
{
    const struct sl_open_options *options = settings->options;
    settings->has_wire = options->wire;
    settings->baud = options->baud ? sl_parse_rate(options->baud) : 0;

    if (options->wire && !sl_parse_wire(options->wire, &settings->wire))
        return sl_fail(error, SL_ERR_ARGUMENT, "--wire %s: use uart, manchester, parallel or oflow",
                       options->wire);
    if (options->baud && (!settings->baud || settings->baud > UINT32_MAX))
        return sl_fail(error, SL_ERR_ARGUMENT, "--baud %s: give bits a second, as 115200 or 2M",
                       options->baud);
    return SL_OK;
}

static enum sl_status read_register(struct sl_settings *settings, const char *text,
                                    struct sl_error *error)
{
    const char *equals = strchr(text, '='), *name = text;
    struct sl_stated_for_id stated = {0};
    bool for_id = read_id_prefix(&name, &stated.trace_id);
    enum sl_register reg;
    uint64_t value;

    if (!equals || !sl_parse_number(equals + 1 + strspn(equals + 1, " "), &value) ||
        value > UINT32_MAX)
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "--reg %s: write NAME=VALUE with a 32-bit value, such as TRCCONFIGR=0xc1",
                       text);
    if (!sl_parse_register(name, &reg))
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "--reg %s: no register of that name affects decoding", text);
    stated.reg = reg;
    stated.value = (uint32_t)value;
    if (for_id)
        return SL_APPEND(settings->for_ids, stated) ? SL_OK : sl_fail_memory(error);
    settings->regs[reg] = (uint32_t)value;
    settings->stated_regs |= UINT32_C(1) << reg;
    return SL_OK;
}

static enum sl_status map_stated_image(struct sl_stated_image *stated, struct sl_error *error)
{
    struct sl_image *image = stated->image;
    SL_TRY(sl_image_map(image, image->name, error));
    SL_TRY(sl_image_read_elf(image, error));

    if (!image->size)
        return sl_fail(error, SL_ERR_FORMAT, "%s: the file is empty", image->name);
    if (image->foreign)
        return sl_fail(error, SL_ERR_FORMAT, "%s: is not built for Arm", image->name);
    if (image->state != SL_IMAGE_ELF && !stated->has_address)
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "--image %s: not a whole ELF file, so give its address as FILE@ADDRESS",
                       image->name);
    return SL_OK;
}

/* The "@" before the address, or NULL. */
static const char *address_mark(const char *text)
{
    return sl_is_regular_file(text) ? NULL : strrchr(sl_base_name(text), '@');
}

char *sl_image_option_path(const char *text)
{
    const char *at = address_mark(text);
    return at ? strndup(text, (size_t)(at - text)) : strdup(text);
}

enum sl_status sl_settings_add_image(struct sl_settings *settings, const char *text,
                                     struct sl_capture *capture, struct sl_error *error)
{
    const char *at = address_mark(text);
    struct sl_stated_image stated = {.has_address = at};
    if (at && !sl_parse_number(at + 1, &stated.address))
        return sl_fail(error, SL_ERR_ARGUMENT,
                       "--image %s: write the address in hex with 0x, as in FILE@0x8000", text);

    stated.image = sl_capture_add_image(capture, text);
    if (!stated.image || !SL_APPEND(settings->images, stated))
        return sl_fail_memory(error);
    if (at)
        stated.image->name[at - text] = '\0';
    SL_TRY(map_stated_image(&stated, error));
    return sl_capture_check_address(capture, stated.image->name, stated.address, error);
}

enum sl_status sl_settings_read(struct sl_settings *settings, const struct sl_open_options *options,
                                struct sl_capture *capture, struct sl_error *error)
{
    *settings = (struct sl_settings){.options = options};
    SL_TRY(read_protocols(settings, error));
    SL_TRY(read_names(settings, error));
    SL_TRY(read_wire(settings, error));
    SL_TRY(read_layout(settings, error));
    SL_EACH (text, options->regs)
        SL_TRY(read_register(settings, *text, error));
    SL_EACH (text, options->images)
        SL_TRY(sl_settings_add_image(settings, *text, capture, error));
    return SL_OK;
}

void sl_settings_release(struct sl_settings *settings)
{
    free(settings->for_ids.items);
    free(settings->images.items);
}

struct sl_settings sl_settings_for(const struct sl_settings *settings, uint8_t trace_id)
{
    struct sl_settings own = *settings;

    SL_EACH (stated, settings->for_ids) {
        if (stated->trace_id == trace_id && stated->is_protocol) {
            own.has_protocol = true;
            own.protocol = (enum sl_protocol)stated->value;
        } else if (stated->trace_id == trace_id) {
            own.stated_regs |= UINT32_C(1) << stated->reg;
            own.regs[stated->reg] = stated->value;
        }
    }
    return own;
}

void sl_settings_apply(const struct sl_settings *all, struct sl_source *source)
{
    struct sl_settings own = sl_settings_for(all, source->trace_id);
    const struct sl_settings *settings = &own;

    if (settings->has_protocol && settings->protocol != source->protocol) {
        struct sl_source typical = sl_source_default(settings->protocol);
        source->protocol = settings->protocol;
        for (size_t i = 0; i < SL_REG_COUNT; i++)
            if (!source->regs[i])
                source->regs[i] = typical.regs[i];
    }
    for (unsigned reg = 0; reg < SL_COUNT_OF(settings->regs); reg++)
        if (sl_bit(settings->stated_regs, reg))
            sl_source_set_register(source, (enum sl_register)reg, settings->regs[reg]);
    if (settings->has_profile)
        source->profile = settings->profile;
}

struct sl_source sl_settings_source(const struct sl_settings *settings, uint8_t trace_id)
{
    struct sl_settings own = sl_settings_for(settings, trace_id);
    struct sl_source config = sl_source_default(own.has_protocol ? own.protocol : SL_PROTOCOL_ETM4);

    config.trace_id = trace_id;
    sl_settings_apply(settings, &config);
    if (!settings->has_profile)
        config.profile = sl_infer_profile(&config);
    return config;
}

bool sl_settings_declare_ids(const struct sl_settings *settings)
{
    return settings->options->ids.count || sl_settings_source(settings, 0).trace_id;
}

bool sl_settings_select(const struct sl_settings *settings, uint8_t trace_id)
{
    const struct sl_open_options *options = settings->options;
    return !options->ids.count || memchr(options->ids.items, trace_id, options->ids.count);
}

enum sl_status sl_settings_place_dumps(const struct sl_settings *settings, struct sl_code *code,
                                       struct sl_error *error)
{
    SL_EACH (stated, settings->images)
        if (stated->image->state == SL_IMAGE_RAW)
            SL_TRY(sl_image_place(stated->image, stated->address, SL_SPACE_ANY, code, error));
    return SL_OK;
}

enum sl_status sl_settings_place_elf_files(const struct sl_settings *settings, struct sl_code *code,
                                           struct sl_error *error)
{
    SL_EACH (stated, settings->images) {
        const struct sl_image *image = stated->image;
        bool floats = !stated->has_address && image->position_independent;
        if (image->state == SL_IMAGE_ELF)
            SL_TRY(sl_image_place(image, floats ? sl_image_find_bias(image, code) : stated->address,
                                  SL_SPACE_ANY, code, error));
    }
    return SL_OK;
}
