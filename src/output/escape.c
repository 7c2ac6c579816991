#include "output/escape.h"

enum { NOT_UTF8 = 0x110000, REPLACEMENT_CHARACTER = 0xfffd };
enum { CHUNK = 256, CHUNK_ROOM = SL_LONGEST_ESCAPE * (CHUNK + 4) + SL_TEXT_SLACK };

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

static char *put_byte(char *out, char byte)
{
    return sl_put_hex(sl_put(out, "\\x"), (uint8_t)byte, 2);
}

static const char *markup_for(uint32_t code, enum sl_escaping escaping)
{
    if (escaping == SL_FOR_JSON)
        return code == '"' ? "\\\"" : code == '\\' ? "\\\\" : code == '<' ? "\\u003c" : NULL;
    return escaping == SL_FOR_CSV && code == '"' ? "\"\"" : NULL;
}

static SL_NOINLINE char *put_character(char *out, const char *text, struct character character,
                                       enum sl_escaping escaping)
{
    const char *markup = markup_for(character.code, escaping);

    if (markup)
        return sl_put(out, markup);
    if (!is_hidden(character.code))
        return sl_put_bytes(out, text, character.size);
    if (escaping == SL_FOR_JSON)
        return sl_put_hex(sl_put(out, "\\u"), SL_MIN(character.code, REPLACEMENT_CHARACTER), 4);
    for (unsigned i = 0; i < character.size; i++)
        out = put_byte(out, text[i]);
    return out;
}

static bool is_plain_everywhere(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<';
}

/* Takes the characters that begin in the first `most` bytes. `reserved` may be NULL. */
SL_INLINE char *put_some(char *out, const char **text, const char *end, size_t most,
                         enum sl_escaping escaping, const char *reserved)
{
    const char *at = *text, *stop = at + SL_MIN(most, (size_t)(end - at));

    while (at < stop) {
        if (reserved && strchr(reserved, *at)) {
            out = put_byte(out, *at++);
        } else if (is_plain_everywhere(*at)) {
            *out++ = *at++;
        } else {
            struct character character = next_character((const uint8_t *)at, (size_t)(end - at));
            out = put_character(out, at, character, escaping);
            at += character.size;
        }
    }
    *text = at;
    return out;
}

static char *put_quote(char *out, enum sl_escaping escaping)
{
    return escaping == SL_FOR_TERMINAL ? out : sl_put(out, "\"");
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
    out = put_opening(out, text, size, escaping);
    return put_quote(put_some(out, &text, text + size, size, escaping, NULL), escaping);
}

char *sl_put_reserving(char *out, const char *text, size_t size, const char *reserved)
{
    return put_some(out, &text, text + size, size, SL_FOR_TERMINAL, reserved);
}

SL_INLINE void write_in_chunks(FILE *out, const char *text, size_t size, enum sl_escaping escaping,
                               const char *reserved)
{
    char chunk[CHUNK_ROOM], *at = put_opening(chunk, text, size, escaping);

    for (const char *end = text + size;; at = chunk) {
        at = put_some(at, &text, end, CHUNK, escaping, reserved);
        if (text == end)
            break;
        sl_write_up_to(out, chunk, at);
    }
    sl_write_up_to(out, chunk, put_quote(at, escaping));
}

void sl_write_escaped(FILE *out, const char *text, enum sl_escaping escaping)
{
    if (text)
        write_in_chunks(out, text, strlen(text), escaping, NULL);
    else if (escaping == SL_FOR_JSON)
        fputs("null", out);
}

void sl_write_reserving(FILE *out, const char *text, size_t size, const char *reserved)
{
    write_in_chunks(out, text, size, SL_FOR_TERMINAL, reserved);
}
