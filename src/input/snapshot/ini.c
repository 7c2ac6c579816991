#include "input/snapshot/ini.h"

#include "system/file.h"
#include "util/error.h"
#include "util/string.h"

#include <ini.h>
#include <stdlib.h>

enum { MAX_INI_SIZE = 16 << 20 };

static const char BLANKS[] = " \t";
static const char BLANKS_AND_QUOTES[] = " \t\"'";

/* inih would end a key such as PC(size:64) at the colon, so it is shown this instead. */
static const char HIDDEN_COLON = '\x1f';

/* inih reads lines through next_line, which adds what snapshots need: line numbers, sections that
 * repeat, and values longer than inih's buffer. */
struct parser {
    struct sl_ini *ini;
    char *rest;
    const char *overflow; /* what did not fit of the current line */
    unsigned line;
    bool out_of_memory;
};

static void replace(char *text, size_t length, char from, char to)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] == from)
            text[i] = to;
}

static char *take_line(struct parser *parser)
{
    char *line = parser->rest;
    char *end = line + strcspn(line, "\r\n");
    parser->rest = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
    parser->line++;
    *end = '\0';
    line[strcspn(line, ";#")] = '\0';
    return sl_trim(line, BLANKS);
}

static char *next_line(char *out, int capacity, void *user)
{
    struct parser *parser = user;
    if (!*parser->rest || parser->out_of_memory)
        return NULL;

    char *line = take_line(parser);
    struct sl_ini_section section = {.path = parser->ini->path, .line = parser->line};
    if (*line == '[') {
        parser->out_of_memory = !SL_APPEND(parser->ini->sections, section);
    } else if (*line && !strchr(line, '=')) {
        struct sl_ini_section *current = &SL_LAST(parser->ini->sections);
        current->stray_line = current->stray_line ? current->stray_line : parser->line;
        *line = '\0';
    }
    replace(line, strcspn(line, "[="), ':', HIDDEN_COLON);

    size_t length = strnlen(line, (size_t)capacity - 2);
    while (length && strchr(BLANKS, line[length - 1]))
        length--;
    memcpy(out, line, length);
    out[length] = '\0';
    parser->overflow = line + length;
    return out;
}

static int add_entry(void *user, const char *section_name, const char *key, const char *value)
{
    struct parser *parser = user;
    struct sl_ini_section *section = &SL_LAST(parser->ini->sections);
    size_t key_length = strlen(key);

    if (!section->name)
        section->name = strdup(section_name + strspn(section_name, BLANKS));
    char *text = sl_format("%s=%s%s", key, value, parser->overflow);
    if (!section->name || !text || !SL_RESERVE(section->entries, 1)) {
        free(text);
        parser->out_of_memory = true;
        return false;
    }
    sl_trim(section->name, BLANKS);
    replace(text, key_length, HIDDEN_COLON, ':');
    text[key_length] = '\0';
    section->entries.items[section->entries.count++] = (struct sl_ini_entry){
        text, sl_trim(text + key_length + 1, BLANKS_AND_QUOTES), parser->line};
    return true;
}

/* Sections without entries never learn their names, and mean nothing. */
static enum sl_status drop_empty_sections(struct sl_ini *ini, struct sl_error *error)
{
    const struct sl_ini_section *preamble = ini->sections.items;
    if (preamble->entries.count)
        return sl_ini_fail(preamble, preamble->entries.items, "comes before any [section]", error);

    size_t kept = 0;
    unsigned stray_line = 0;
    SL_EACH (section, ini->sections) {
        stray_line = stray_line ? stray_line : section->stray_line;
        if (section->name)
            ini->sections.items[kept++] = *section;
    }
    ini->sections.count = kept;
    if (!kept && stray_line)
        return sl_fail(error, SL_ERR_FORMAT, "%s:%u: expected key=value", ini->path, stray_line);
    return SL_OK;
}

static enum sl_status parse(struct sl_ini *ini, char *text, struct sl_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct parser parser = {.ini = ini, .rest = text};
    if (sl_starts_with(text, byte_order_mark))
        parser.rest += strlen(byte_order_mark);
    if (!SL_APPEND(ini->sections, (struct sl_ini_section){.path = ini->path}))
        return sl_fail_memory(error);

    int bad_line = ini_parse_stream(next_line, &parser, add_entry, &parser);
    if (parser.out_of_memory || bad_line < 0)
        return sl_fail_memory(error);
    if (bad_line)
        return sl_fail(error, SL_ERR_FORMAT, "%s:%d: expected [section] or key=value", ini->path,
                       bad_line);
    return drop_empty_sections(ini, error);
}

