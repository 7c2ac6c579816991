#include "output/escape.h"

enum { NOT_UTF8 = 0x110000, REPLACEMENT_CHARACTER = 0xfffd, LONGEST_ESCAPE = 12, CHUNK = 256 };

struct character {
    uint32_t code;
    unsigned size;
};

/* Done here because the C library's decoders depend on the caller's locale. */
static struct character next_character(const uint8_t *bytes, size_t size)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const struct character invalid = {NOT_UTF8, 1};

    if (bytes[0] < 0x80)
        return (struct character){bytes[0], 1};

    unsigned count = (unsigned)__builtin_clz(~((uint32_t)bytes[0] << 24));
    if (count < 2 || count > 4 || count > size)
        return invalid;

    uint32_t code = bytes[0] & (0x7fU >> count);
    for (unsigned i = 1; i < count; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < lowest[count] || code >= NOT_UTF8 || is_surrogate)
        return invalid;
    return (struct character){code, count};
}

/* Control characters, line separators, and the marks that reorder what a reader sees. */
static bool is_hidden(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == NOT_UTF8;
}

static const char *markup_for(uint32_t code, enum sl_escaping escaping)
{
    static const struct {
        char character;
        const char *by_escaping[SL_FOR_HTML + 1];
    } rows[] = {
        {'"', {NULL, "\\\"", "\"\"", "&quot;"}}, {'\\', {NULL, "\\\\", NULL, NULL}},
        {'<', {NULL, "\\u003c", NULL, "&lt;"}},  {'>', {NULL, NULL, NULL, "&gt;"}},
        {'&', {NULL, NULL, NULL, "&amp;"}},      {'\'', {NULL, NULL, NULL, "&#39;"}},
    };

    for (size_t i = 0; escaping != SL_FOR_TERMINAL && i < SL_COUNT_OF(rows); i++) {
        if (code == (uint32_t)rows[i].character)
            return rows[i].by_escaping[escaping];
    }
    return NULL;
}

static char *put_character(char *out, const char **text, const char *end, enum sl_escaping escaping)
{
    const uint8_t *bytes = (const uint8_t *)*text;
    struct character character = next_character(bytes, (size_t)(end - *text));
    const char *markup = markup_for(character.code, escaping);

    *text += character.size;
    if (markup)
        return sl_put(out, markup);
    if (!is_hidden(character.code))
        return sl_put_bytes(out, bytes, character.size);
    if (escaping == SL_FOR_JSON)
        return sl_put_hex(sl_put(out, "\\u"), SL_MIN(character.code, REPLACEMENT_CHARACTER), 4);
    for (unsigned i = 0; i < character.size; i++)
        out = sl_put_hex(sl_put(out, "\\x"), bytes[i], 2);
    return out;
}

static char *put_quote(char *out, enum sl_escaping escaping)
{
    return escaping == SL_FOR_JSON || escaping == SL_FOR_CSV ? sl_put(out, "\"") : out;
}

static char *put_opening(char *out, const char *text, size_t size, enum sl_escaping escaping)
{
    out = put_quote(out, escaping);
    if (escaping == SL_FOR_CSV && size > 0 && memchr("=+-@", *text, 4))
        *out++ = '\'';
    return out;
}

char *sl_put_escaped(char *out, const char *text, size_t size, enum sl_escaping escaping)
{
    const char *end = text + size;

    out = put_opening(out, text, size, escaping);
    while (text < end)
        out = put_character(out, &text, end, escaping);
    return put_quote(out, escaping);
}

void sl_write_escaped(FILE *out, const char *text, enum sl_escaping escaping)
{
    char chunk[CHUNK + LONGEST_ESCAPE + SL_TEXT_SLACK];

    if (!text) {
        fputs(escaping == SL_FOR_JSON ? "null" : "", out);
        return;
    }

    const char *end = text + strlen(text);
    char *at = put_opening(chunk, text, (size_t)(end - text), escaping);
    while (text < end) {
        at = put_character(at, &text, end, escaping);
        if (at >= chunk + CHUNK) {
            fwrite(chunk, 1, (size_t)(at - chunk), out);
            at = chunk;
        }
    }
    fwrite(chunk, 1, (size_t)(put_quote(at, escaping) - chunk), out);
}

void sl_write_reserving(FILE *out, const char *text, size_t size, const char *reserved)
{
    char chunk[CHUNK + LONGEST_ESCAPE + SL_TEXT_SLACK];

    for (const char *end = text + size; text < end;) {
        char *at = chunk;
        while (text < end && at < chunk + CHUNK)
            at = strchr(reserved, *text) ? sl_put_hex(sl_put(at, "\\x"), (uint8_t)*text++, 2)
                                         : put_character(at, &text, end, SL_FOR_TERMINAL);
        fwrite(chunk, 1, (size_t)(at - chunk), out);
    }
}
