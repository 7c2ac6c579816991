/* Named values, written once for two styles: ` key=value` for people, `,"key":value` for JSON.
 * Keys and words are our own text, and are not escaped. */
#ifndef SL_OUTPUT_FIELDS_H
#define SL_OUTPUT_FIELDS_H

#include "util/text.h"

struct sl_fields {
    char *at; /* where the next one goes */
    bool json;
};

SL_INLINE char *sl_put_address(char *out, uint64_t address)
{
    return sl_put_hex(sl_put(out, "0x"), address, 0);
}

/* Fills the text from `start` to `end` with spaces up to `width`, which is at most the slack. */
SL_INLINE char *sl_pad(char *start, char *end, size_t width)
{
    memset(end, ' ', SL_TEXT_SLACK);
    return SL_MAX(end, start + width);
}

SL_INLINE void sl_text_end_at(sl_text *text, const char *end)
{
    text->count = (size_t)(end - text->items);
}

/* "0b f7 95" */
SL_INLINE char *sl_put_spaced_hex(char *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = 0; i < size; i++) {
        *out++ = digits[bytes[i] >> 4];
        *out++ = digits[bytes[i] & 15];
        *out++ = ' ';
    }
    return out - (size > 0);
}

void sl_field_number(struct sl_fields *fields, const char *key, uint64_t value);
void sl_field_hex(struct sl_fields *fields, const char *key, uint64_t value);

/* For people, only the word. */
void sl_field_word(struct sl_fields *fields, const char *key, const char *word);

/* Nothing unless it is set; for people, only the key. */
void sl_field_flag(struct sl_fields *fields, const char *key, bool is_set);

#endif