enum sl_status sl_ini_read(struct sl_ini *ini, const char *folder, const char *name,
                           struct sl_error *error)
{
    *ini = (struct sl_ini){.path = sl_ini_path(folder, name)};
    if (!ini->path)
        return sl_fail_memory(error);

    char *text;
    size_t size;
    SL_TRY(sl_file_read_text(ini->path, MAX_INI_SIZE, &text, &size, error));
    enum sl_status status = strlen(text) == size
                                ? parse(ini, text, error)
                                : sl_fail(error, SL_ERR_FORMAT,
                                          "%s: is UTF-16 or not text; save it as UTF-8", ini->path);
    free(text);
    return status;
}

void sl_ini_release(struct sl_ini *ini)
{
    SL_EACH (section, ini->sections) {
        SL_EACH (entry, section->entries)
            free(entry->key);
        free(section->entries.items);
        free(section->name);
    }
    free(ini->sections.items);
    free(ini->path);
}

enum sl_status sl_ini_check(const struct sl_ini_section *section, struct sl_error *error)
{
    if (!section->stray_line)
        return SL_OK;
    return sl_fail(error, SL_ERR_FORMAT, "%s:%u: expected key=value in [%s]", section->path,
                   section->stray_line, section->name);
}

enum sl_status sl_ini_find(const struct sl_ini_section *section, const char *key,
                           const struct sl_ini_entry **entry, struct sl_error *error)
{
    *entry = NULL;
    SL_TRY(sl_ini_check(section, error));
    SL_EACH (candidate, section->entries) {
        if (!sl_same_word(candidate->key, key) || !*candidate->value)
            continue;
        if (*entry && strcmp((*entry)->value, candidate->value) != 0)
            return sl_ini_fail(section, candidate, "contradicts an earlier line", error);
        *entry = candidate;
    }
    return SL_OK;
}

enum sl_status sl_ini_require(const struct sl_ini_section *section, const char *key,
                              const struct sl_ini_entry **entry, struct sl_error *error)
{
    SL_TRY(sl_ini_find(section, key, entry, error));
    if (*entry)
        return SL_OK;
    return sl_fail(error, SL_ERR_FORMAT, "%s:%u: [%s] needs a value for '%s'", section->path,
                   section->line, section->name, key);
}

enum sl_status sl_ini_number(const struct sl_ini_section *section, const struct sl_ini_entry *entry,
                             uint64_t *value, struct sl_error *error)
{
    if (!entry)
        return SL_OK;

    /* A remark may follow, as in "0x10 (CPU 0)", but not more of a number. */
    char number[32];
    size_t length = strcspn(entry->value, BLANKS);
    char next = entry->value[length + strspn(entry->value + length, BLANKS)];
    snprintf(number, sizeof number, "%.*s", (int)SL_MIN(length, sizeof number), entry->value);
    if (length < sizeof number && strchr("(/", next) && sl_parse_number(number, value))
        return SL_OK;
    return sl_ini_fail(section, entry, "is not a plain number; write hex with 0x, as in 0x8000",
                       error);
}

enum sl_status sl_ini_fail(const struct sl_ini_section *section, const struct sl_ini_entry *entry,
                           const char *problem, struct sl_error *error)
{
    return sl_fail(error, SL_ERR_FORMAT, "%s:%u: %.100s=%.200s %s", section->path, entry->line,
                   entry->key, entry->value, problem);
}

enum sl_status sl_ini_blame(enum sl_status status, const struct sl_ini_section *section,
                            const char *key, struct sl_error *error)
{
    if (status != SL_ERR_IO || !error)
        return status;
    struct sl_error cause = *error;
    return sl_fail(error, status, "%s (named by '%s' in [%s] of %s)", cause.message, key,
                   section->name, section->path);
}

char *sl_ini_next_item(char **list)
{
    while (*list) {
        char *item = sl_trim(strsep(list, ","), BLANKS_AND_QUOTES);
        if (*item)
            return item;
    }
    return NULL;
}

char *sl_ini_path(const char *folder, const char *name)
{
    char *path = *name == '/' ? strdup(name) : sl_format("%s/%s", folder, name);
    if (path)
        replace(path + strlen(path) - strlen(name), strlen(name), '\\', '/');
    return path;
}
