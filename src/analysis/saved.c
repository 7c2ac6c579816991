#include "analysis/saved.h"

#include "system/file.h"
#include "util/error.h"
#include "util/string.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define SIGNATURE "sightline-counts"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
enum { VERSION = 1, LONGEST_COUNT_RECORD = 256 };

/* ---- Writing ---- */

/* One word: "-" if there is no text, and otherwise percent-encoded. */
static void write_text(FILE *out, const char *text)
{
    fputs(text && *text ? " " : " -", out);
    for (const char *at = text; at && *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte > ' ' && byte < 0x7f && byte != '%' && (byte != '-' || at != text))
            fputc(byte, out);
        else
            fprintf(out, "%%%02x", byte);
    }
}

static void write_image(FILE *out, struct sl_image_counts *entry)
{
    const struct sl_image_key *key = sl_counts_key(entry);
    const char *path = entry->image->path;
    char id[SL_BUILD_ID_TEXT_SIZE], whole_path[PATH_MAX];

    fputs("image", out);
    write_text(out, sl_build_id_text(&key->build_id, id));
    fprintf(out, " %" PRIu64 " %" PRIx64, key->size, key->checksum);
    write_text(out, entry->image->name);
    write_text(out, path && realpath(path, whole_path) ? whole_path : entry->saved_path);
    fputc('\n', out);
}

static char *put_number(char *out, uint64_t number)
{
    return sl_put_decimal(sl_put(out, " "), number);
}

static char *put_place(char *out, uint32_t image, uint64_t offset)
{
    return sl_put_hex(sl_put(put_number(out, image), " "), offset, 0);
}

static void write_record(FILE *out, const char *line, char *end)
{
    fwrite(line, 1, (size_t)(sl_put(end, "\n") - line), out);
}

static void write_counts(FILE *out, const struct sl_image_counts *entry)
{
    char line[LONGEST_COUNT_RECORD + SL_TEXT_SLACK];

    for (struct sl_run_cursor at = sl_runs_of(entry); sl_next_run(&at);) {
        const uint64_t numbers[] = {at.run.size,      at.run.instructions, at.run.isa,
                                    at.run.last_size, at.run.role,         at.run.count,
                                    at.run.taken,     at.run.cycles};
        char *end = put_place(sl_put(line, "run"), entry->index, at.run.start);

        for (size_t i = 0; i < SL_COUNT_OF(numbers); i++)
            end = put_number(end, numbers[i]);
        write_record(out, line, end);
    }
    for (struct sl_jump_cursor at = sl_jumps_of(entry); sl_next_jump(&at);) {
        char *end = put_place(sl_put(line, "jump"), entry->index, at.jump.from);

        end = put_place(end, at.jump.to_image, at.jump.to);
        write_record(out, line, put_number(put_number(end, at.jump.role), at.jump.count));
    }
}

void sl_write_saved_counts(FILE *out, const struct sl_counts *counts)
{
    fprintf(out, SIGNATURE " %d\n", VERSION);
#define X(name) fprintf(out, #name " %" PRIu64 "\n", counts->totals.name);
    SL_COUNT_TOTALS(X)
#undef X
    SL_EACH (entry, counts->images)
        write_image(out, *entry);
    SL_EACH (entry, counts->images)
        write_counts(out, *entry);
    fputs("end\n", out);
}

/* ---- Reading ---- */

struct reader {
    struct sl_counts *counts;
    SL_ARRAY(struct sl_image_counts *) entries; /* by their numbers in this file */
    char *rest;                                 /* of the line */
    bool is_valid, has_ended;
};

/* Empty, and invalid, at the end of the line. */
static char *read_word(struct reader *reader)
{
    char *word = reader->rest + strspn(reader->rest, " \t");

    reader->rest = word + strcspn(word, " \t");
    if (*reader->rest)
        *reader->rest++ = 0;
    reader->is_valid &= *word != 0;
    return word;
}

static uint64_t read_number(struct reader *reader, int base, uint64_t most)
{
    char *word = read_word(reader), *end;

    errno = 0;
    uint64_t value = strtoull(word, &end, base);
    reader->is_valid &= isxdigit((unsigned char)*word) && !*end && !errno && value <= most;
    return value;
}

static uint8_t hex_byte(struct reader *reader, const char *digits)
{
    reader->is_valid &= isxdigit((unsigned char)digits[0]) && isxdigit((unsigned char)digits[1]);
    return reader->is_valid ? (uint8_t)strtoul((char[]){digits[0], digits[1], 0}, NULL, 16) : 0;
}

static char *read_text(struct reader *reader)
{
    char *word = read_word(reader), *out = word;

    if (!strcmp(word, "-"))
        return NULL;
    for (const char *at = word; reader->is_valid && *at; out++) {
        bool is_encoded = *at == '%';
        *out = is_encoded ? (char)hex_byte(reader, at + 1) : *at;
        at += is_encoded && reader->is_valid ? 3 : 1;
    }
    *out = 0;
    return word;
}

static struct sl_image_counts *read_entry(struct reader *reader)
{
    uint64_t number = read_number(reader, 10, UINT32_MAX);

    reader->is_valid &= number < reader->entries.count;
    return reader->is_valid ? reader->entries.items[number] : NULL;
}

/* These return false if memory runs out. */

