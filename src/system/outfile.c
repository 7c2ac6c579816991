#include "system/outfile.h"

#include "system/file.h"
#include "util/error.h"
#include "util/string.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the file system allows, the draft has no name, so that a killed process leaves nothing. */
static int create_draft(struct sl_outfile *file)
{
    char *folder =
        sl_format("%.*s.", (int)(sl_base_name(file->target) - file->target), file->target);
    file->draft = folder ? sl_format("%ssightline-%d-%p", folder, getpid(), (void *)file) : NULL;

    int descriptor = -1;
    if (file->draft && access("/proc/self/fd", X_OK) == 0)
        descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (file->draft && descriptor < 0) {
        descriptor = open(file->draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        file->draft_exists = descriptor >= 0;
    }
    free(folder);
    return descriptor;
}

static int open_descriptor(struct sl_outfile *file, const char *path)
{
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (exists && access(path, W_OK))
        return -1;

    file->target = exists ? realpath(path, NULL) : strdup(path);
    int descriptor = file->target ? create_draft(file) : -1;
    if (descriptor >= 0 && exists)
        fchmod(descriptor, facts.st_mode & 0777);
    return descriptor;
}

enum sl_status sl_outfile_open(struct sl_outfile *file, const char *path, struct sl_error *error)
{
    if (!path || strcmp(path, "-") == 0 || sl_is_same_file(path, "/dev/stdout")) {
        *file = (struct sl_outfile){.stream = stdout, .name = "standard output"};
        return SL_OK;
    }

    *file = (struct sl_outfile){.name = path};
    int descriptor = open_descriptor(file, path);
    file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (file->stream)
        return SL_OK;

    sl_fail_errno(error, path);
    if (descriptor >= 0)
        close(descriptor);
    return sl_outfile_close(file, SL_ERR_IO, error);
}

enum sl_status sl_outfile_write(struct sl_outfile *file, const void *bytes, size_t size,
                                struct sl_error *error)
{
    if (size && fwrite(bytes, 1, size, file->stream) != size)
        return sl_fail_errno(error, file->name);
    return SL_OK;
}

static bool finish_draft(struct sl_outfile *file)
{
    if (fflush(file->stream) || ferror(file->stream))
        return false;
    if (!file->target || file->draft_exists)
        return true;

    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(file->stream));
    file->draft_exists = linkat(AT_FDCWD, link, AT_FDCWD, file->draft, AT_SYMLINK_FOLLOW) == 0;
    return file->draft_exists;
}

enum sl_status sl_outfile_close(struct sl_outfile *file, enum sl_status status,
                                struct sl_error *error)
{
    if (!status && !finish_draft(file))
        status = sl_fail_errno(error, file->name);
    if (file->stream && file->stream != stdout && fclose(file->stream) && !status)
        status = sl_fail_errno(error, file->name);
    if (!status && file->target && rename(file->draft, file->target))
        status = sl_fail_errno(error, file->name);
    if (status && file->draft_exists)
        unlink(file->draft);
    free(file->target);
    free(file->draft);
    *file = (struct sl_outfile){0};
    return status;
}

static const char *next_file(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

static void hold_endings(sigset_t *outer_mask)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, outer_mask);
}

static void release_draft(struct sl_outdir *directory)
{
    if (directory->draft)
        rmdir(directory->draft);
    free(directory->draft);
    directory->draft = NULL;
    pthread_sigmask(SIG_SETMASK, &directory->outer_mask, NULL);
}

enum sl_status sl_outdir_open(struct sl_outdir *directory, const char *path, const char *index,
                              struct sl_error *error)
{
    *directory = (struct sl_outdir){.path = path, .index = index};
    DIR *existing = opendir(path);
    if (!existing && (errno != ENOENT || !*path))
        return sl_fail_errno(error, path);

    if (existing) {
        bool foreign = next_file(existing) && faccessat(dirfd(existing), index, F_OK, 0);
        closedir(existing);
        if (foreign)
            return sl_fail(error, SL_ERR_IO, "%s: is not empty and has no %s; name a new directory",
                           path, index);
        directory->draft = sl_format("%s/.sightline-%d", path, getpid());
    } else {
        size_t length = strlen(path);
        while (path[length - 1] == '/')
            length--;
        directory->draft = sl_format("%.*s.sightline-%d", (int)length, path, getpid());
    }
    hold_endings(&directory->outer_mask);
    if (directory->draft && mkdir(directory->draft, 0777) == 0)
        directory->listing = opendir(directory->draft);
    if (directory->listing)
        return SL_OK;
    sl_fail_errno(error, path);
    release_draft(directory);
    return SL_ERR_IO;
}

/* The index goes last, so that it never names a file that has not arrived. */
static bool move_files(const struct sl_outdir *directory, DIR *draft)
{
    int target = open(directory->path, O_DIRECTORY | O_CLOEXEC);
    if (target < 0)
        return errno == ENOENT && rename(directory->draft, directory->path) == 0;

    bool moved = true;
    for (const char *name; moved && (name = next_file(draft));)
        if (strcmp(name, directory->index) != 0)
            moved = renameat(dirfd(draft), name, target, name) == 0;
    moved = moved && renameat(dirfd(draft), directory->index, target, directory->index) == 0;
    close(target);
    return moved;
}

enum sl_status sl_outdir_close(struct sl_outdir *directory, enum sl_status status,
                               struct sl_error *error)
{
    DIR *draft = directory->listing;
    rewinddir(draft);
    if (!status && !move_files(directory, draft))
        status = sl_fail_errno(error, directory->path);
    if (status) {
        rewinddir(draft);
        for (const char *name; (name = next_file(draft));)
            unlinkat(dirfd(draft), name, 0);
    }
    closedir(draft);
    release_draft(directory);
    return status;
}
