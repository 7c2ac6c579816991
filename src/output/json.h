/* Writes one JSON document, keeping track of commas and indentation. `key` is NULL in an array. */
#ifndef SL_OUTPUT_JSON_H
#define SL_OUTPUT_JSON_H

#include "util/base.h"

#include <stdio.h>

struct sl_json {
    FILE *out;
    unsigned depth;
    bool has_members; /* at this depth */
};

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
void sl_json_open(struct sl_json *json, const char *key, char bracket);
void sl_json_close(struct sl_json *json, char bracket);

void sl_json_text(struct sl_json *json, const char *key, const char *text); /* may be NULL */
void sl_json_number(struct sl_json *json, const char *key, uint64_t number);
void sl_json_hex(struct sl_json *json, const char *key, uint64_t number);
void sl_json_flag(struct sl_json *json, const char *key, bool is_set);

#endif