static bool read_image(struct reader *reader)
{
    struct sl_image_key key = {0};
    struct sl_build_id *id = &key.build_id;
    const char *digits = read_text(reader);

    for (; digits && *digits && id->size < sizeof id->bytes; digits += 2) {
        id->bytes[id->size++] = hex_byte(reader, digits);
        if (!reader->is_valid)
            return true;
    }
    key.size = read_number(reader, 10, UINT64_MAX);
    key.checksum = read_number(reader, 16, UINT64_MAX);
    const char *name = read_text(reader), *path = read_text(reader);
    if (!reader->is_valid)
        return true;

    struct sl_image_counts *entry = sl_counts_of_key(reader->counts, &key, name ? name : "", path);
    return entry && SL_APPEND(reader->entries, entry);
}

static bool read_run(struct reader *reader)
{
    struct sl_image_counts *entry = read_entry(reader);
    struct sl_counted_run run = {.thread = -1};

    run.start = read_number(reader, 16, UINT64_MAX);
    run.size = (uint32_t)read_number(reader, 10, INT32_MAX);
    run.instructions = (uint32_t)read_number(reader, 10, run.size);
    run.isa = (uint8_t)read_number(reader, 10, SL_ISA_JAZELLE);
    run.last_size = (uint8_t)read_number(reader, 10, SL_MIN(run.size, 4));
    run.role = (uint8_t)read_number(reader, 10, SL_ROLE_LIKELY_RETURN);
    run.count = read_number(reader, 10, UINT64_MAX);
    run.taken = read_number(reader, 10, run.count);
    run.cycles = read_number(reader, 10, UINT64_MAX);
    reader->is_valid &= run.last_size >= 2 && run.size <= UINT64_C(4) * run.instructions &&
                        run.size - 1 <= UINT64_MAX - run.start;
    return !reader->is_valid || sl_counts_post_run(reader->counts, entry, &run);
}

static bool read_jump(struct reader *reader)
{
    struct sl_image_counts *entry = read_entry(reader);
    struct sl_jump jump;

    jump.from = read_number(reader, 16, UINT64_MAX);
    const struct sl_image_counts *target = read_entry(reader);
    jump.to_image = target ? target->index : 0;
    jump.to = read_number(reader, 16, UINT64_MAX);
    jump.role = (uint8_t)read_number(reader, 10, SL_ROLE_LIKELY_RETURN);
    jump.count = read_number(reader, 10, UINT64_MAX);
    return !reader->is_valid || sl_counts_post_jump(reader->counts, entry, &jump);
}

static bool read_record(struct reader *reader, const char *kind)
{
    if (!strcmp(kind, "run"))
        return read_run(reader);
    if (!strcmp(kind, "jump"))
        return read_jump(reader);
    if (!strcmp(kind, "image"))
        return read_image(reader);
#define X(name)                                                                                    \
    if (!strcmp(kind, #name)) {                                                                    \
        reader->counts->totals.name += read_number(reader, 10, UINT64_MAX);                        \
        return true;                                                                               \
    }
    SL_COUNT_TOTALS(X)
#undef X
    reader->is_valid = reader->has_ended = !strcmp(kind, "end");
    return true;
}

/* The version in the first line, or -1 if that is not a signature. */
static long read_version(FILE *file)
{
    char line[64];

    if (!fgets(line, sizeof line, file))
        return -1;
    const char *text = line + (sl_starts_with(line, BYTE_ORDER_MARK) ? 3 : 0);
    return sl_starts_with(text, SIGNATURE " ") ? labs(strtol(text + sizeof SIGNATURE, NULL, 10))
                                               : -1;
}

bool sl_is_saved_counts(const char *path)
{
    FILE *file = sl_is_regular_file(path) ? fopen(path, "re") : NULL;
    bool is_saved = file && read_version(file) >= 0;

    if (file)
        fclose(file);
    return is_saved;
}

static enum sl_status read_lines(struct reader *reader, FILE *file, const char *path,
                                 struct sl_error *error)
{
    char line[8 * PATH_MAX];

    for (uint64_t number = 2; fgets(line, sizeof line, file); number++) {
        reader->rest = sl_trim(line, " \t\r\n");
        if (!*reader->rest || *reader->rest == '#')
            continue;
        reader->is_valid = !reader->has_ended;
        if (reader->is_valid && !read_record(reader, read_word(reader)))
            return sl_fail_memory(error);
        if ((!reader->is_valid || *reader->rest) && (reader->has_ended || !feof(file)))
            return sl_fail(error, SL_ERR_FORMAT, "%s:%" PRIu64 ": %s", path, number,
                           reader->has_ended ? "text follows the end of the saved counts"
                                             : "not a valid record of saved counts");
    }
    if (ferror(file))
        return sl_fail_errno(error, path);
    return reader->has_ended
               ? SL_OK
               : sl_fail(error, SL_ERR_FORMAT, "%s: the saved counts are cut short", path);
}

enum sl_status sl_counts_add_saved(struct sl_counts *counts, const char *path,
                                   struct sl_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sl_fail_errno(error, path);

    struct reader reader = {.counts = counts};
    long version = read_version(file);
    enum sl_status status =
        version == VERSION
            ? read_lines(&reader, file, path, error)
            : sl_fail(error, SL_ERR_FORMAT,
                      "%s: saved counts of version %ld, but this Sightline reads version %d", path,
                      version, VERSION);
    fclose(file);
    free(reader.entries.items);
    return status;
}
