#include "input/hex_text.h"

#include "util/error.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    PROBED_BYTES = 4096,
    LONGEST_LINE = 1024,
    LEAST_OFFSET_DIGITS = 6,
    LEAST_HEX = 16,
    MOST_REPEATED = 1 << 30
};

static const char hex_digits[] = "0123456789abcdefABCDEF";
static const char blanks[] = " \t\r";

struct row {
    uint64_t offset;
    uint8_t bytes[LONGEST_LINE / 2];
    size_t size;
    bool is_words; /* of plain `hexdump`, whose byte order is the host's */
};

struct reading {
    const char *path;
    FILE *out;
    struct row last;
    uint64_t repeated;
    size_t line, rows;
    bool repeats; /* a line with "*" stands for copies of the last row */
};

static bool is_text(struct sl_file file)
{
    for (size_t i = 0; i < SL_MIN(file.size, PROBED_BYTES); i++)
        if (file.data[i] < ' ' && !isspace(file.data[i]))
            return false;
    return true;
}

static bool is_only_hex(struct sl_file text)
{
    for (size_t i = 0; i < SL_MIN(text.size, PROBED_BYTES); i++)
        if (!isxdigit(text.data[i]) && !isspace(text.data[i]) && !strchr("xX,:", text.data[i]))
            return false;
    return text.size >= LEAST_HEX;
}

static const char *read_group(const char *text, struct row *row)
{
    size_t digits = strspn(text, hex_digits);

    if (!digits || digits % 2 || (text[digits] && !strchr(blanks, text[digits])))
        return NULL;
    for (size_t i = 0; i < digits; i += 2)
        row->bytes[row->size++] = (uint8_t)strtoul((char[]){text[i], text[i + 1], 0}, NULL, 16);
    return text + digits;
}

/* The column of characters, which can look like hex, starts at a bar, or for xxd at two spaces. */
static bool read_row(const char *text, struct row *row)
{
    size_t digits = strspn(text, hex_digits);
    bool is_xxd = text[digits] == ':';

    if (digits < LEAST_OFFSET_DIGITS || digits > 16 ||
        (text[digits] && !is_xxd && !strchr(blanks, text[digits])))
        return false;
    row->offset = strtoull(text, NULL, 16);
    row->size = 0;
    text += digits + is_xxd;
    row->is_words = !is_xxd && strspn(text + strspn(text, blanks), hex_digits) > 2;
    while (text) {
        size_t space = strspn(text, blanks);
        text = is_xxd && row->size && space > 1 ? NULL : read_group(text + space, row);
    }
    return true;
}

/* Many copies at a time, since a few short lines can stand for a gigabyte. */
static void repeat_row(const struct row *row, uint64_t size, FILE *out)
{
    uint8_t copies[16 * sizeof row->bytes];
    size_t filled = 0;

    for (; filled < size && filled + row->size <= sizeof copies; filled += row->size)
        memcpy(copies + filled, row->bytes, row->size);
    for (; size; size -= SL_MIN(size, filled))
        fwrite(copies, 1, (size_t)SL_MIN(size, filled), out);
}

static enum sl_status take_row(struct reading *reading, const struct row *row,
                               struct sl_error *error)
{
    struct row *last = &reading->last;
    uint64_t expected = reading->rows ? last->offset + last->size : row->offset;
    uint64_t left_out = row->offset - expected;

    if (row->is_words)
        return sl_fail(error, SL_ERR_FORMAT,
                       "%s:%zu: words leave the byte order open; use `hexdump -C` or `xxd`",
                       reading->path, reading->line);
    if (row->offset < expected || (left_out && (!reading->repeats || !last->size)))
        return sl_fail(error, SL_ERR_FORMAT,
                       "%s:%zu: the offset is 0x%" PRIx64 " where 0x%" PRIx64
                       " was due, so part of the dump is missing or spoilt",
                       reading->path, reading->line, row->offset, expected);
    if (left_out > MOST_REPEATED - reading->repeated)
        return sl_fail(error, SL_ERR_LIMIT, "%s:%zu: lines with * stand for more than 1 GiB",
                       reading->path, reading->line);

    reading->repeated += left_out;
    if (left_out)
        repeat_row(last, left_out, reading->out);
    fwrite(row->bytes, 1, row->size, reading->out);
    *last = *row;
    reading->rows++;
    reading->repeats = false;
    return SL_OK;
}

/* Copies the next line, without any byte order mark, indentation or quoting. */
static const char *next_line(struct sl_file *rest, char line[LONGEST_LINE])
{
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    size_t size = end ? (size_t)(end - rest->data) + 1 : rest->size;
    size_t kept = SL_MIN(size - !!end, LONGEST_LINE - 1);

    memcpy(line, rest->data, kept);
    line[kept] = '\0';
    *rest = (struct sl_file){rest->data + size, rest->size - size};
    return line + strspn(line, "\xef\xbb\xbf> \t");
}

static bool holds_rows(struct sl_file text)
{
    char line[LONGEST_LINE];
    struct row row;

    for (text.size = SL_MIN(text.size, PROBED_BYTES); text.size;)
        if (read_row(next_line(&text, line), &row) && row.size)
            return true;
    return false;
}

static enum sl_status read_rows(struct reading *reading, struct sl_file text,
                                struct sl_error *error)
{
    char buffer[LONGEST_LINE];
    struct row row;

    while (text.size) {
        const char *line = next_line(&text, buffer);

        reading->line++;
        if (line[0] == '*' && !line[1 + strspn(line + 1, blanks)])
            reading->repeats = true;
        else if (read_row(line, &row) && (row.size || reading->repeats))
            SL_TRY(take_row(reading, &row, error));
    }
    return SL_OK;
}

enum sl_status sl_read_hex_text(struct sl_capture *capture, struct sl_file *bytes,
                                struct sl_error *error)
{
    struct reading reading = {.path = capture->path};

    if (!is_text(*bytes))
        return SL_OK;
    if (!holds_rows(*bytes))
        return is_only_hex(*bytes) ? sl_fail(error, SL_ERR_FORMAT,
                                             "%s: is hex, but not as `hexdump -C` or `xxd` prints "
                                             "it; `xxd -r -p` turns plain hex into bytes",
                                             capture->path)
                                   : SL_OK;
    SL_TRY(sl_scratch_open(&reading.out, error));

    enum sl_status status = read_rows(&reading, *bytes, error);
    if (status) {
        fclose(reading.out);
        return status;
    }
    return sl_capture_map_scratch(capture, reading.out, bytes, error);
}
