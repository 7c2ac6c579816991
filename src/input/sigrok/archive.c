#include "input/sigrok/archive.h"

#include "system/dynlib.h"
#include "util/error.h"
#include "util/string.h"

#include <ini.h>
#include <stdlib.h>
#include <zip.h>

#define ZIP_FUNCTIONS(X)                                                                           \
    X(zip_source_buffer_create)                                                                    \
    X(zip_source_free)                                                                             \
    X(zip_open_from_source)                                                                        \
    X(zip_discard)                                                                                 \
    X(zip_get_num_entries)                                                                         \
    X(zip_get_name)                                                                                \
    X(zip_fopen)                                                                                   \
    X(zip_fread)                                                                                   \
    X(zip_fclose)

enum { BLOCK_BYTES = 1 << 14, STRETCH_CHANGES = 1 << 16, MAX_METADATA = BLOCK_BYTES - 1 };

struct sl_sr {
    struct {
        ZIP_FUNCTIONS(SL_DYNLIB_POINTER)
    } zip;
    const char *path;
    zip_t *archive;
    struct sl_sr_metadata metadata;
    unsigned chunks; /* 0 if the samples are in one unnumbered member */

    zip_file_t *member;
    unsigned chunk;
    bool damaged;
    uint64_t mask, pins, time;
    size_t held; /* bytes of a sample that the last read cut */
    uint8_t block[BLOCK_BYTES + sizeof(uint64_t)];
    struct sl_change changes[1 + STRETCH_CHANGES + BLOCK_BYTES];
};

static int take_entry(void *user, const char *section, const char *key, const char *value)
{
    struct sl_sr_metadata *metadata = user;
    uint64_t number;

    if (!sl_same_word(section, "device 1"))
        return 1;
    if (sl_same_word(key, "capturefile"))
        snprintf(metadata->prefix, sizeof metadata->prefix, "%s", value);
    else if (sl_same_word(key, "samplerate"))
        metadata->sample_rate = sl_parse_rate(value);
    else if (sl_same_word(key, "unitsize") && sl_parse_number(value, &number))
        metadata->sample_size = (unsigned)SL_MIN(number, UINT16_MAX);
    else if (sl_starts_with(key, "probe") && sl_parse_number(key + strlen("probe"), &number) &&
             number - 1 < SL_MAX_PINS)
        snprintf(metadata->names[number - 1], sizeof metadata->names[0], "%s", value);
    return 1;
}

static enum sl_status read_metadata(struct sl_sr *sr, struct sl_error *error)
{
    struct sl_sr_metadata *metadata = &sr->metadata;
    zip_file_t *member = sr->zip.zip_fopen(sr->archive, "metadata", 0);
    zip_int64_t size = member ? sr->zip.zip_fread(member, sr->block, MAX_METADATA) : -1;

    if (member)
        sr->zip.zip_fclose(member);
    if (size < 0)
        return sl_fail(error, SL_ERR_FORMAT, "%s: a zip archive without sigrok's metadata",
                       sr->path);
    sr->block[size] = '\0';
    ini_parse_string((const char *)sr->block, take_entry, metadata);
    if (!*metadata->prefix || !metadata->sample_size)
        return sl_fail(error, SL_ERR_FORMAT,
                       "%s: holds no logic samples (its metadata lacks capturefile or unitsize)",
                       sr->path);
    if (metadata->sample_size > SL_MAX_PINS / 8)
        return sl_fail(error, SL_ERR_LIMIT, "%s: has more than %d pins", sr->path, SL_MAX_PINS);
    return SL_OK;
}

/* The highest number, so that a missing chunk shows as damage and not as the end. */
static unsigned count_chunks(struct sl_sr *sr)
{
    size_t length = strlen(sr->metadata.prefix);
    uint64_t highest = 0, number;

    for (zip_int64_t i = sr->zip.zip_get_num_entries(sr->archive, 0); i-- > 0;) {
        const char *name = sr->zip.zip_get_name(sr->archive, (zip_uint64_t)i, ZIP_FL_ENC_RAW);

        if (name && strncmp(name, sr->metadata.prefix, length) == 0 && name[length] == '-' &&
            sl_parse_number(name + length + 1, &number))
            highest = SL_MAX(highest, number);
    }
    return (unsigned)SL_MIN(highest, INT32_MAX);
}

