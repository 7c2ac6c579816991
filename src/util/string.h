/* Strings that people type, and strings made on the heap. */
#ifndef SL_UTIL_STRING_H
#define SL_UTIL_STRING_H

#include "util/base.h"

#include <stdarg.h>

/* Returns a string to free, or NULL if memory runs out. */
char *sl_format(const char *format, ...) SL_PRINTF(1, 2);
char *sl_vformat(const char *format, va_list arguments) SL_PRINTF(1, 0);

/* Removes any of `characters` from both ends, in place. */
char *sl_trim(char *text, const char *characters);

/* These two ignore letter case. */
bool sl_same_word(const char *text, const char *word);
bool sl_starts_with(const char *text, const char *prefix);

/* The end of the decimal or 0x number that `text` starts with, or NULL. One such as 00000010 is
 * refused: C reads it as octal, and its writer most likely meant hex. */
const char *sl_scan_number(const char *text, uint64_t *value);

/* True if all of `text` is such a number. */
bool sl_parse_number(const char *text, uint64_t *value);

/* Reads "8000000", "2M" or "24 MHz". Returns 0 for anything else. */
double sl_parse_rate(const char *text);

/* Never SL_MAP_NO_KEY. */
uint64_t sl_hash_string(const char *text);

#endif
