#include "input/infer/options.h"

#include "input/infer/knobs.h"
#include "util/error.h"

#include <inttypes.h>
#include <stdlib.h>

const char *sl_protocol_option(enum sl_protocol protocol)
{
    static const char *const names[SL_PROTOCOL_COUNT] = {
        [SL_PROTOCOL_ETM3] = "etm3", [SL_PROTOCOL_PTM] = "ptm", [SL_PROTOCOL_ETM4] = "etm4",
        [SL_PROTOCOL_ETE] = "ete",   [SL_PROTOCOL_STM] = "stm", [SL_PROTOCOL_ITM] = "itm",
        [SL_PROTOCOL_MTB] = "mtb"};
    return names[protocol];
}

void sl_add_register_options(struct sl_phrase *phrase, const struct sl_source *from,
                             const struct sl_source *to, bool for_id)
{
    char prefix[8] = "";

    if (for_id)
        snprintf(prefix, sizeof prefix, "0x%02x:", to->trace_id);
    for (enum sl_register reg = 0; reg < SL_REG_COUNT; reg++)
        if (from->regs[reg] != to->regs[reg])
            sl_say(phrase, " --reg %s%s=0x%" PRIx32, prefix, sl_register_name(reg), to->regs[reg]);
    if (from->profile != to->profile && !for_id)
        sl_say(phrase, " --core %c", "ARM"[to->profile]);
}

static bool are_alike(const struct sl_capture *capture, bool registers_too)
{
    const struct sl_source *first = &capture->sources.items[0].config;

    SL_EACH (source, capture->sources)
        if (source->config.protocol != first->protocol ||
            (registers_too && memcmp(source->config.regs, first->regs, sizeof first->regs) != 0))
            return false;
    return true;
}

static void add_protocols(struct sl_phrase *phrase, const struct sl_capture *capture)
{
    enum sl_protocol first = capture->sources.items[0].config.protocol;

    sl_say(phrase, " --protocol %s", sl_protocol_option(first));
    SL_EACH (source, capture->sources)
        if (source->config.protocol != first)
            sl_say(phrase, ",0x%02x:%s", source->config.trace_id,
                   sl_protocol_option(source->config.protocol));
}

static void add_registers(struct sl_phrase *phrase, const struct sl_capture *capture,
                          const struct sl_settings *stated)
{
    bool alike = are_alike(capture, true);

    for (size_t i = 0; i < (alike ? 1 : capture->sources.count); i++) {
        const struct sl_source *config = &capture->sources.items[i].config;
        struct sl_source typical = sl_source_default(config->protocol);

        typical.trace_id = config->trace_id;
        sl_settings_apply(stated, &typical);
        sl_add_register_options(phrase, &typical, config, !alike);
    }
}

enum sl_status sl_note_inferred(struct sl_capture *capture, struct sl_layout layout,
                                const struct sl_settings *stated, struct sl_error *error)
{
    struct sl_phrase phrase = {0};

    if (!stated->has_framing)
        sl_say(&phrase, " --framing %s", sl_framing_name(layout.framing));
    if (layout.frame_offset && !stated->has_frame_offset)
        sl_say(&phrase, " --frame-offset %u", layout.frame_offset);
    if (layout.swap_size && !stated->has_swap_size)
        sl_say(&phrase, " --swap-bytes %u", layout.swap_size);
    if (layout.framing != SL_FRAMING_RAW && !stated->options->ids.count)
        SL_EACH (source, capture->sources)
            sl_say(&phrase, "%s0x%02x", source == capture->sources.items ? " --id " : ",",
                   source->config.trace_id);
    if (!stated->has_protocol)
        add_protocols(&phrase, capture);
    add_registers(&phrase, capture, stated);

    if (phrase.text)
        memmove(phrase.text, phrase.text + 1, strlen(phrase.text));
    capture->inferred = phrase.text;
    return phrase.failed ? sl_fail_memory(error) : SL_OK;
}

void sl_say_doubts(struct sl_phrase *phrase, const struct sl_fit *fit)
{
    const char *separator = "";

    for (enum sl_protocol protocol = 0; protocol < SL_PROTOCOL_COUNT; protocol++) {
        if (!sl_bit(fit->rivals, protocol))
            continue;
        sl_say(phrase, "%swhether it is %s or %s", separator,
               sl_protocol_name(fit->config.protocol), sl_protocol_name(protocol));
        separator = ", ";
    }
    for (unsigned k = 0; k < sl_knob_count; k++) {
        if (!sl_bit(fit->undecided, k))
            continue;
        sl_say(phrase, "%s%s (%s)", separator, sl_knobs[k].name,
               sl_knobs[k].field.width ? sl_register_name(sl_knobs[k].field.reg) : "--core");
        separator = ", ";
    }
}

enum sl_status sl_warn_of_doubts(struct sl_capture *capture, const struct sl_fit *fit,
                                 struct sl_error *error)
{
    struct sl_phrase doubts = {0};

    sl_say_doubts(&doubts, fit);
    enum sl_status status = doubts.failed ? sl_fail_memory(error) : SL_OK;
    if (doubts.text)
        status = sl_capture_warn(capture, error,
                                 "ID 0x%02x: could not infer %s; the likeliest is assumed%s",
                                 fit->config.trace_id, doubts.text,
                                 fit->score.ranges ? "" : ", and the code would help to tell");
    free(doubts.text);
    return status;
}
