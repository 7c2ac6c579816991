/* The outside of a perf.data: its header, event attributes and feature sections. */
#include "input/perf/recording.h"

#include "util/string.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16 };
enum { AT_HEADER_SIZE = 8, AT_ENTRY_SIZE = 16, AT_ATTRIBUTES = 24, AT_DATA = 40, AT_FEATURES = 72 };
enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_RELEASE = 4,
    FEATURE_INITIAL_MAPS = 134,
    FEATURE_COUNT = 256
};
enum { MAX_ATTRIBUTES = 4096, MAX_SAMPLE_IDS = 1 << 20 };

/* As much as the file holds of the section that `descriptor` locates. */
static struct sl_file section_at(const struct sl_perf_recording *recording,
                                 const uint8_t *descriptor)
{
    return sl_file_part(recording->file, sl_load64(descriptor), sl_load64(descriptor + 8));
}

enum sl_status sl_perf_read_attribute(struct sl_perf_recording *recording, struct sl_file attribute,
                                      struct sl_file ids)
{
    enum { AT_SAMPLE_TYPE = 24, AT_FLAGS = 40, SAMPLE_ID_ALL = 18 };
    if (attribute.size < AT_FLAGS + 8)
        return sl_fail(recording->error, SL_ERR_FORMAT, "%s: an event's attributes are damaged",
                       recording->path);
    if (recording->sample_types.count == MAX_ATTRIBUTES ||
        recording->attribute_of_id.count + ids.size / 8 > MAX_SAMPLE_IDS)
        return sl_fail(recording->error, SL_ERR_LIMIT, "%s: more than %d events or %d sample IDs",
                       recording->path, MAX_ATTRIBUTES, MAX_SAMPLE_IDS);

    bool has_trailer = sl_bit(sl_load32(attribute.data + AT_FLAGS), SAMPLE_ID_ALL);
    uint64_t type = has_trailer ? sl_load64(attribute.data + AT_SAMPLE_TYPE) : 0;
    if (!SL_APPEND(recording->sample_types, type))
        return sl_fail_memory(recording->error);
    recording->sample_types_differ |= type != recording->sample_types.items[0];

    for (size_t at = 0; at + 8 <= ids.size; at += 8) {
        uint64_t id = sl_load64(ids.data + at);
        if (id != SL_MAP_NO_KEY &&
            !sl_map_put(&recording->attribute_of_id, id, recording->sample_types.count - 1))
            return sl_fail_memory(recording->error);
    }
    return SL_OK;
}

static enum sl_status read_build_id(struct sl_perf_recording *recording, struct sl_file entry)
{
    enum { AT_MISC = 4, AT_ID = 12, ID_SIZE = 20, AT_NAME = 36, HAS_SIZE = 0x8000, GUEST = 4 };
    unsigned misc = sl_load16(entry.data + AT_MISC);
    if (entry.size <= AT_NAME || (misc & 7) >= GUEST)
        return SL_OK;

    struct sl_perf_file file = {
        .name = strndup((const char *)entry.data + AT_NAME, entry.size - AT_NAME),
        .build_id.size = misc & HAS_SIZE ? SL_MIN(entry.data[AT_ID + ID_SIZE], ID_SIZE) : ID_SIZE};
    memcpy(file.build_id.bytes, entry.data + AT_ID, file.build_id.size);
    if (!file.name || !SL_APPEND(recording->listed_files, file)) {
        free(file.name);
        return sl_fail_memory(recording->error);
    }
    return sl_map_put(&recording->listed_file_of_name, sl_hash_string(file.name),
                      recording->listed_files.count - 1)
               ? SL_OK
               : sl_fail_memory(recording->error);
}

enum sl_status sl_perf_read_build_ids(struct sl_perf_recording *recording, struct sl_file entries)
{
    while (entries.size >= 8) {
        size_t size = sl_load16(entries.data + 6);
        if (size < 8 || size > entries.size)
            break;
        SL_TRY(read_build_id(recording, sl_file_part(entries, 0, size)));
        entries = sl_file_rest(entries, size);
    }
    return SL_OK;
}

