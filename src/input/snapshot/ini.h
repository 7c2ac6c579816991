/* One ini file of a snapshot. Sections and keys may repeat, and their letter case is ignored. */
#ifndef SL_INPUT_SNAPSHOT_INI_H
#define SL_INPUT_SNAPSHOT_INI_H

#include "util/array.h"

#include <sightline/status.h>

struct sl_ini_entry {
    char *key;
    char *value; /* without quotes; shares the key's allocation */
    unsigned line;
};

struct sl_ini_section {
    const char *path; /* of the file */
    char *name;
    unsigned line;
    unsigned stray_line; /* the first that is not an entry, or 0; an error if the section is used */
    SL_ARRAY(struct sl_ini_entry) entries;
};

struct sl_ini {
    char *path;
    SL_ARRAY(struct sl_ini_section) sections;
};

/* Release `ini` whatever the result. */
enum sl_status sl_ini_read(struct sl_ini *ini, const char *folder, const char *name,
                           struct sl_error *error);
void sl_ini_release(struct sl_ini *ini);

/* Fails if the section has a line that is not an entry. */
enum sl_status sl_ini_check(const struct sl_ini_section *section, struct sl_error *error);

/* Sets `*entry` to NULL if the key is absent or empty. Fails if it has two different values. */
enum sl_status sl_ini_find(const struct sl_ini_section *section, const char *key,
                           const struct sl_ini_entry **entry, struct sl_error *error);

/* The same, but also fails if there is no value. */
enum sl_status sl_ini_require(const struct sl_ini_section *section, const char *key,
                              const struct sl_ini_entry **entry, struct sl_error *error);

/* Leaves `*value` alone if `entry` is NULL. */
enum sl_status sl_ini_number(const struct sl_ini_section *section, const struct sl_ini_entry *entry,
                             uint64_t *value, struct sl_error *error);

/* SL_ERR_FORMAT, with the file, line, key and value before `problem`. */
enum sl_status sl_ini_fail(const struct sl_ini_section *section, const struct sl_ini_entry *entry,
                           const char *problem, struct sl_error *error);

/* Returns `status`. If it is SL_ERR_IO, adds to the message which key named the file. */
enum sl_status sl_ini_blame(enum sl_status status, const struct sl_ini_section *section,
                            const char *key, struct sl_error *error);

/* Splits a comma list in place, as strsep does, skipping empty items. */
char *sl_ini_next_item(char **list);

/* The path of a file that an ini file names. Returns NULL if memory runs out. */
char *sl_ini_path(const char *folder, const char *name);

#endif
