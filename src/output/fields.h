/* Named values, written once for two styles: ` key=value` for people, `,"key":value` for JSON.
 * Keys and words are our own text, and are not escaped. Inlining makes each key a few stores. */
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

/* With a decimal for each zero of the divisor, which is a power of ten. */
SL_INLINE char *sl_put_quotient(char *out, uint64_t value, uint64_t divisor)
{
    char *point = sl_put_decimal(out, value / divisor);

    /* The added digit keeps the leading zeros, and then makes way for the point. */
    out = sl_put_decimal(point, divisor + value % divisor);
    *point = '.';
    return out;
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

SL_INLINE char *sl_put_field_key(const struct sl_fields *fields, const char *key)
{
    if (fields->json)
        return sl_put(sl_put(sl_put(fields->at, ",\""), key), "\":");
    return sl_put(sl_put(sl_put(fields->at, " "), key), "=");
}

SL_INLINE char *sl_put_field_quote(const struct sl_fields *fields, char *out)
{
    return fields->json ? sl_put(out, "\"") : out;
}

SL_INLINE void sl_field_number(struct sl_fields *fields, const char *key, uint64_t value)
{
    fields->at = sl_put_decimal(sl_put_field_key(fields, key), value);
}

SL_INLINE void sl_field_hex(struct sl_fields *fields, const char *key, uint64_t value)
{
    char *out = sl_put_field_quote(fields, sl_put_field_key(fields, key));

    fields->at = sl_put_field_quote(fields, sl_put_address(out, value));
}

/* For people, only the word. */
SL_INLINE void sl_field_word(struct sl_fields *fields, const char *key, const char *word)
{
    char *out = fields->json ? sl_put_field_key(fields, key) : sl_put(fields->at, " ");

    fields->at = sl_put_field_quote(fields, sl_put(sl_put_field_quote(fields, out), word));
}

/* Nothing unless it is set; for people, only the key. */
SL_INLINE void sl_field_flag(struct sl_fields *fields, const char *key, bool is_set)
{
    if (is_set && fields->json)
        fields->at = sl_put(sl_put_field_key(fields, key), "true");
    else if (is_set)
        fields->at = sl_put(sl_put(fields->at, " "), key);
}

#endif
