/* Each CPU's trace unit, and which of them write to each buffer. */
#include "input/perf/history.h"

#include <inttypes.h>

enum { KIND_CORESIGHT = 3, NEWEST_VERSION = 2, MAX_UNITS = 4096, VIRTUAL_COUNTER = 1 };

struct layout {
    uint64_t magic;
    enum sl_protocol protocol;
    unsigned count; /* of registers; the source of timestamps may follow them */
    enum sl_register registers[8];
};

#define ETM4_REGISTERS                                                                             \
    SL_REG_TRCCONFIGR, SL_REG_TRACE_ID, SL_REG_TRCIDR0, SL_REG_TRCIDR1, SL_REG_TRCIDR2,            \
        SL_REG_TRCIDR8, SL_REG_TRCAUTHSTATUS

static const struct layout LAYOUTS[] = {
    {0x3030303030303030,
     SL_PROTOCOL_ETM3,
     4,
     {SL_REG_ETMCR, SL_REG_TRACE_ID, SL_REG_ETMCCER, SL_REG_ETMIDR}},
    {0x4040404040404040, SL_PROTOCOL_ETM4, 7, {ETM4_REGISTERS}},
    {0x5050505050505050, SL_PROTOCOL_ETE, 8, {ETM4_REGISTERS, SL_REG_TRCDEVARCH}},
};

static uint64_t take_word(struct sl_file *words)
{
    uint64_t word = words->size >= 8 ? sl_load64(words->data) : 0;
    *words = sl_file_rest(*words, 8);
    return word;
}

static bool read_unit(struct sl_file *words, uint64_t version, struct sl_perf_unit *unit)
{
    uint64_t magic = take_word(words);
    const struct layout *layout = NULL;
    for (size_t i = 0; i < SL_COUNT_OF(LAYOUTS); i++)
        if (LAYOUTS[i].magic == magic)
            layout = &LAYOUTS[i];
    if (!layout)
        return false;

    *unit = (struct sl_perf_unit){(int32_t)take_word(words), sl_source_default(layout->protocol),
                                  false};
    uint64_t count = version ? take_word(words) : layout->count;
    if (count > words->size / 8 || count < 4)
        return false;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t value = take_word(words);
        if (i < layout->count)
            sl_source_set_register(&unit->config, layout->registers[i], (uint32_t)value);
        else if (i == layout->count)
            unit->has_kernel_time = value == VIRTUAL_COUNTER;
    }
    if (layout->protocol == SL_PROTOCOL_ETM3)
        unit->config.protocol = sl_protocol_of_etmidr(unit->config.regs[SL_REG_ETMIDR]);
    return true;
}

enum sl_status sl_perf_read_units(struct sl_perf_recording *recording, struct sl_file body)
{
    static const char *const kinds[] = {"unknown", "Intel PT", "Intel BTS", "", "Arm SPE"};
    uint32_t kind = (uint32_t)take_word(&body);
    uint64_t version = take_word(&body);
    uint32_t count = (uint32_t)take_word(&body);
    take_word(&body); /* snapshot mode, which each AUX record also states */

    if (kind != KIND_CORESIGHT)
        return sl_fail(recording->error, SL_ERR_FORMAT,
                       "%s: holds %s trace, not CoreSight; record with -e cs_etm//",
                       recording->path, kinds[kind < SL_COUNT_OF(kinds) ? kind : 0]);
    if (version > NEWEST_VERSION)
        return sl_fail(recording->error, SL_ERR_FORMAT,
                       "%s: its CoreSight metadata has version %" PRIu64 "; 0 to %d are supported",
                       recording->path, version, NEWEST_VERSION);
    if (count > MAX_UNITS)
        return sl_fail(recording->error, SL_ERR_LIMIT, "%s: more than %d CPUs", recording->path,
                       MAX_UNITS);

    recording->units.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct sl_perf_unit unit;
        if (!read_unit(&body, version, &unit))
            return sl_fail(recording->error, SL_ERR_FORMAT,
                           "%s: block %" PRIu32 " of its CoreSight metadata is damaged, or of an "
                           "unknown kind of trace unit",
                           recording->path, i);
        sl_settings_apply(recording->settings, &unit.config);
        if (!SL_APPEND(recording->units, unit))
            return sl_fail_memory(recording->error);
    }
    return SL_OK;
}

static const struct sl_perf_unit *unit_of(const struct sl_perf_recording *recording, int32_t cpu)
{
    SL_EACH (unit, recording->units)
        if (unit->cpu == cpu)
            return unit;
    return recording->units.items;
}

