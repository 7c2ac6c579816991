/* Numbers for people to read: printf("%s", sl_grouped(count).text). */
#ifndef SL_OUTPUT_NUMBER_H
#define SL_OUTPUT_NUMBER_H

#include "util/base.h"

struct sl_number {
    char text[32];
};

struct sl_number sl_grouped(uint64_t value);  /* 1,234,567 */
struct sl_number sl_byte_size(uint64_t size); /* 512 B, 1.5 MiB */

/* 12.5%. A part that is neither nothing nor everything never rounds to either. */
struct sl_number sl_percent(uint64_t part, uint64_t whole);

static inline const char *sl_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