enum sl_status sl_sr_open(struct sl_file bytes, const char *path, struct sl_sr **out,
                          struct sl_error *error)
{
    struct sl_sr *sr = *out = calloc(1, sizeof *sr);
    if (!sr)
        return sl_fail_memory(error);
    sr->path = path;
    /* Older Debian and Ubuntu releases number the same library 4. */
    if (sl_dynlib_load("libzip.so.4", ZIP_FUNCTIONS(SL_DYNLIB_NAME), &sr->zip, NULL))
        SL_TRY(sl_dynlib_load("libzip.so.5", ZIP_FUNCTIONS(SL_DYNLIB_NAME), &sr->zip, error));

    zip_source_t *source = sr->zip.zip_source_buffer_create(bytes.data, bytes.size, 0, NULL);
    if (!source)
        return sl_fail_memory(error);
    sr->archive = sr->zip.zip_open_from_source(source, ZIP_RDONLY, NULL);
    if (!sr->archive) {
        sr->zip.zip_source_free(source);
        return sl_fail(error, SL_ERR_FORMAT, "%s: the zip archive is damaged or cut short", path);
    }
    SL_TRY(read_metadata(sr, error));
    sr->chunks = count_chunks(sr);
    return SL_OK;
}

static void close_member(struct sl_sr *sr)
{
    if (sr->member)
        sr->zip.zip_fclose(sr->member);
    sr->member = NULL;
}

void sl_sr_close(struct sl_sr *sr)
{
    if (sr && sr->archive) {
        close_member(sr);
        sr->zip.zip_discard(sr->archive);
    }
    free(sr);
}

const struct sl_sr_metadata *sl_sr_metadata(const struct sl_sr *sr)
{
    return &sr->metadata;
}

void sl_sr_rewind(struct sl_sr *sr, uint64_t mask)
{
    close_member(sr);
    sr->mask = mask & sl_low_mask(8 * sr->metadata.sample_size);
    sr->time = sr->held = sr->chunk = 0;
    sr->damaged = false;
}

static void open_next_member(struct sl_sr *sr)
{
    char name[sizeof sr->metadata.prefix + 16];

    snprintf(name, sizeof name, sr->chunks ? "%s-%u" : "%s", sr->metadata.prefix, ++sr->chunk);
    sr->member = sr->zip.zip_fopen(sr->archive, name, 0);
    sr->damaged = !sr->member;
}

/* Returns how many bytes the block holds; 0 at the end or at damage. */
static size_t read_block(struct sl_sr *sr)
{
    while (!sr->damaged && (sr->member || sr->chunk < SL_MAX(sr->chunks, 1))) {
        if (!sr->member) {
            open_next_member(sr);
            continue;
        }

        zip_int64_t got =
            sr->zip.zip_fread(sr->member, sr->block + sr->held, BLOCK_BYTES - sr->held);
        if (got > 0)
            return sr->held + (size_t)got;
        sr->damaged = got < 0;
        close_member(sr);
    }
    return 0;
}

/* Has no branch on the samples, which are as good as random to a predictor. */
static struct sl_change *find_changes(struct sl_sr *sr, size_t size, struct sl_change *out)
{
    const size_t step = sr->metadata.sample_size;
    uint64_t mask = sr->mask, time = sr->time, before = sr->pins;
    size_t at = 0;

    for (; at + step <= size; at += step, time++) {
        uint64_t pins = sl_load64(sr->block + at) & mask;

        *out = (struct sl_change){time, pins};
        out += pins != before;
        before = pins;
    }
    sr->time = time;
    sr->pins = before;
    sr->held = size - at;
    memmove(sr->block, sr->block + at, sr->held);
    return out;
}

enum sl_status sl_sr_next(struct sl_sr *sr, struct sl_changes *changes, struct sl_error *error)
{
    struct sl_change *out = sr->changes;
    uint64_t start = sr->time;

    *changes = (struct sl_changes){.items = out, .before = sr->pins};
    for (size_t size; out < sr->changes + STRETCH_CHANGES && (size = read_block(sr));) {
        if (!sr->time)
            changes->before = sr->pins = sl_load64(sr->block) & sr->mask;
        out = find_changes(sr, size, out);
    }
    changes->count = (size_t)(out - sr->changes);
    changes->end = sr->time;
    if (sr->time > start)
        return SL_OK;
    if (sr->damaged)
        return sl_fail(error, SL_ERR_FORMAT, "%s: chunk %u of the samples is missing or damaged",
                       sr->path, sr->chunk);
    return SL_END;
}
