/* Files to read, mapped whole, and scratch files for bytes that are too many to keep in memory. */
#ifndef SL_SYSTEM_FILE_H
#define SL_SYSTEM_FILE_H

#include "util/base.h"

#include <sightline/status.h>
#include <stdio.h>

/* A zeroed one is empty. Reading a file that has since been cut short raises SIGBUS. */
struct sl_file {
    const uint8_t *data;
    size_t size;
};

/* As much as there is of `size` bytes from `offset`. */
static inline struct sl_file sl_file_part(struct sl_file file, uint64_t offset, uint64_t size)
{
    if (offset >= file.size)
        return (struct sl_file){0};
    return (struct sl_file){file.data + offset, (size_t)SL_MIN(size, file.size - offset)};
}

static inline struct sl_file sl_file_rest(struct sl_file file, uint64_t offset)
{
    return sl_file_part(file, offset, UINT64_MAX);
}

static inline bool sl_file_starts_with(struct sl_file file, const char *magic)
{
    return file.size >= strlen(magic) && memcmp(file.data, magic, strlen(magic)) == 0;
}

/* `path` may be "-". A pipe is read to its end first. Returns SL_OK, SL_ERR_IO, SL_ERR_LIMIT
 * or SL_ERR_MEMORY. */
enum sl_status sl_file_map(const char *path, struct sl_file *file, struct sl_error *error);

/* The same for a pipe or a device that is already open. */
enum sl_status sl_file_drain(int descriptor, const char *name, struct sl_file *file,
                             struct sl_error *error);

void sl_file_unmap(struct sl_file *file);

/* Reads a small file, which may be one of /proc or /sys, into a string to free. */
enum sl_status sl_file_read_text(const char *path, size_t limit, char **text, size_t *size,
                                 struct sl_error *error);

/* A nameless file in $TMPDIR. Write to it, then map it or close it. */
enum sl_status sl_scratch_open(FILE **scratch, struct sl_error *error);

/* Closes `scratch` whatever the result, and fails if any write to it failed. */
enum sl_status sl_scratch_map(FILE *scratch, struct sl_file *file, struct sl_error *error);

bool sl_is_directory(const char *path);
bool sl_is_regular_file(const char *path);
bool sl_is_same_file(const char *path, const char *other);

/* The part after the last slash. */
const char *sl_base_name(const char *path);

#endif
