/* Turns records into events and chunks. Those that decoding does not need are skipped. */
#include "input/perf/recording.h"

#include "util/string.h"

#include <stdlib.h>

enum record_type {
    MMAP = 1,
    LOST = 2,
    COMM = 3,
    EXIT = 4,
    FORK = 7,
    MMAP2 = 10,
    AUX = 11,
    ITRACE_START = 12,
    SWITCH_CPU_WIDE = 15,
    TEXT_POKE = 20,
    AUX_OUTPUT_HW_ID = 21,
    HEADER_ATTR = 64,
    HEADER_TRACING_DATA = 66,
    HEADER_BUILD_ID = 67,
    AUXTRACE_INFO = 70,
    AUXTRACE = 71,
    TIME_CONV = 79,
    HEADER_FEATURE = 80,
    COMPRESSED = 81,
    COMPRESSED2 = 83,
    FIRST_SIMPLEPERF = 32768,
    SIMPLEPERF_EVENT_IDS = 32774
};

enum { MODE_KERNEL = 1, MODE_GUEST = 4 };
enum { MISC_NOT_CODE = 0x2000, MISC_EXEC = 0x2000, MISC_MADE_UP = 0x2000, MISC_BUILD_ID = 0x4000 };
enum { HEADER_SIZE = 8, MAX_EVENTS = 1 << 22, MAX_FILES = 32768 };

struct record {
    uint32_t type;
    uint16_t misc;
    struct sl_file body; /* without the trailer, once that is read */
    struct sl_perf_event event;
};

/* A field past the end of a short record reads as 0. */
static uint64_t word_at(const struct record *record, size_t offset)
{
    return offset + 8 <= record->body.size ? sl_load64(record->body.data + offset) : 0;
}

static int32_t id_at(const struct record *record, size_t offset)
{
    return offset + 4 <= record->body.size ? (int32_t)sl_load32(record->body.data + offset) : 0;
}

static uint64_t pop_word(struct record *record)
{
    if (record->body.size < 8)
        return 0;
    record->body.size -= 8;
    return sl_load64(record->body.data + record->body.size);
}

static void read_trailer(const struct sl_perf_recording *recording, struct record *record)
{
    enum { TID = 0x2, TIME = 0x4, ID = 0x40, CPU = 0x80, STREAM_ID = 0x200, IDENTIFIER = 0x10000 };
    struct sl_perf_event *event = &record->event;
    *event = (struct sl_perf_event){.process = -1, .thread = -1, .cpu = -1};
    if (!recording->sample_types.count || record->body.size < 8)
        return;

    uint64_t type = recording->sample_types.items[0];
    uint64_t id = word_at(record, record->body.size - 8);
    if (recording->sample_types_differ && (type & IDENTIFIER) && id != SL_MAP_NO_KEY) {
        const uint64_t *attribute = sl_map_find(&recording->attribute_of_id, id);
        type = recording->sample_types.items[attribute ? *attribute : 0];
    }
    if (type & IDENTIFIER)
        pop_word(record);
    if (type & CPU)
        event->cpu = (int32_t)pop_word(record);
    if (type & STREAM_ID)
        pop_word(record);
    if (type & ID)
        pop_word(record);
    if (type & TIME)
        event->time = pop_word(record);
    if (type & TID) {
        uint64_t ids = pop_word(record);
        event->process = (int32_t)ids;
        event->thread = (int32_t)(ids >> 32);
    }
    /* A record without a time keeps its place after those that came before it. */
    if (!(type & TIME) && recording->events.count)
        event->time = SL_LAST(recording->events).time;
}

static enum sl_status note_thread(struct sl_perf_recording *recording, int32_t process,
                                  int32_t thread)
{
    if (process < 0 || thread < 0 || recording->process_of_thread.count >= MAX_EVENTS ||
        sl_map_put(&recording->process_of_thread, sl_perf_key(thread), sl_perf_key(process)))
        return SL_OK;
    return sl_fail_memory(recording->error);
}

static enum sl_status add_event(struct sl_perf_recording *recording, struct record *record,
                                enum sl_perf_event_kind kind)
{
    if (recording->events.count == MAX_EVENTS)
        return sl_fail(recording->error, SL_ERR_LIMIT,
                       "%s: more than %d records of mappings, threads and bursts of trace",
                       recording->path, MAX_EVENTS);
    record->event.kind = kind;
    record->event.file_order = (uint32_t)recording->events.count;
    return SL_APPEND(recording->events, record->event) ? SL_OK : sl_fail_memory(recording->error);
}

/* For records whose body starts with a process and a thread. */
static enum sl_status add_task_event(struct sl_perf_recording *recording, struct record *record,
                                     enum sl_perf_event_kind kind)
{
    record->event.process = id_at(record, 0);
    record->event.thread = id_at(record, 4);
    return add_event(recording, record, kind);
}

