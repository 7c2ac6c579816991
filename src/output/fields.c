#include "output/fields.h"

static char *put_key(const struct sl_fields *fields, const char *key)
{
    if (fields->json)
        return sl_put(sl_put(sl_put(fields->at, ",\""), key), "\":");
    return sl_put(sl_put(sl_put(fields->at, " "), key), "=");
}

static char *put_quote(const struct sl_fields *fields, char *out)
{
    return fields->json ? sl_put(out, "\"") : out;
}

void sl_field_number(struct sl_fields *fields, const char *key, uint64_t value)
{
    fields->at = sl_put_decimal(put_key(fields, key), value);
}

void sl_field_hex(struct sl_fields *fields, const char *key, uint64_t value)
{
    fields->at = put_quote(fields, sl_put_address(put_quote(fields, put_key(fields, key)), value));
}

void sl_field_word(struct sl_fields *fields, const char *key, const char *word)
{
    char *out = fields->json ? put_key(fields, key) : sl_put(fields->at, " ");

    fields->at = put_quote(fields, sl_put(put_quote(fields, out), word));
}

void sl_field_flag(struct sl_fields *fields, const char *key, bool is_set)
{
    if (is_set && fields->json)
        fields->at = sl_put(put_key(fields, key), "true");
    else if (is_set)
        fields->at = sl_put(sl_put(fields->at, " "), key);
}
