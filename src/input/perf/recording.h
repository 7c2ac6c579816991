/* A perf.data while it is being opened. The steps at the end of this file fill it in turn. */
#ifndef SL_INPUT_PERF_RECORDING_H
#define SL_INPUT_PERF_RECORDING_H

#include "input/settings.h"
#include "util/error.h"
#include "util/map.h"

#define SL_PERF_KERNEL_NAME "[kernel.kallsyms]"
#define SL_PERF_UNDECIDED_NAME "//replaced-code"
#define SL_PERF_CHANGED_NAME "//changed-kernel-code"

enum { SL_PERF_NAME_SIZE = 24 };

enum sl_perf_event_kind {
    SL_PERF_MAP,
    SL_PERF_KERNEL_MAP,
    SL_PERF_KERNEL_PATCH, /* its place is in `map` */
    SL_PERF_NAME,
    SL_PERF_EXEC,
    SL_PERF_FORK,
    SL_PERF_THREAD_FOUND, /* a fork that perf made up for a thread that was already running */
    SL_PERF_TRACE_START,
    SL_PERF_BURST, /* an AUX record: one stretch of hardware output */
    SL_PERF_TRACE_ID
};

/* Once they are sorted, an event's index is its rank: a clock that works without timestamps. */
struct sl_perf_event {
    uint64_t time;
    uint32_t file_order;
    enum sl_perf_event_kind kind;
    int32_t process, thread, cpu; /* -1 if not recorded */
    union {
        struct {
            uint64_t start, size, offset;
            uint32_t file; /* index in `files` */
        } map;
        char name[SL_PERF_NAME_SIZE];
        struct {
            int32_t process, thread;
        } parent;
        struct {
            uint64_t offset, size, flags;
        } burst;
        uint64_t hardware_id;
    };
};

/* An AUXTRACE record: a copy of part of a CPU's or a thread's ring buffer. */
struct sl_perf_chunk {
    uint64_t position; /* in the ring's running count */
    uint64_t offset;   /* in the recording, or in `expanded` */
    uint64_t size;
    int32_t cpu, thread;
    bool is_expanded;
};

struct sl_perf_file {
    char *name;
    struct sl_build_id build_id;
    struct sl_image *image; /* once it has been looked for */
};

struct sl_perf_unit {
    int32_t cpu;
    struct sl_source config;
    bool has_kernel_time;
};

/* Where a CPU's framed trace goes, and under which ID. */
struct sl_perf_route {
    int32_t cpu;
    uint32_t sink;
    uint8_t trace_id;
};

struct sl_perf_expander;
struct sl_perf_history;

struct sl_perf_recording {
    struct sl_capture *capture;
    const struct sl_settings *settings;
    struct sl_error *error;
    const char *path;
    struct sl_file file;

    SL_ARRAY(uint64_t) sample_types; /* by attribute; 0 for one whose records have no trailer */
    struct sl_map attribute_of_id;
    bool sample_types_differ;
    char *kernel_release;
    SL_ARRAY(struct sl_perf_file) listed_files; /* those in the table of build IDs */
    struct sl_map listed_file_of_name;

    SL_ARRAY(struct sl_perf_event) events;
    SL_ARRAY(struct sl_perf_chunk) chunks;
    SL_ARRAY(struct sl_perf_file) files;
    SL_ARRAY(struct sl_perf_unit) units;
    struct sl_map file_of_name;
    struct sl_map process_of_thread; /* from records that say nothing else */
    struct sl_clock clock;           /* whether or not the trace units count by it */
    uint64_t lost_records;

    struct sl_perf_expander *expander;
    struct sl_file expanded;

    SL_ARRAY(struct sl_perf_route) routes;
    struct sl_map buffer_of_sink;
    uint32_t first_traced_rank;
    struct sl_code *kernel;
    struct sl_perf_history *history; /* the only part that the capture keeps */
};

#define SL_PERF_WARN(recording, format, ...)                                                       \
    sl_capture_warn((recording)->capture, (recording)->error, "%s: " format, (recording)->path,    \
                    __VA_ARGS__)

