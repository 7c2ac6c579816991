/* Chooses a sink and its sources without disturbing anyone else's trace. */
#include "input/board/session.h"

#include "util/string.h"

static bool is_named(const struct sl_device *source, const char *word)
{
    uint64_t cpu;
    if (sl_parse_number(word, &cpu))
        return source->cpu >= 0 && cpu == (uint64_t)source->cpu;
    return strcmp(source->name, word) == 0;
}

static bool is_wanted(const struct sl_board_request *request, const struct sl_device *device)
{
    bool wanted = !request->sources.count && device->cpu >= 0;
    SL_EACH (word, request->sources)
        wanted |= is_named(device, *word);
    return wanted && device->role == SL_DEVICE_SOURCE;
}

/* The driver sends a source to the first marked sink, so a busy one that it reaches could take it.
 */
static const struct sl_device *busy_sink_of(const struct sl_topology *topology,
                                            const struct sl_device *source)
{
    SL_EACH (sink, topology->devices)
        if (sl_device_is_sink(sink) && sink->is_enabled &&
            sl_topology_reaches(topology, source, sink) && sl_topology_user_of(topology, sink))
            return sink;
    return NULL;
}

static bool is_usable(const struct sl_board_session *session, const struct sl_device *source)
{
    return is_wanted(session->request, source) && !source->is_enabled &&
           !busy_sink_of(&session->topology, source);
}

static enum sl_status fail_busy(struct sl_board_session *session, const struct sl_device *sink)
{
    const struct sl_device *user = sl_topology_user_of(&session->topology, sink);
    return sl_fail(session->error, SL_ERR_IO,
                   "the sink %s is busy with trace from %s; wait for that capture, or end it by "
                   "writing 0 to %s/%s/enable_source",
                   sink->name, user->name, session->sysfs.devices, user->name);
}

static enum sl_status explain_unusable(struct sl_board_session *session,
                                       const struct sl_device *source)
{
    if (!source->is_enabled)
        return fail_busy(session, busy_sink_of(&session->topology, source));
    return sl_fail(session->error, SL_ERR_IO,
                   "the source %s is already in use, and is left alone; choose another, or stop it "
                   "by writing 0 to %s/%s/enable_source",
                   source->name, session->sysfs.devices, source->name);
}

static enum sl_status check_sources(struct sl_board_session *session)
{
    const struct sl_board_request *request = session->request;
    SL_EACH (word, request->sources) {
        bool exists = false;
        SL_EACH (device, session->topology.devices)
            exists |= device->role == SL_DEVICE_SOURCE && is_named(device, *word);
        if (!exists)
            return sl_fail(session->error, SL_ERR_ARGUMENT,
                           "there is no trace source '%s'; --list shows them", *word);
    }

    const struct sl_device *unusable = NULL;
    bool any = false;
    SL_EACH (device, session->topology.devices) {
        if (is_usable(session, device))
            any = true;
        else if (is_wanted(request, device) && (!unusable || unusable->is_enabled))
            unusable = device;
    }
    if (unusable && (!any || request->sources.count))
        return explain_unusable(session, unusable);
    if (!any)
        return sl_fail(
            session->error, SL_ERR_IO,
            "no CPU has a trace source; load the driver with `modprobe coresight-etm4x`, "
            "or coresight-etm3x on a 32-bit board");
    return SL_OK;
}

static enum sl_status take_named_sink(struct sl_board_session *session)
{
    const char *name = session->request->sink;
    session->sink = sl_topology_find(&session->topology, name);
    if (!session->sink || !sl_device_is_sink(session->sink))
        return sl_fail(session->error, SL_ERR_ARGUMENT, "there is no sink '%s'; --list shows them",
                       name);
    if (session->sink->role < SL_DEVICE_CHIP_SINK)
        return sl_fail(session->error, SL_ERR_ARGUMENT, "%s is a %s, so sysfs cannot read from it",
                       name, sl_device_role_name(session->sink->role));
    return sl_topology_user_of(&session->topology, session->sink)
               ? fail_busy(session, session->sink)
               : SL_OK;
}

/* The one that the most sources reach, and of those the roomiest kind. */
static enum sl_status choose_sink(struct sl_board_session *session)
{
    size_t best = 0;
    SL_EACH (sink, session->topology.devices) {
        size_t count = 0;
        SL_EACH (source, session->topology.devices)
            count += sink->role >= SL_DEVICE_CHIP_SINK && is_usable(session, source) &&
                     sl_topology_reaches(&session->topology, source, sink);
        if (count > best || (count && count == best && sink->role > session->sink->role)) {
            session->sink = sink;
            best = count;
        }
    }
    if (best)
        return SL_OK;
    return sl_fail(
        session->error, SL_ERR_IO,
        "no source reaches a sink that sysfs can read; load coresight-tmc and the funnel "
        "and replicator drivers, or on a board with only TRBE use `perf record -e cs_etm//`");
}

static enum sl_status take_source(struct sl_board_session *session, const struct sl_device *source)
{
    bool reaches = sl_topology_reaches(&session->topology, source, session->sink);
    if (reaches && is_usable(session, source))
        return SL_APPEND(session->sources, source) ? SL_OK : sl_fail_memory(session->error);
    if (session->request->sources.count)
        return sl_fail(session->error, SL_ERR_ARGUMENT, "%s does not reach the sink %s",
                       source->name, session->sink->name);
    return sl_capture_warn(session->capture, session->error, "%s is left alone, because it %s",
                           source->name,
                           source->is_enabled ? "is already in use"
                           : reaches          ? "also reaches a busy sink"
                                              : "does not reach the sink");
}

enum sl_status sl_board_plan(struct sl_board_session *session)
{
    if (session->request->sink)
        SL_TRY(take_named_sink(session));
    SL_TRY(check_sources(session));
    if (!session->sink)
        SL_TRY(choose_sink(session));
    if (session->request->buffer_size && session->sink->role != SL_DEVICE_MEMORY_SINK)
        return sl_fail(session->error, SL_ERR_ARGUMENT,
                       "--buffer-size needs a sink in system RAM; the size of %s is fixed",
                       session->sink->name);

    SL_EACH (device, session->topology.devices)
        if (is_wanted(session->request, device))
            SL_TRY(take_source(session, device));
    if (!session->sources.count)
        return sl_fail(session->error, SL_ERR_ARGUMENT, "no free source reaches the sink %s",
                       session->sink->name);
    return SL_OK;
}
