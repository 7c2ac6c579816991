#include "input/open.h"

#include "input/infer/layout.h"
#include "input/infer/realign.h"
#include "input/live/endpoint.h"
#include "input/live/live.h"
#include "input/mtb.h"
#include "input/perf/perf.h"
#include "input/raw.h"
#include "input/sigrok/sigrok.h"
#include "input/snapshot/description.h"
#include "input/snapshot/snapshot.h"
#include "protocol/etm4/etm4.h"
#include "util/error.h"
#include "util/string.h"

#include <inttypes.h>
#include <stdlib.h>

/* Only a recording says where the kernel ran. For anything else, it is one more image. */
static enum sl_status take_vmlinux(struct sl_capture *capture, struct sl_settings *settings,
                                   struct sl_error *error)
{
    const char *vmlinux = settings->options->vmlinux;
    return vmlinux ? sl_settings_add_image(settings, vmlinux, capture, error) : SL_OK;
}

static enum sl_status open_snapshot(struct sl_capture *capture, struct sl_settings *settings,
                                    struct sl_error *error)
{
    SL_TRY(take_vmlinux(capture, settings, error));
    return sl_snapshot_open(capture, settings, error);
}

/* What to tell someone who names a well-known kind of file that is no capture, or NULL. */
static const char *mistaken_for_capture(struct sl_file file)
{
    enum { AT_TAR_MAGIC = 257 };

    if (sl_file_starts_with(file, "\177ELF"))
        return "is an ELF file, not trace; name the capture, and give this with --image";
    if (sl_file_starts_with(file, "\x1f\x8b\x08") || sl_file_starts_with(file, "\3757zXZ") ||
        sl_file_starts_with(file, "\x28\xb5\x2f\xfd") ||
        sl_file_starts_with(sl_file_rest(file, AT_TAR_MAGIC), "ustar"))
        return "is an archive or a compressed file; unpack it first";
    return NULL;
}

static enum sl_status open_bytes(struct sl_capture *capture, const char *path, struct sl_file file,
                                 struct sl_settings *settings, struct sl_error *error)
{
    if (!file.size && !settings->options->keep_unknown)
        return sl_fail(error, SL_ERR_FORMAT, "%s: the file is empty", path);
    if (sl_is_perf_data(file))
        return sl_perf_open(capture, path, file, settings, error);

    const char *mistake = settings->has_framing ? NULL : mistaken_for_capture(file);
    if (mistake)
        return sl_fail(error, SL_ERR_FORMAT, "%s: %s", path, mistake);

    SL_TRY(take_vmlinux(capture, settings, error));
    if (sl_file_starts_with(file, SL_SIGROK_MAGIC))
        return sl_sigrok_open(capture, file, settings, error);
    if (sl_holds_oflow(file, settings))
        return sl_oflow_open(capture, file, settings, error);
    return sl_raw_open(capture, file, settings, error);
}

static enum sl_status open_file(struct sl_capture *capture, const char *path,
                                struct sl_settings *settings, struct sl_error *error)
{
    struct sl_file file;
    SL_TRY(sl_capture_map(capture, path, &file, error));
    return open_bytes(capture, path, file, settings, error);
}

static enum sl_status open_stream(struct sl_capture *capture, struct sl_settings *settings,
                                  struct sl_error *error)
{
    struct sl_file whole = {0};
    SL_TRY(sl_live_open(capture, settings, &whole, error));
    return whole.size ? open_bytes(capture, capture->path, whole, settings, error) : SL_OK;
}

/* `perf record --kcore` makes a directory too, whose recording is called "data". */
static enum sl_status open_directory(struct sl_capture *capture, struct sl_settings *settings,
                                     struct sl_error *error)
{
    char *index = sl_format("%s/snapshot.ini", capture->path);
    char *data = sl_format("%s/data", capture->path);
    enum sl_status status;

    if (!index || !data)
        status = sl_fail_memory(error);
    else if (sl_is_regular_file(index))
        status = open_snapshot(capture, settings, error);
    else if (sl_is_regular_file(data))
        status = open_file(capture, data, settings, error);
    else
        status = sl_fail(error, SL_ERR_IO,
                         "%s: has no snapshot.ini, so it is not a snapshot directory; for a "
                         "perf.data or a raw buffer, name the file",
                         capture->path);
    free(index);
    free(data);
    return status;
}

