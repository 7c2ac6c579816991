/* The CoreSight driver's files, and a journal of changes to them. */
#ifndef SL_INPUT_BOARD_SYSFS_H
#define SL_INPUT_BOARD_SYSFS_H

#include "util/array.h"

#include <sightline/status.h>

enum { SL_SYSFS_VALUE_SIZE = 96 };

/* The calls that the driver answers; tests supply a model. Both return -1 and set errno on failure.
 * `open` gives a descriptor for reading. */
struct sl_driver {
    int (*open)(void *user, const char *path);
    int (*write)(void *user, const char *path, const char *text);
    void *user;
};

extern const struct sl_driver sl_kernel_driver;

struct sl_sysfs_change {
    char *path;
    char restoring[SL_SYSFS_VALUE_SIZE];
};

struct sl_sysfs {
    struct sl_driver driver;
    const char *root; /* stands for "/"; empty on a real board */
    char *devices;    /* the directory of devices */
    SL_ARRAY(struct sl_sysfs_change) journal;
    int cause; /* errno of the last failure */
};

/* `root` may be NULL. Close it whatever the result. */
enum sl_status sl_sysfs_open(struct sl_sysfs *sysfs, const char *root, struct sl_driver driver,
                             struct sl_error *error);
void sl_sysfs_close(struct sl_sysfs *sysfs);

bool sl_sysfs_has(const struct sl_sysfs *sysfs, const char *device, const char *file);

enum sl_status sl_sysfs_read(struct sl_sysfs *sysfs, const char *device, const char *file,
                             char text[SL_SYSFS_VALUE_SIZE], struct sl_error *error);
enum sl_status sl_sysfs_read_number(struct sl_sysfs *sysfs, const char *device, const char *file,
                                    uint64_t *value, struct sl_error *error);

/* Writes `text`, and notes that writing `restoring` undoes it. NULL means what the file held. */
enum sl_status sl_sysfs_change(struct sl_sysfs *sysfs, const char *device, const char *file,
                               const char *text, const char *restoring, struct sl_error *error);

/* Undoes changes, latest first, until `kept` remain. One that fails does not stop the others. */
enum sl_status sl_sysfs_undo(struct sl_sysfs *sysfs, size_t kept, struct sl_error *error);

/* SL_ERR_IO, with errno's text and, where there is one, the way out. */
enum sl_status sl_sysfs_fail(struct sl_sysfs *sysfs, const char *path, struct sl_error *error);

#endif
