#include "system/file.h"

#include "util/error.h"
#include "util/string.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static enum sl_status map_bytes(int descriptor, const char *name, off_t size, struct sl_file *file,
                                struct sl_error *error)
{
    *file = (struct sl_file){0};
    if (!size)
        return SL_OK;
    if ((uint64_t)size > SIZE_MAX / 2)
        return sl_fail(error, SL_ERR_LIMIT, "%s: too large for a 32-bit build", name);

    void *data = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED && errno == ENOMEM)
        return sl_fail(error, SL_ERR_MEMORY, "%s: out of memory to map it", name);
    if (data == MAP_FAILED)
        return sl_fail_errno(error, name);
    *file = (struct sl_file){data, (size_t)size};
    return SL_OK;
}

enum sl_status sl_file_drain(int descriptor, const char *name, struct sl_file *file,
                             struct sl_error *error)
{
    FILE *scratch;
    SL_TRY(sl_scratch_open(&scratch, error));

    uint8_t block[65536];
    for (ssize_t got; !ferror(scratch) && (got = read(descriptor, block, sizeof block));) {
        if (got > 0) {
            fwrite(block, 1, (size_t)got, scratch);
        } else if (errno != EINTR) {
            sl_fail_errno(error, name);
            fclose(scratch);
            return SL_ERR_IO;
        }
    }
    return sl_scratch_map(scratch, file, error);
}

static enum sl_status map_descriptor(int descriptor, const char *name, struct sl_file *file,
                                     struct sl_error *error)
{
    struct stat facts;
    if (fstat(descriptor, &facts))
        return sl_fail_errno(error, name);
    if (S_ISREG(facts.st_mode))
        return map_bytes(descriptor, name, facts.st_size, file, error);
    if (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode))
        return sl_file_drain(descriptor, name, file, error);
    return sl_fail(error, SL_ERR_IO, "%s: is a %s, not a file", name,
                   S_ISDIR(facts.st_mode) ? "directory" : "device");
}

enum sl_status sl_file_map(const char *path, struct sl_file *file, struct sl_error *error)
{
    if (strcmp(path, "-") == 0)
        return map_descriptor(STDIN_FILENO, "standard input", file, error);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return sl_fail_errno(error, path);
    enum sl_status status = map_descriptor(descriptor, path, file, error);
    close(descriptor);
    return status;
}

void sl_file_unmap(struct sl_file *file)
{
    if (file->size)
        munmap((void *)file->data, file->size);
    *file = (struct sl_file){0};
}

static enum sl_status read_all(int descriptor, const char *path, size_t limit, sl_text *text,
                               struct sl_error *error)
{
    for (;;) {
        if (!SL_RESERVE(*text, 4096))
            return sl_fail_memory(error);
        ssize_t got = read(descriptor, text->items + text->count, text->capacity - text->count - 1);
        if (got < 0)
            return sl_fail_errno(error, path);
        text->count += (size_t)got;
        text->items[text->count] = '\0';
        if (text->count > limit)
            return sl_fail(error, SL_ERR_LIMIT, "%s: larger than %zu KiB", path, limit >> 10);
        if (!got)
            return SL_OK;
    }
}

enum sl_status sl_file_read_text(const char *path, size_t limit, char **text, size_t *size,
                                 struct sl_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return sl_fail_errno(error, path);

    sl_text all = {0};
    enum sl_status status = read_all(descriptor, path, limit, &all, error);
    close(descriptor);
    if (status) {
        free(all.items);
        return status;
    }
    *text = all.items;
    *size = all.count;
    return SL_OK;
}

enum sl_status sl_scratch_open(FILE **scratch, struct sl_error *error)
{
    const char *folder = getenv("TMPDIR");
    char *path = sl_format("%s/sightline-XXXXXX", folder && *folder ? folder : "/tmp");
    if (!path)
        return sl_fail_memory(error);

    int descriptor = mkostemp(path, O_CLOEXEC);
    *scratch = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    enum sl_status status = *scratch ? SL_OK : sl_fail_errno(error, path);
    if (descriptor >= 0)
        unlink(path);
    if (descriptor >= 0 && !*scratch)
        close(descriptor);
    free(path);
    return status;
}

enum sl_status sl_scratch_map(FILE *scratch, struct sl_file *file, struct sl_error *error)
{
    static const char name[] = "a scratch file in $TMPDIR or /tmp";
    enum sl_status status = fflush(scratch) || ferror(scratch)
                                ? sl_fail_errno(error, name)
                                : map_descriptor(fileno(scratch), name, file, error);
    fclose(scratch);
    return status;
}

bool sl_is_directory(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool sl_is_regular_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool sl_is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *sl_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
