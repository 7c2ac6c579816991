/* Output that replaces its target only once it is complete. */
#ifndef SL_SYSTEM_OUTFILE_H
#define SL_SYSTEM_OUTFILE_H

#include "util/base.h"

#include <dirent.h>
#include <sightline/status.h>
#include <signal.h>
#include <stdio.h>

struct sl_outfile {
    FILE *stream;     /* write here with stdio; closing reports any failure */
    const char *name; /* for messages */
    char *target;     /* NULL when writing straight to a device or a pipe */
    char *draft;
    bool draft_exists;
};

/* NULL or "-" is standard output. `path` must last until the file is closed. */
enum sl_status sl_outfile_open(struct sl_outfile *file, const char *path, struct sl_error *error);

/* For long output, so that a full disk stops the work at once. */
enum sl_status sl_outfile_write(struct sl_outfile *file, const void *bytes, size_t size,
                                struct sl_error *error);

/* `status` is how the writing went: SL_OK puts the file in place, and anything else discards it and
 * is returned. */
enum sl_status sl_outfile_close(struct sl_outfile *file, enum sl_status status,
                                struct sl_error *error);

struct sl_outdir {
    const char *path;
    const char *index;
    char *draft;  /* create plain files here */
    DIR *listing; /* of the draft; opened early, so that clearing it away cannot fail */
    sigset_t outer_mask;
};

/* `path` must be new, empty, or earlier output, which is known by a file named `index`.
 * Ctrl-C waits until the directory is closed, so that no draft is left behind. */
enum sl_status sl_outdir_open(struct sl_outdir *directory, const char *path, const char *index,
                              struct sl_error *error);

/* As sl_outfile_close. Files of other names in an existing directory are left alone. */
enum sl_status sl_outdir_close(struct sl_outdir *directory, enum sl_status status,
                               struct sl_error *error);

#endif
