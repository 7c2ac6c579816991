/* Keeps names from users' files (symbols, paths, target text) as text in every format. Control
 * characters, and bytes that are not UTF-8, never pass as they are. */
#ifndef SL_OUTPUT_ESCAPE_H
#define SL_OUTPUT_ESCAPE_H

#include "util/text.h"

#include <stdio.h>

enum sl_escaping {
    SL_FOR_TERMINAL, /* and for any other format of lines */
    SL_FOR_JSON,     /* a string with its quotes, safe inside <script> too */
    SL_FOR_CSV       /* a field with its quotes, which a spreadsheet will not take as a formula */
};

enum { SL_LONGEST_ESCAPE = 6 }; /* of one byte */

/* The room that sl_put_escaped needs for `size` bytes. */
static inline size_t sl_escaped_room(size_t size)
{
    return SL_LONGEST_ESCAPE * size + SL_TEXT_SLACK;
}

/* Works like the functions of util/text.h. */
char *sl_put_escaped(char *out, const char *text, size_t size, enum sl_escaping escaping);

/* NULL is written as null in JSON, and elsewhere as an empty text. */
void sl_write_escaped(FILE *out, const char *text, enum sl_escaping escaping);

/* Like SL_FOR_TERMINAL, for a format that gives a meaning to the `reserved` ASCII characters. */
char *sl_put_reserving(char *out, const char *text, size_t size, const char *reserved);
void sl_write_reserving(FILE *out, const char *text, size_t size, const char *reserved);

/* Writes what the sl_put functions made, as it is. */
static inline void sl_write_up_to(FILE *out, const char *text, const char *end)
{
    fwrite_unlocked(text, 1, (size_t)(end - text), out);
}

#endif
