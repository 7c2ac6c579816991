#include "input/board/sysfs.h"

#include "system/file.h"
#include "util/error.h"
#include "util/string.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static int open_file(void *user, const char *path)
{
    (void)user;
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int write_file(void *user, const char *path, const char *text)
{
    (void)user;
    int descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    int written = dprintf(descriptor, "%s\n", text);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return written < 0 ? -1 : 0;
}

const struct sl_driver sl_kernel_driver = {open_file, write_file, NULL};

enum sl_status sl_sysfs_open(struct sl_sysfs *sysfs, const char *root, struct sl_driver driver,
                             struct sl_error *error)
{
    *sysfs = (struct sl_sysfs){.driver = driver, .root = root ? root : ""};

    /* A model may also put the contents of /sys straight in its root. */
    static const char *const mounts[] = {"/sys", ""};
    for (size_t i = 0; i < SL_COUNT_OF(mounts); i++) {
        free(sysfs->devices);
        sysfs->devices = sl_format("%s%s/bus/coresight/devices", sysfs->root, mounts[i]);
        if (!sysfs->devices)
            return sl_fail_memory(error);
        if (access(sysfs->devices, R_OK | X_OK) == 0)
            return SL_OK;
        if (errno != ENOENT)
            return sl_sysfs_fail(sysfs, sysfs->devices, error);
    }
    return sl_fail(
        error, SL_ERR_IO,
        "%s/sys/bus/coresight: the CoreSight driver is not loaded; try `modprobe -a "
        "coresight coresight-etm4x coresight-tmc coresight-funnel coresight-replicator`, "
        "or build the kernel with CONFIG_CORESIGHT",
        sysfs->root);
}

void sl_sysfs_close(struct sl_sysfs *sysfs)
{
    SL_EACH (change, sysfs->journal)
        free(change->path);
    free(sysfs->journal.items);
    free(sysfs->devices);
}

enum sl_status sl_sysfs_fail(struct sl_sysfs *sysfs, const char *path, struct sl_error *error)
{
    sysfs->cause = errno;
    const char *advice = "";
    if (errno == EACCES || errno == EROFS)
        advice = "; capturing needs root, so run it with sudo";
    else if (errno == EBUSY)
        advice = "; it is busy with perf or another capture, so stop that or choose another --sink";
    return sl_fail(error, SL_ERR_IO, "%s: %s%s", path, strerror(sysfs->cause), advice);
}

static const char *locate(const struct sl_sysfs *sysfs, const char *device, const char *file,
                          char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s/%s", sysfs->devices, device, file);
    return path;
}

bool sl_sysfs_has(const struct sl_sysfs *sysfs, const char *device, const char *file)
{
    char path[PATH_MAX];
    return access(locate(sysfs, device, file, path), F_OK) == 0;
}

enum sl_status sl_sysfs_read(struct sl_sysfs *sysfs, const char *device, const char *file,
                             char text[SL_SYSFS_VALUE_SIZE], struct sl_error *error)
{
    char path[PATH_MAX];
    int descriptor = sysfs->driver.open(sysfs->driver.user, locate(sysfs, device, file, path));
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, text, SL_SYSFS_VALUE_SIZE - 1);
    enum sl_status status = size < 0 ? sl_sysfs_fail(sysfs, path, error) : SL_OK;
    if (descriptor >= 0)
        close(descriptor);
    text[SL_MAX(size, 0)] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return status;
}

enum sl_status sl_sysfs_read_number(struct sl_sysfs *sysfs, const char *device, const char *file,
                                    uint64_t *value, struct sl_error *error)
{
    char text[SL_SYSFS_VALUE_SIZE];
    SL_TRY(sl_sysfs_read(sysfs, device, file, text, error));
    if (sl_parse_number(sl_trim(text, " "), value))
        return SL_OK;
    return sl_fail(error, SL_ERR_FORMAT, "%s/%s/%s: holds '%s', not a number", sysfs->devices,
                   device, file, text);
}

enum sl_status sl_sysfs_change(struct sl_sysfs *sysfs, const char *device, const char *file,
                               const char *text, const char *restoring, struct sl_error *error)
{
    char path[PATH_MAX];
    struct sl_sysfs_change change;
    if (restoring)
        snprintf(change.restoring, sizeof change.restoring, "%s", restoring);
    else
        SL_TRY(sl_sysfs_read(sysfs, device, file, change.restoring, error));

    change.path = SL_RESERVE(sysfs->journal, 1) ? strdup(locate(sysfs, device, file, path)) : NULL;
    if (!change.path)
        return sl_fail_memory(error);
    if (sysfs->driver.write(sysfs->driver.user, path, text)) {
        sl_sysfs_fail(sysfs, path, error);
        free(change.path);
        return SL_ERR_IO;
    }
    sysfs->journal.items[sysfs->journal.count++] = change;
    return SL_OK;
}

/* A source that is left running costs more than a second attempt does. */
static bool restore(const struct sl_sysfs *sysfs, const struct sl_sysfs_change *change)
{
    enum { ATTEMPTS = 2 };
    for (int i = 0; i < ATTEMPTS; i++)
        if (sysfs->driver.write(sysfs->driver.user, change->path, change->restoring) == 0)
            return true;
    return false;
}

enum sl_status sl_sysfs_undo(struct sl_sysfs *sysfs, size_t kept, struct sl_error *error)
{
    enum sl_status status = SL_OK;
    while (sysfs->journal.count > kept) {
        struct sl_sysfs_change *change = &sysfs->journal.items[--sysfs->journal.count];
        if (!restore(sysfs, change) && !status)
            status = sl_fail(error, SL_ERR_IO, "%s: %s; to restore it, write '%s' to it",
                             change->path, strerror(errno), change->restoring);
        free(change->path);
    }
    return status;
}