/* Takes `file.name`. */
static enum sl_status intern_file(struct sl_perf_recording *recording, struct sl_perf_file file,
                                  uint32_t *index)
{
    uint64_t key = sl_hash_string(file.name) ^ (sl_load64(file.build_id.bytes) >> 1);
    const uint64_t *known = sl_map_find(&recording->file_of_name, key);
    if (known && strcmp(recording->files.items[*known].name, file.name) == 0 &&
        memcmp(&recording->files.items[*known].build_id, &file.build_id, sizeof file.build_id) ==
            0) {
        *index = (uint32_t)*known;
        free(file.name);
        return SL_OK;
    }

    *index = (uint32_t)recording->files.count;
    if (*index == MAX_FILES || !SL_APPEND(recording->files, file)) {
        free(file.name);
        return *index < MAX_FILES
                   ? sl_fail_memory(recording->error)
                   : sl_fail(recording->error, SL_ERR_LIMIT, "%s: more than %d mapped files",
                             recording->path, MAX_FILES);
    }
    return sl_map_put(&recording->file_of_name, key, *index) ? SL_OK
                                                             : sl_fail_memory(recording->error);
}

static enum sl_status read_mapping(struct sl_perf_recording *recording, struct record *record)
{
    enum { AT_ID_SIZE = 32, AT_ID = 36, AT_PROTECTION = 56, EXECUTABLE = 4, LONGEST_ID = 20 };
    size_t name_at = record->type == MMAP ? 32 : 64;
    unsigned mode = record->misc & 7;
    int32_t protection = record->type == MMAP ? 0 : id_at(record, AT_PROTECTION);
    if (record->body.size <= name_at || mode >= MODE_GUEST || (record->misc & MISC_NOT_CODE) ||
        (protection && !(protection & EXECUTABLE)))
        return SL_OK;

    const uint8_t *body = record->body.data;
    struct sl_perf_file file = {
        .name = strndup((const char *)body + name_at, record->body.size - name_at)};
    if (!file.name)
        return sl_fail_memory(recording->error);
    if (record->type == MMAP2 && (record->misc & MISC_BUILD_ID)) {
        file.build_id.size = SL_MIN(body[AT_ID_SIZE], LONGEST_ID);
        memcpy(file.build_id.bytes, body + AT_ID, file.build_id.size);
    }

    struct sl_perf_event *event = &record->event;
    SL_TRY(intern_file(recording, file, &event->map.file));
    event->map.start = word_at(record, 8);
    event->map.size = SL_MIN(word_at(record, 16), UINT64_MAX - event->map.start);
    event->map.offset = word_at(record, 24);
    return add_task_event(recording, record,
                          mode == MODE_KERNEL ? SL_PERF_KERNEL_MAP : SL_PERF_MAP);
}

/* One that adds or removes code, as a trampoline, has an old or a new length of 0. */
static enum sl_status read_patch(struct sl_perf_recording *recording, struct record *record)
{
    uint32_t lengths = (uint32_t)id_at(record, 8);
    struct sl_perf_event *event = &record->event;

    event->map.start = word_at(record, 0);
    event->map.size =
        SL_MIN(SL_MAX(lengths & 0xffff, lengths >> 16), UINT64_MAX - event->map.start);
    return add_event(recording, record, SL_PERF_KERNEL_PATCH);
}

static enum sl_status read_name(struct sl_perf_recording *recording, struct record *record)
{
    struct sl_file name = sl_file_part(record->body, 8, sizeof record->event.name - 1);
    memset(record->event.name, 0, sizeof record->event.name);
    if (name.size)
        memcpy(record->event.name, name.data, name.size);
    return add_task_event(recording, record,
                          record->misc & MISC_EXEC ? SL_PERF_EXEC : SL_PERF_NAME);
}

static enum sl_status read_fork(struct sl_perf_recording *recording, struct record *record)
{
    record->event.process = id_at(record, 0);
    record->event.parent.process = id_at(record, 4);
    record->event.thread = id_at(record, 8);
    record->event.parent.thread = id_at(record, 12);
    return add_event(recording, record,
                     record->misc & MISC_MADE_UP ? SL_PERF_THREAD_FOUND : SL_PERF_FORK);
}

static enum sl_status read_kernel_record(struct sl_perf_recording *recording, struct record *record)
{
    struct sl_perf_event *event = &record->event;
    read_trailer(recording, record);

    switch (record->type) {
    case MMAP:
    case MMAP2: return read_mapping(recording, record);
    case COMM: return read_name(recording, record);
    case FORK: return read_fork(recording, record);
    case EXIT: return note_thread(recording, id_at(record, 0), id_at(record, 8));
    case ITRACE_START: return add_task_event(recording, record, SL_PERF_TRACE_START);
    case SWITCH_CPU_WIDE:
        SL_TRY(note_thread(recording, id_at(record, 0), id_at(record, 4)));
        return note_thread(recording, event->process, event->thread);
    case AUX:
        event->burst.offset = word_at(record, 0);
        event->burst.size = word_at(record, 8);
        event->burst.flags = word_at(record, 16);
        SL_TRY(note_thread(recording, event->process, event->thread));
        return add_event(recording, record, SL_PERF_BURST);
    case AUX_OUTPUT_HW_ID:
        event->hardware_id = word_at(record, 0);
        return add_event(recording, record, SL_PERF_TRACE_ID);
    case LOST: recording->lost_records += word_at(record, 8); return SL_OK;
    case TEXT_POKE: return read_patch(recording, record);
    default: return SL_OK;
    }
}

