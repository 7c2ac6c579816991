#include "output/json.h"

#include "output/escape.h"

#include <inttypes.h>

static void new_line(const struct sl_json *json)
{
    fprintf(json->out, "\n%*s", (int)(2 * json->depth), "");
}

static void begin_member(struct sl_json *json, const char *key)
{
    if (json->has_members)
        fputc(',', json->out);
    if (json->depth > 0)
        new_line(json);
    if (key) {
        sl_write_escaped(json->out, key, SL_FOR_JSON);
        fputs(": ", json->out);
    }
    json->has_members = true;
}

void sl_json_open(struct sl_json *json, const char *key, char bracket)
{
    begin_member(json, key);
    fputc(bracket, json->out);
    json->depth++;
    json->has_members = false;
}

void sl_json_close(struct sl_json *json, char bracket)
{
    json->depth--;
    if (json->has_members)
        new_line(json);
    fprintf(json->out, json->depth > 0 ? "%c" : "%c\n", bracket);
    json->has_members = true;
}

void sl_json_text(struct sl_json *json, const char *key, const char *text)
{
    begin_member(json, key);
    sl_write_escaped(json->out, text, SL_FOR_JSON);
}

void sl_json_number(struct sl_json *json, const char *key, uint64_t number)
{
    begin_member(json, key);
    fprintf(json->out, "%" PRIu64, number);
}

void sl_json_hex(struct sl_json *json, const char *key, uint64_t number)
{
    begin_member(json, key);
    fprintf(json->out, "\"0x%" PRIx64 "\"", number);
}

void sl_json_flag(struct sl_json *json, const char *key, bool is_set)
{
    begin_member(json, key);
    fputs(is_set ? "true" : "false", json->out);
}
