#include "output/listing/track.h"

#include "output/escape.h"
#include "output/fields.h"

enum { LONGEST_THREAD_NAME = 64, THREAD_WIDTH = 18, NANOSECONDS = 1000000000 };

static const char *thread_name(const struct sl_track *track)
{
    const struct sl_thread *thread = sl_capture_thread(track->capture, track->context.thread);
    return thread && thread->name && *thread->name ? thread->name : NULL;
}

static char *put_name(char *out, const char *name, enum sl_escaping escaping)
{
    return sl_put_escaped(out, name, strnlen(name, LONGEST_THREAD_NAME), escaping);
}

static char *put_text_origin(char *out, const struct sl_track *track, const char *name)
{
    const struct sl_context *context = &track->context;

    if (track->names_source)
        out = sl_put_decimal(sl_put(out, "#"), track->source);
    out = sl_put(out, "  ");
    if (context->thread >= 0) {
        char *end = name ? sl_put(put_name(out, name, SL_FOR_TERMINAL), "/") : out;
        return sl_pad(out, sl_put(sl_put_decimal(end, (uint64_t)context->thread), "  "),
                      THREAD_WIDTH);
    }
    if (context->has_context_id)
        return sl_put(sl_put_hex(sl_put(out, "ctx 0x"), context->context_id, 8), "  ");
    return out;
}

static char *put_json_origin(char *out, const struct sl_track *track, const char *name)
{
    const struct sl_context *context = &track->context;
    struct sl_fields fields = {out, true};

    if (track->names_source)
        sl_field_number(&fields, "source", track->source);
    if (context->thread >= 0)
        sl_field_number(&fields, "thread", (uint64_t)context->thread);
    else if (context->has_context_id)
        sl_field_number(&fields, "thread", context->context_id);
    if (name)
        fields.at = put_name(sl_put(fields.at, ",\"thread_name\":"), name, SL_FOR_JSON);
    return sl_put(fields.at, ",");
}

static char *put_origin(char *out, const struct sl_track *track, const char *name)
{
    uint8_t trace_id = track->capture->sources.items[track->source].config.trace_id;

    if (track->listing->format == SL_LIST_JSONL)
        return put_json_origin(sl_put_decimal(sl_put(out, "{\"trace_id\":"), trace_id), track,
                               name);
    out = sl_put_hex(sl_put(out, "0x"), trace_id, 2);
    return track->listing->format == SL_LIST_CSV ? sl_put(out, ",")
                                                 : put_text_origin(out, track, name);
}

static void update_time(struct sl_track *track)
{
    const struct sl_listing *listing = track->listing;
    const struct sl_clock *clock = &track->capture->clock;
    uint64_t time = track->time ? sl_clock_nanoseconds(clock, track->time) : 0;
    char *out = track->prefix + track->size_before_time;

    if (track->time && listing->format == SL_LIST_JSONL)
        out = sl_put(sl_put_decimal(sl_put(out, "\"time\":"), time), ",");
    else if (track->time && listing->format == SL_LIST_TEXT)
        out = sl_put(clock->known ? sl_put_quotient(out, time, NANOSECONDS)
                                  : sl_put_decimal(out, time),
                     "  ");
    track->prefix_size = (size_t)(out - track->prefix);
    track->time_is_selected = sl_filter_has_time(&listing->filter, track->capture, track->time);
}

static void update_origin(struct sl_track *track)
{
    const char *name = thread_name(track);

    track->size_before_time = (size_t)(put_origin(track->prefix, track, name) - track->prefix);
    track->thread_is_selected =
        sl_filter_has_thread(&track->listing->filter, track->capture, &track->context);
    update_time(track);
}

bool sl_trace_ids_repeat(const struct sl_capture *capture)
{
    bool seen[UINT8_MAX + 1] = {false};

    for (size_t i = 0; i < capture->sources.count; i++) {
        uint8_t trace_id = capture->sources.items[i].config.trace_id;
        if (seen[trace_id])
            return true;
        seen[trace_id] = true;
    }
    return false;
}

void sl_track_init(struct sl_track *track, const struct sl_listing *listing,
                   const struct sl_capture *capture, uint32_t source, bool names_source)
{
    *track = (struct sl_track){.context = {.process = -1, .thread = -1},
                               .listing = listing,
                               .capture = capture,
                               .source = source,
                               .names_source = names_source};
    update_origin(track);
}

void sl_track_set_context(struct sl_track *track, const struct sl_context *context)
{
    const struct sl_context *old = &track->context;
    bool changed = old->thread != context->thread || old->process != context->process ||
                   old->context_id != context->context_id ||
                   old->has_context_id != context->has_context_id;

    track->context = *context;
    if (changed)
        update_origin(track);
}

void sl_track_set_time(struct sl_track *track, uint64_t time)
{
    if (time != track->time) {
        track->time = time;
        update_time(track);
    }
}