/* The same, if it means that records are lost. */
#define SL_PERF_WARN_INCOMPLETE(recording, ...)                                                    \
    sl_capture_mark_incomplete((recording)->capture, SL_PERF_WARN(recording, __VA_ARGS__))

/* Map keys must not be all ones, as a widened -1 would be. */
static inline uint64_t sl_perf_key(int32_t id)
{
    return (uint32_t)id;
}

/* container.c: the header, the attributes, the features and then the records. */
enum sl_status sl_perf_read_container(struct sl_perf_recording *recording);
enum sl_status sl_perf_read_attribute(struct sl_perf_recording *recording, struct sl_file attribute,
                                      struct sl_file ids);
enum sl_status sl_perf_read_feature(struct sl_perf_recording *recording, uint64_t feature,
                                    struct sl_file content);
enum sl_status sl_perf_read_build_ids(struct sl_perf_recording *recording, struct sl_file entries);

/* records.c: reads whole records, and sets `*used` to where the first that is not whole begins.
 * Records that were `unpacked` from others cannot hold more records, or trace. */
enum sl_status sl_perf_read_records(struct sl_perf_recording *recording, struct sl_file records,
                                    bool unpacked, size_t *used);

/* expand.c: zstd. */
enum sl_status sl_perf_expand_records(struct sl_perf_recording *recording, struct sl_file packed);
enum sl_status sl_perf_expand_chunk(struct sl_perf_recording *recording,
                                    struct sl_perf_chunk *chunk);
enum sl_status sl_perf_finish_expanding(struct sl_perf_recording *recording);
void sl_perf_expander_free(struct sl_perf_expander *expander);

/* units.c: the trace units, from the body of AUXTRACE_INFO, and a source for each. */
enum sl_status sl_perf_read_units(struct sl_perf_recording *recording, struct sl_file body);

enum sl_status sl_perf_read_trace_ids(struct sl_perf_recording *recording);

/* The index of the capture's buffer for a CPU's trace. A new one is added with its sources. */
enum sl_status sl_perf_buffer_for(struct sl_perf_recording *recording, int32_t cpu, bool is_raw,
                                  uint32_t *buffer);

/* fragments.c: matches bursts with chunks, and fills the buffers and the history's windows. */
enum sl_status sl_perf_build_buffers(struct sl_perf_recording *recording);

/* binaries.c: the image for one of `files`, found or not. */
enum sl_status sl_perf_image(struct sl_perf_recording *recording, uint32_t file,
                             struct sl_image **image);
enum sl_status sl_perf_kernel_image(struct sl_perf_recording *recording,
                                    struct sl_build_id build_id, struct sl_image **image);

/* Looks for every file that a process maps. */
enum sl_status sl_perf_find_binaries(struct sl_perf_recording *recording);

/* A new map that starts with the images whose addresses the user gave. */
enum sl_status sl_perf_new_code(struct sl_perf_recording *recording, struct sl_code **code);
enum sl_status sl_perf_report_unused_images(struct sl_perf_recording *recording);

/* kernel.c: fills `kernel`. */
enum sl_status sl_perf_build_kernel(struct sl_perf_recording *recording);
bool sl_perf_maps_kernel_itself(const struct sl_perf_recording *recording,
                                const struct sl_perf_event *event);

/* patches.c: takes out of `kernel`, after its first `stated` regions, what changed meanwhile. */
enum sl_status sl_perf_remove_changed_code(struct sl_perf_recording *recording, size_t stated);

/* module.c: adds a relocated copy of a module's code, which was loaded at `address`.
 * `kernel_symbols` goes from the hash of a name to its address, less `relocation`. */
enum sl_status sl_perf_place_module(struct sl_perf_recording *recording,
                                    const struct sl_image *module, uint64_t address,
                                    const struct sl_map *kernel_symbols, uint64_t relocation);

/* replay.c: follows the threads and their mappings. */
enum sl_status sl_perf_replay(struct sl_perf_recording *recording);

/* arbiter.c: once the sources have choosers, works out the changes that no timestamp dates. */
enum sl_status sl_perf_place_changes(struct sl_perf_recording *recording);

#endif
