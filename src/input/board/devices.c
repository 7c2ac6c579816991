/* Programs the sink and the sources, and reads back what the sources really use.
 * `reset` is never written: what it clears could not be put back. */
#include "input/board/session.h"

#include "input/names.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static bool is_etm4(const struct sl_device *device)
{
    return sl_is_etm4_or_ete(device->protocol);
}

static enum sl_status change_number(struct sl_board_session *session,
                                    const struct sl_device *device, const char *file,
                                    uint64_t value)
{
    char text[SL_SYSFS_VALUE_SIZE];
    snprintf(text, sizeof text, "0x%" PRIx64, value);
    return sl_sysfs_change(&session->sysfs, device->name, file, text, NULL, session->error);
}

/* Its bit in `mode`, and in TRCCONFIGR or ETMCR. */
struct option {
    const char *name;
    size_t flag; /* its place in the request */
    uint8_t etm4_mode, etm4_register, etm3_mode, etm3_register;
};

static const struct option OPTIONS[] = {
    {"branch broadcast", offsetof(struct sl_board_request, branch_broadcast), 4, 3, 5, 8},
    {"cycle counts", offsetof(struct sl_board_request, cycles), 5, 4, 1, 12},
    {"timestamps", offsetof(struct sl_board_request, timestamps), 11, 11, 3, 28},
    {"the return stack", offsetof(struct sl_board_request, return_stack), 12, 12, 6, 29},
};

static bool is_requested(const struct sl_board_request *request, const struct option *option)
{
    return *(const bool *)((const char *)request + option->flag);
}

static uint32_t mode_for(const struct sl_board_session *session, const struct sl_device *device)
{
    enum {
        EXCLUDE_RANGES = 0,
        ETM3_CONTEXT_ID = 4,
        ETM4_CONTEXT_ID = 6,
        STARTED = 27,
        NO_KERNEL = 30
    };
    uint32_t mode = (uint32_t)!session->request->kernel << NO_KERNEL;

    /* With no ranges, an ETMv3 that included them would trace nothing. */
    if (is_etm4(device))
        mode |= 1U << STARTED | 1U << ETM4_CONTEXT_ID;
    else
        mode |= (uint32_t)!session->ranges.count << EXCLUDE_RANGES | 1U << ETM3_CONTEXT_ID;
    for (const struct option *option = OPTIONS; option < OPTIONS + SL_COUNT_OF(OPTIONS); option++)
        mode |= (uint32_t)is_requested(session->request, option)
                << (is_etm4(device) ? option->etm4_mode : option->etm3_mode);
    return mode;
}

static enum sl_status set_range(struct sl_board_session *session, const struct sl_device *device,
                                size_t pair)
{
    char old[SL_SYSFS_VALUE_SIZE], text[SL_SYSFS_VALUE_SIZE];
    SL_TRY(change_number(session, device, "addr_idx", 2 * pair));
    SL_TRY(sl_sysfs_read(&session->sysfs, device->name, "addr_range", old, session->error));

    /* A comparator cannot be freed. Excluding an empty range makes it as harmless as a free one. */
    bool was_free = !old[strspn(old, "0x ")];
    struct sl_address_range range = session->ranges.items[pair];
    snprintf(text, sizeof text, "0x%" PRIx64 " 0x%" PRIx64, range.start,
             range.end - is_etm4(device)); /* ETMv4 includes the upper address */
    return sl_sysfs_change(&session->sysfs, device->name, "addr_range", text,
                           was_free && is_etm4(device) ? "0x0 0x0 1" : old, session->error);
}

static enum sl_status set_ranges(struct sl_board_session *session, const struct sl_device *device)
{
    uint64_t pairs;
    SL_TRY(
        sl_sysfs_read_number(&session->sysfs, device->name, "nr_addr_cmp", &pairs, session->error));
    if (session->ranges.count > pairs)
        return sl_fail(session->error, SL_ERR_ARGUMENT,
                       "%s can filter %" PRIu64 " address ranges, not %zu", device->name, pairs,
                       session->ranges.count);
    for (size_t pair = 0; pair < session->ranges.count; pair++)
        SL_TRY(set_range(session, device, pair));
    return SL_OK;
}

static enum sl_status configure_source(struct sl_board_session *session,
                                       const struct sl_device *device)
{
    uint64_t period = session->request->sync_period;
    enum sl_status status = change_number(session, device, "mode", mode_for(session, device));
    if (status == SL_ERR_IO && session->sysfs.cause == EINVAL)
        return sl_fail(session->error, status, "%s lacks a requested option, such as timestamps",
                       device->name);
    SL_TRY(status);

    if (period && is_etm4(device))
        SL_TRY(change_number(session, device, "syncfreq", (uint64_t)__builtin_ctzll(period)));
    else if (period)
        SL_TRY(change_number(session, device, "sync_freq", SL_MIN(period, 0xfff)));
    return session->ranges.count ? set_ranges(session, device) : SL_OK;
}

