/* The order of the steps, and the way back from any of them. */
#include "input/board/session.h"

#include "frame/frame.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static enum sl_status check_interruption(struct sl_board_session *session)
{
    if (!sl_program_is_interrupted(&session->program))
        return SL_OK;
    return sl_fail(session->error, SL_ERR_IO, "interrupted before the command ran");
}

static enum sl_status start_program(struct sl_board_session *session)
{
    const struct sl_board_request *request = session->request;
    SL_TRY(sl_program_start(&session->program, request->command, session->error));
    SL_EACH (range, request->ranges)
        if (!SL_APPEND(session->ranges, *range))
            return sl_fail_memory(session->error);
    if (request->only_program)
        SL_TRY(sl_board_add_program_ranges(session));

    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    SL_EACH (source, session->sources)
        if ((*source)->cpu >= 0 && (*source)->cpu < CPU_SETSIZE)
            CPU_SET((*source)->cpu, &cpus);
    if (!CPU_COUNT(&cpus) || sl_program_pin(&session->program, &cpus))
        return SL_OK;
    return sl_capture_warn(session->capture, session->error,
                           "the command could not be moved to the traced CPUs: %s",
                           strerror(errno));
}

static enum sl_status enable_source(struct sl_board_session *session,
                                    const struct sl_device *source)
{
    enum sl_status status =
        sl_sysfs_change(&session->sysfs, source->name, "enable_source", "1", "0", session->error);
    if (status != SL_ERR_IO || session->sysfs.cause == EACCES || session->sysfs.cause == EBUSY)
        return status;
    return sl_fail(
        session->error, status,
        "%s cannot be enabled: %s; check that its CPU is online, that --buffer-size fits "
        "in memory, and what dmesg says",
        source->name, strerror(session->sysfs.cause));
}

/* The trace cannot be had again, but the code can be given later. */
static enum sl_status forgive_missing_code(struct sl_board_session *session, enum sl_status status)
{
    if (status == SL_OK || status == SL_ERR_MEMORY)
        return status;
    return sl_capture_warn(session->capture, session->error,
                           "not all of the code is saved, so decoding may need --image: %s",
                           session->error ? session->error->message : "");
}

static enum sl_status trace(struct sl_board_session *session, bool *has_run)
{
    size_t configured = session->sysfs.journal.count;
    SL_EACH (source, session->sources) {
        SL_TRY(enable_source(session, *source));
        SL_TRY(sl_board_add_source(session, *source));
    }
    SL_TRY(check_interruption(session));

    *has_run = true;
    sl_program_run(&session->program);
    SL_TRY(sl_sysfs_undo(&session->sysfs, configured, session->error));
    return forgive_missing_code(session, sl_board_save_program(session));
}

static enum sl_status fail_empty(const struct sl_board_session *session)
{
    return sl_fail(session->error, SL_ERR_IO,
                   "%s captured nothing; check the address filters, that the firmware allows "
                   "tracing (mgmt/trcauthstatus), and that deep idle states are off",
                   session->sink->name);
}

static enum sl_status read_sink(struct sl_board_session *session)
{
    struct sl_sysfs *sysfs = &session->sysfs;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/%s", sysfs->root, session->sink->name);
    int descriptor = sysfs->driver.open(sysfs->driver.user, path);
    if (descriptor < 0)
        return errno == EINVAL ? fail_empty(session) : sl_sysfs_fail(sysfs, path, session->error);

    struct sl_file bytes;
    enum sl_status status = sl_file_drain(descriptor, path, &bytes, session->error);
    close(descriptor);
    SL_TRY(status);
    if (!bytes.size)
        return fail_empty(session);

    /* The barrier that marks a wrapped buffer is no loss within it, and OpenCSD's lister rejects
     * it. */
    bool has_wrapped = bytes.size > SL_FRAME_SIZE && sl_frame_is_barrier(bytes.data);
    struct sl_file kept = sl_file_rest(bytes, has_wrapped ? SL_FRAME_SIZE : 0);
    if (!sl_capture_own_file(session->capture, bytes) ||
        !sl_capture_add_buffer(session->capture, session->sink->name, "", SL_FRAMING_FRAMES) ||
        !SL_APPEND(session->capture->buffers.items->fragments,
                   (struct sl_fragment){.data = kept.data, .size = kept.size}))
        return sl_fail_memory(session->error);
    if (!has_wrapped)
        return SL_OK;
    return sl_capture_warn(session->capture, session->error,
                           "%s filled up, so it holds only the end of the run; a larger "
                           "--buffer-size or address filters keep more",
                           session->sink->name);
}

static enum sl_status report_ending(struct sl_board_session *session)
{
    int status = session->program.wait_status;
    if (session->program.interruption)
        return sl_capture_warn(session->capture, session->error,
                               "interrupted; the trace up to that moment is kept");
    if (WIFSIGNALED(status))
        return sl_capture_warn(session->capture, session->error,
                               "the command was ended by signal %d (%s)", WTERMSIG(status),
                               strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status))
        return sl_capture_warn(session->capture, session->error,
                               "the command exited with status %d", WEXITSTATUS(status));
    return SL_OK;
}

static enum sl_status capture_trace(struct sl_board_session *session, bool *has_run)
{
    SL_TRY(sl_topology_read(&session->topology, &session->sysfs, session->error));
    SL_TRY(sl_board_plan(session));
    SL_TRY(start_program(session));
    SL_TRY(check_interruption(session));
    SL_TRY(sl_board_configure(session));
    SL_TRY(trace(session, has_run));
    SL_TRY(read_sink(session));
    return session->request->kernel ? forgive_missing_code(session, sl_board_save_kernel(session))
                                    : SL_OK;
}

/* A failure to restore is told even after another failure. */
static enum sl_status restore(struct sl_board_session *session, enum sl_status status)
{
    struct sl_error cause;
    if (sl_sysfs_undo(&session->sysfs, 0, &cause) == SL_OK)
        return status;
    struct sl_error first = status && session->error ? *session->error : (struct sl_error){""};
    return sl_fail(session->error, SL_ERR_IO, "%s%s%s", first.message, status ? "; also, " : "",
                   cause.message);
}

enum sl_status sl_board_capture(const struct sl_board_request *request, struct sl_driver driver,
                                struct sl_capture **capture, struct sl_error *error)
{
    struct sl_board_session session = {.request = request,
                                       .capture = sl_capture_new(request->command[0], "board"),
                                       .error = error};
    session.code = session.capture ? sl_capture_add_code(session.capture) : NULL;
    bool has_run = false;

    sl_program_hold_signals(&session.program);
    enum sl_status status = session.code
                                ? sl_sysfs_open(&session.sysfs, request->root, driver, error)
                                : sl_fail_memory(error);
    if (!status)
        status = capture_trace(&session, &has_run);
    bool is_captured = !status;
    status = restore(&session, status);
    sl_program_end(&session.program, has_run);
    sl_program_release_signals(&session.program);
    if (!status)
        status = report_ending(&session);

    sl_topology_release(&session.topology);
    sl_sysfs_close(&session.sysfs);
    free(session.sources.items);
    free(session.ranges.items);
    if (!is_captured)
        sl_capture_close(session.capture);
    *capture = is_captured ? session.capture : NULL;
    return status;
}
