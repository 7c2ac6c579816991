#include "util/string.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

char *sl_vformat(const char *format, va_list arguments)
{
    char *text;
    return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

char *sl_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = sl_vformat(format, arguments);
    va_end(arguments);
    return text;
}

char *sl_trim(char *text, const char *characters)
{
    text += strspn(text, characters);
    size_t length = strlen(text);
    while (length && strchr(characters, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool sl_same_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

bool sl_starts_with(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

const char *sl_scan_number(const char *text, uint64_t *value)
{
    char *end;

    if (!isdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *value = strtoull(text, &end, sl_starts_with(text, "0x") ? 16 : 10);

    bool is_ambiguous = *text == '0' && isdigit((unsigned char)text[1]) && *value > 7;
    return errno || is_ambiguous ? NULL : end;
}

bool sl_parse_number(const char *text, uint64_t *value)
{
    const char *end = sl_scan_number(text, value);
    return end && !*end;
}

uint64_t sl_hash_string(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
    return hash >> 1;
}

double sl_parse_rate(const char *text)
{
    static const char prefixes[] = "kmg";
    char *unit;
    double rate = strtod(text, &unit);

    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    for (const char *step = prefixes; prefix && step <= prefix; step++)
        rate *= 1000;
    unit += prefix != NULL;
    return (!*unit || sl_same_word(unit, "hz")) && rate >= 1 && rate <= 1e12 ? rate : 0;
}