/* A mark left on another sink would divert the trace. The plan has ruled out busy ones. */
static bool would_divert(const struct sl_board_session *session, const struct sl_device *sink)
{
    SL_EACH (source, session->sources)
        if (sl_device_is_sink(sink) && sink->is_enabled && sink != session->sink &&
            sl_topology_reaches(&session->topology, *source, sink))
            return true;
    return false;
}

enum sl_status sl_board_configure(struct sl_board_session *session)
{
    struct sl_sysfs *sysfs = &session->sysfs;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), size = session->request->buffer_size;

    SL_EACH (device, session->topology.devices)
        if (would_divert(session, device))
            SL_TRY(sl_sysfs_change(sysfs, device->name, "enable_sink", "0", "1", session->error));
    if (size)
        SL_TRY(
            change_number(session, session->sink, "buffer_size", (size + page - 1) / page * page));
    SL_EACH (source, session->sources)
        if (sl_traces_instructions((*source)->protocol))
            SL_TRY(configure_source(session, *source));
    return sl_sysfs_change(sysfs, session->sink->name, "enable_sink", "1", NULL, session->error);
}

struct register_file {
    const char *name;
    enum sl_register reg;
    bool is_optional;
};

static const struct register_file *register_files(const struct sl_device *device)
{
    static const struct register_file etm4[] = {{"mgmt/trcconfig", SL_REG_TRCCONFIGR, false},
                                                {"mgmt/trctraceid", SL_REG_TRACE_ID, false},
                                                {"trcidr/trcidr0", SL_REG_TRCIDR0, false},
                                                {"trcidr/trcidr2", SL_REG_TRCIDR2, false},
                                                {"trcidr/trcidr1", SL_REG_TRCIDR1, true},
                                                {"trcidr/trcidr8", SL_REG_TRCIDR8, true},
                                                {"trcidr/trcidr9", SL_REG_TRCIDR9, true},
                                                {"trcidr/trcidr10", SL_REG_TRCIDR10, true},
                                                {"trcidr/trcidr11", SL_REG_TRCIDR11, true},
                                                {"trcidr/trcidr12", SL_REG_TRCIDR12, true},
                                                {"trcidr/trcidr13", SL_REG_TRCIDR13, true},
                                                {"mgmt/trcauthstatus", SL_REG_TRCAUTHSTATUS, true},
                                                {"mgmt/trcdevarch", SL_REG_TRCDEVARCH, true},
                                                {0}};
    static const struct register_file etm3[] = {{"mgmt/etmcr", SL_REG_ETMCR, false},
                                                {"mgmt/etmccer", SL_REG_ETMCCER, false},
                                                {"mgmt/etmidr", SL_REG_ETMIDR, false},
                                                {"mgmt/etmtraceidr", SL_REG_TRACE_ID, false},
                                                {0}};
    static const struct register_file stm[] = {{"mgmt/tcsr", SL_REG_STMTCSR, false}, {0}};
    return is_etm4(device) ? etm4 : device->protocol == SL_PROTOCOL_STM ? stm : etm3;
}

/* ETMv4 drops what it does not support without a word. */
static enum sl_status report_dropped_options(struct sl_board_session *session,
                                             const struct sl_device *device, const uint32_t *regs)
{
    for (const struct option *option = OPTIONS; option < OPTIONS + SL_COUNT_OF(OPTIONS); option++) {
        bool is_on = is_etm4(device) ? sl_bit(regs[SL_REG_TRCCONFIGR], option->etm4_register)
                                     : sl_bit(regs[SL_REG_ETMCR], option->etm3_register);
        if (is_requested(session->request, option) && !is_on)
            SL_TRY(sl_capture_warn(session->capture, session->error, "%s does not support %s",
                                   device->name, option->name));
    }
    return SL_OK;
}

enum sl_status sl_board_add_source(struct sl_board_session *session, const struct sl_device *device)
{
    struct sl_source config = sl_source_default(device->protocol);
    for (const struct register_file *file = register_files(device); file->name; file++) {
        uint64_t value;
        if (file->is_optional && !sl_sysfs_has(&session->sysfs, device->name, file->name))
            continue;
        SL_TRY(sl_sysfs_read_number(&session->sysfs, device->name, file->name, &value,
                                    session->error));
        sl_source_set_register(&config, file->reg, (uint32_t)value);
    }

    struct sl_capture_source *source =
        sl_capture_add_source(session->capture, 0, &config, device->name, NULL, session->code);
    if (!source)
        return sl_fail_memory(session->error);
    source->cpu = device->cpu;
    return sl_traces_instructions(device->protocol)
               ? report_dropped_options(session, device, config.regs)
               : SL_OK;
}