static enum sl_status open_any(struct sl_capture *capture, struct sl_settings *settings,
                               struct sl_error *error)
{
    if (sl_is_endpoint(capture->path))
        return open_stream(capture, settings, error);
    if (sl_is_directory(capture->path))
        return open_directory(capture, settings, error);
    if (sl_same_word(sl_base_name(capture->path), "snapshot.ini"))
        return open_snapshot(capture, settings, error);
    return open_file(capture, capture->path, settings, error);
}

static enum sl_status check_limits(const struct sl_capture *capture,
                                   const struct sl_capture_source *source, struct sl_error *error)
{
    uint32_t depth = source->config.regs[SL_REG_TRCIDR8];

    if (!sl_is_etm4_or_ete(source->config.protocol) || depth <= SL_ETM4_MAX_SPECULATION)
        return SL_OK;

    const struct sl_snapshot_device *device =
        capture->snapshot ? sl_snapshot_device(capture->snapshot, source->name) : NULL;
    return sl_fail(error, SL_ERR_LIMIT,
                   "%s: TRCIDR8=0x%" PRIx32 " is past the limit of %d for the speculation depth",
                   device ? device->ini.path : capture->path, depth, SL_ETM4_MAX_SPECULATION);
}

static enum sl_status warn_of_idle_options(struct sl_capture *capture,
                                           const struct sl_open_options *options,
                                           struct sl_error *error)
{
    if (options->vmlinux && capture->buffers.count && capture->buffers.items->live.read)
        SL_TRY(sl_capture_warn(capture, error, "--vmlinux is not used for a stream; give --image"));
    if ((options->pins || options->clock_pin) && strcmp(capture->kind, "sigrok") != 0)
        SL_TRY(sl_capture_warn(capture, error,
                               "--pins and --clock-pin are used only for a sigrok file"));
    return SL_OK;
}

/* The settings that mean the same for every kind of input, and recovery from lost bytes. */
static enum sl_status finish_opening(struct sl_capture *capture, const struct sl_settings *settings,
                                     struct sl_error *error)
{
    SL_TRY(warn_of_idle_options(capture, settings->options, error));
    capture->selects_ids = settings->options->ids.count;
    SL_EACH (source, capture->sources) {
        if (!settings->options->skip_broken)
            SL_TRY(check_limits(capture, source, error));
        source->assume_sync |= settings->options->assume_sync;
    }
    SL_EACH (buffer, capture->buffers) {
        struct sl_layout stated = {buffer->framing, settings->frame_offset, settings->swap_size};
        if (capture->snapshot)
            SL_TRY(sl_apply_layout(capture, buffer, stated, error));
        bool may_be_port =
            capture->snapshot && !settings->has_framing && !settings->options->keep_unknown;
        if ((may_be_port && !sl_recognise_port(capture, buffer)) ||
            sl_realign(capture, buffer, settings->has_frame_offset))
            return sl_fail_memory(error);
        if (buffer->slips.count && buffer->slips.items[0].at_start)
            SL_TRY(sl_capture_warn(
                capture, error, "%s: frames start at offset %" PRIu64 ", and are read from there",
                buffer->path, buffer->slips.items[0].resume));
    }
    return sl_mtb_unwrap(capture, error);
}

enum sl_status sl_capture_open_with(const char *path, const struct sl_open_options *options,
                                    struct sl_capture **capture, struct sl_error *error)
{
    *capture = sl_capture_new(path, "unknown");
    if (!*capture)
        return sl_fail_memory(error);

    struct sl_settings settings;
    enum sl_status status = sl_settings_read(&settings, options, *capture, error);
    if (!status)
        status = open_any(*capture, &settings, error);
    if (!status)
        status = finish_opening(*capture, &settings, error);
    if (!status && !(*capture)->sources.count && options->ids.count && !options->keep_unknown)
        status = sl_fail(error, SL_ERR_ARGUMENT,
                         "%s: no source has trace ID 0x%02x; `sightline info` lists them", path,
                         options->ids.items[0]);
    sl_settings_release(&settings);
    if (status) {
        sl_capture_close(*capture);
        *capture = NULL;
    }
    return status;
}

enum sl_status sl_capture_open(const char *path, struct sl_capture **capture,
                               struct sl_error *error)
{
    /* With no options to blame, what is lacking is lacking from the file. */
    enum sl_status status =
        sl_capture_open_with(path, &(struct sl_open_options){0}, capture, error);
    return status == SL_ERR_ARGUMENT ? SL_ERR_FORMAT : status;
}