enum sl_status sl_perf_read_trace_ids(struct sl_perf_recording *recording)
{
    SL_EACH (event, recording->events) {
        if (event->kind != SL_PERF_TRACE_ID)
            continue;
        if (event->hardware_id >> 60)
            return sl_fail(recording->error, SL_ERR_FORMAT,
                           "%s: its hardware ID records have version %u; only 0 is supported",
                           recording->path, (unsigned)(event->hardware_id >> 60));

        bool names_sink = event->hardware_id >> 56;
        struct sl_perf_route route = {event->cpu,
                                      names_sink ? (uint32_t)(event->hardware_id >> 8) : 0,
                                      event->hardware_id & 0x7f};
        bool known = false;
        SL_EACH (other, recording->routes)
            known |= other->cpu == route.cpu && other->sink == route.sink &&
                     other->trace_id == route.trace_id;
        if (recording->routes.count == MAX_UNITS)
            return sl_fail(recording->error, SL_ERR_LIMIT, "%s: more than %d hardware IDs",
                           recording->path, MAX_UNITS);
        if (!known && !SL_APPEND(recording->routes, route))
            return sl_fail_memory(recording->error);
    }
    if (recording->routes.count)
        return SL_OK;

    /* Without such records, the metadata's IDs hold and are unique among all sinks. */
    SL_EACH (unit, recording->units)
        if (!SL_APPEND(recording->routes,
                       (struct sl_perf_route){unit->cpu, 0, unit->config.trace_id}))
            return sl_fail_memory(recording->error);
    return SL_OK;
}

static enum sl_status add_source(struct sl_perf_recording *recording, int32_t cpu, uint8_t trace_id)
{
    struct sl_capture *capture = recording->capture;
    uint32_t buffer = (uint32_t)capture->buffers.count - 1;
    if (!sl_settings_select(recording->settings, trace_id))
        return SL_OK;
    SL_EACH (other, capture->sources)
        if (other->buffer == buffer && other->config.trace_id == trace_id)
            return SL_PERF_WARN(recording,
                                "CPUs %d and %" PRId32 " both have trace ID 0x%02x, whose trace "
                                "is all given to the first",
                                other->cpu, cpu, trace_id);

    struct sl_source config = unit_of(recording, cpu)->config;
    config.trace_id = trace_id;
    char name[24] = "any_cpu";
    if (cpu >= 0)
        snprintf(name, sizeof name, "cpu_%" PRId32, cpu);
    struct sl_capture_source *source = sl_capture_add_source(
        capture, buffer, &config, name, recording->settings->options->core, NULL);
    if (!source)
        return sl_fail_memory(recording->error);
    source->cpu = cpu;
    return SL_OK;
}

static struct sl_perf_route route_of(const struct sl_perf_recording *recording, int32_t cpu)
{
    SL_EACH (route, recording->routes)
        if (route->cpu == cpu)
            return *route;
    return (struct sl_perf_route){cpu, recording->routes.items->sink,
                                  unit_of(recording, cpu)->config.trace_id};
}

enum sl_status sl_perf_buffer_for(struct sl_perf_recording *recording, int32_t cpu, bool is_raw,
                                  uint32_t *buffer)
{
    struct sl_capture *capture = recording->capture;
    struct sl_perf_route own = route_of(recording, cpu);
    uint64_t key = is_raw ? UINT64_C(1) << 32 | sl_perf_key(cpu) : own.sink;
    const uint64_t *known = sl_map_find(&recording->buffer_of_sink, key);
    *buffer = (uint32_t)(known ? *known : capture->buffers.count);
    if (known)
        return SL_OK;
    if (*buffer == MAX_UNITS)
        return sl_fail(recording->error, SL_ERR_LIMIT, "%s: more than %d sinks", recording->path,
                       MAX_UNITS);

    char name[24];
    if (is_raw)
        snprintf(name, sizeof name, cpu < 0 ? "trbe" : "trbe_%" PRId32, cpu);
    else
        snprintf(name, sizeof name, own.sink ? "sink_%" PRIx32 : "sink", own.sink);
    if (!sl_capture_add_buffer(capture, name, recording->path,
                               is_raw ? SL_FRAMING_RAW : SL_FRAMING_FRAMES) ||
        !sl_map_put(&recording->buffer_of_sink, key, *buffer) ||
        !SL_APPEND(recording->history->windows, (struct sl_perf_windows){0}))
        return sl_fail_memory(recording->error);

    if (is_raw)
        return add_source(recording, cpu, own.trace_id);
    SL_EACH (route, recording->routes)
        if (route->sink == own.sink && sl_trace_id_is_source(route->trace_id))
            SL_TRY(add_source(recording, route->cpu, route->trace_id));
    return SL_OK;
}