enum sl_status sl_perf_read_feature(struct sl_perf_recording *recording, uint64_t feature,
                                    struct sl_file content)
{
    if (feature == FEATURE_BUILD_IDS)
        return sl_perf_read_build_ids(recording, content);
    if (feature != FEATURE_RELEASE || content.size <= 4 || recording->kernel_release)
        return SL_OK;
    recording->kernel_release = strndup((const char *)content.data + 4, content.size - 4);
    return recording->kernel_release ? SL_OK : sl_fail_memory(recording->error);
}

/* `table` has one section descriptor for each feature that the header lists. */
static enum sl_status read_features(struct sl_perf_recording *recording, struct sl_file table)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!sl_bit(recording->file.data[AT_FEATURES + feature / 8], feature % 8))
            continue;
        struct sl_file content = {0};
        if (table.size >= SECTION_SIZE)
            content = section_at(recording, table.data);
        if (table.size < SECTION_SIZE || content.size < sl_load64(table.data + 8))
            SL_TRY(SL_PERF_WARN(recording, "%s",
                                "the file is cut short after its trace, so build IDs may be lost"));

        size_t used;
        if (feature == FEATURE_INITIAL_MAPS)
            SL_TRY(sl_perf_read_records(recording, content, false, &used));
        SL_TRY(sl_perf_read_feature(recording, feature, content));
        table = sl_file_rest(table, SECTION_SIZE);
    }
    return SL_OK;
}

static enum sl_status read_attributes(struct sl_perf_recording *recording)
{
    uint64_t entry_size = sl_load64(recording->file.data + AT_ENTRY_SIZE);
    struct sl_file entries = section_at(recording, recording->file.data + AT_ATTRIBUTES);
    if (entry_size <= SECTION_SIZE || entries.size < entry_size)
        return sl_fail(recording->error, SL_ERR_FORMAT,
                       "%s: the list of events is damaged or cut short", recording->path);

    for (; entries.size >= entry_size; entries = sl_file_rest(entries, entry_size)) {
        struct sl_file attribute = sl_file_part(entries, 0, entry_size - SECTION_SIZE);
        SL_TRY(sl_perf_read_attribute(recording, attribute,
                                      section_at(recording, attribute.data + attribute.size)));
    }
    return SL_OK;
}

static enum sl_status read_data(struct sl_perf_recording *recording, struct sl_file data)
{
    size_t used;
    SL_TRY(sl_perf_read_records(recording, data, false, &used));
    if (used == data.size || recording->capture->incompleteness)
        return SL_OK;

    return SL_PERF_WARN_INCOMPLETE(
        recording,
        "the record at offset 0x%zx is damaged or cut short; the %zu bytes from "
        "there on are not complete, and what comes before is decoded",
        (size_t)(data.data - recording->file.data) + used, data.size - used);
}

static enum sl_status read_file_mode(struct sl_perf_recording *recording)
{
    uint64_t offset = sl_load64(recording->file.data + AT_DATA);
    uint64_t size = sl_load64(recording->file.data + AT_DATA + 8);
    struct sl_file data = sl_file_part(recording->file, offset, size ? size : UINT64_MAX);

    SL_TRY(read_attributes(recording));
    if (!size)
        SL_TRY(SL_PERF_WARN_INCOMPLETE(
            recording, "%s",
            "the recording is unfinished, as when perf is killed; all that it "
            "holds is decoded, but its table of build IDs is lost"));
    else if (data.size < size)
        SL_TRY(SL_PERF_WARN_INCOMPLETE(
            recording,
            "the file is truncated, with %zu of its %" PRIu64 " bytes of records; "
            "all that it holds is decoded, but its table of build IDs is lost",
            data.size, size));
    else
        SL_TRY(read_features(recording, sl_file_rest(recording->file, offset + size)));
    return read_data(recording, data);
}

enum sl_status sl_perf_read_container(struct sl_perf_recording *recording)
{
    struct sl_file file = recording->file;
    if (file.data[0] != 'P')
        return sl_fail(recording->error, SL_ERR_FORMAT,
                       "%s: was recorded on a big-endian machine, which is not supported",
                       recording->path);
    if (file.size >= PIPE_HEADER_SIZE && sl_load64(file.data + AT_HEADER_SIZE) == PIPE_HEADER_SIZE)
        return read_data(recording, sl_file_rest(file, PIPE_HEADER_SIZE));
    if (file.size < FILE_HEADER_SIZE)
        return sl_fail(recording->error, SL_ERR_FORMAT, "%s: is truncated inside its header",
                       recording->path);
    return read_file_mode(recording);
}