static void read_clock(struct sl_perf_recording *recording, const struct record *record)
{
    uint64_t abilities = word_at(record, 40);
    bool is_narrow = abilities & 0xff00;
    recording->clock = (struct sl_clock){.known = word_at(record, 0) < 64 && word_at(record, 8) &&
                                                  (record->body.size < 48 || (abilities & 0xff)),
                                         .shift = (uint8_t)word_at(record, 0),
                                         .multiplier = (uint32_t)word_at(record, 8),
                                         .zero = word_at(record, 16),
                                         .base = is_narrow ? word_at(record, 24) : 0,
                                         .mask = is_narrow ? word_at(record, 32) : UINT64_MAX};
}

static enum sl_status read_event_ids(struct sl_perf_recording *recording,
                                     const struct record *record)
{
    for (size_t at = 8; at + 16 <= record->body.size; at += 16) {
        uint64_t attribute = word_at(record, at), id = word_at(record, at + 8);
        if (attribute < recording->sample_types.count && id != SL_MAP_NO_KEY &&
            !sl_map_put(&recording->attribute_of_id, id, attribute))
            return sl_fail_memory(recording->error);
    }
    return SL_OK;
}

static enum sl_status read_tool_record(struct sl_perf_recording *recording, struct record *record)
{
    struct sl_file body = record->body;
    uint32_t attribute_size = (uint32_t)id_at(record, 4);

    switch (record->type) {
    case HEADER_ATTR:
        return sl_perf_read_attribute(recording, sl_file_part(body, 0, attribute_size),
                                      sl_file_rest(body, attribute_size));
    case HEADER_BUILD_ID:
        return sl_perf_read_build_ids(
            recording, (struct sl_file){body.data - HEADER_SIZE, body.size + HEADER_SIZE});
    case HEADER_FEATURE:
        return sl_perf_read_feature(recording, word_at(record, 0), sl_file_rest(body, 8));
    case AUXTRACE_INFO: return sl_perf_read_units(recording, body);
    case TIME_CONV: read_clock(recording, record); return SL_OK;
    case SIMPLEPERF_EVENT_IDS: return read_event_ids(recording, record);
    default: return SL_OK;
    }
}

static enum sl_status read_chunk(struct sl_perf_recording *recording, const struct record *record,
                                 struct sl_file trace)
{
    static const uint32_t zstd_magic = 0xfd2fb528;
    if (!trace.size)
        return SL_OK;

    struct sl_perf_chunk chunk = {.position = word_at(record, 8),
                                  .offset = (uint64_t)(trace.data - recording->file.data),
                                  .size = trace.size,
                                  .thread = id_at(record, 28),
                                  .cpu = id_at(record, 32)};
    if (trace.size >= 4 && sl_load32(trace.data) == zstd_magic)
        SL_TRY(sl_perf_expand_chunk(recording, &chunk));
    return SL_APPEND(recording->chunks, chunk) ? SL_OK : sl_fail_memory(recording->error);
}

/* `after` is what follows the record and belongs to it, though its size does not say so. */
static enum sl_status read_record(struct sl_perf_recording *recording, struct record *record,
                                  struct sl_file after, bool unpacked)
{
    if (record->type < HEADER_ATTR)
        return read_kernel_record(recording, record);
    if (record->type == AUXTRACE && !unpacked)
        return read_chunk(recording, record, after);
    if (record->type == COMPRESSED && !unpacked)
        return sl_perf_expand_records(recording, record->body);
    if (record->type == COMPRESSED2 && !unpacked)
        return sl_perf_expand_records(recording, sl_file_part(record->body, 8, word_at(record, 0)));
    return read_tool_record(recording, record);
}

enum sl_status sl_perf_read_records(struct sl_perf_recording *recording, struct sl_file records,
                                    bool unpacked, size_t *used)
{
    for (*used = 0; records.size - *used >= HEADER_SIZE;) {
        struct sl_file rest = sl_file_rest(records, *used);
        struct record record = {.type = sl_load32(rest.data), .misc = sl_load16(rest.data + 4)};
        size_t size = sl_load16(rest.data + 6);
        if (record.type >= FIRST_SIMPLEPERF)
            size |= (size_t)record.misc << 16;
        if (size < HEADER_SIZE || size > rest.size)
            break;

        record.body = sl_file_part(rest, HEADER_SIZE, size - HEADER_SIZE);
        uint64_t extra = record.type == AUXTRACE              ? word_at(&record, 0)
                         : record.type == HEADER_TRACING_DATA ? (uint32_t)id_at(&record, 0)
                                                              : 0;
        struct sl_file after = sl_file_part(rest, size, extra);
        SL_TRY(read_record(recording, &record, after, unpacked));
        if (after.size < extra)
            break;
        *used += size + after.size;
    }
    return SL_OK;
}
