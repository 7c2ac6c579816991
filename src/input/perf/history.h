/* Which code each thread had at each moment of a recording.
 *
 * A process goes through epochs, each with one code map. A new epoch begins only when a mapping
 * replaces another. One that collides with nothing joins the current epoch as if it had always been
 * there, and an exec removes nothing: a program does not run where nothing is mapped. So the exact
 * time matters only for addresses that were reused, and most processes need one block graph. */
#ifndef SL_INPUT_PERF_HISTORY_H
#define SL_INPUT_PERF_HISTORY_H

#include "input/perf/recording.h"

struct sl_perf_epoch {
    uint32_t rank;
    const struct sl_code *code;
};

struct sl_perf_process {
    int32_t id;
    SL_ARRAY(struct sl_perf_epoch) epochs; /* at least one */
};

/* One use of a thread ID. */
struct sl_perf_life {
    uint32_t rank;
    uint32_t process; /* index in `processes` */
    uint32_t earlier; /* index of the previous life with this ID, plus one */
    int32_t thread;
    char name[SL_PERF_NAME_SIZE];
};

/* When a fragment was made, and by whom. */
struct sl_perf_window {
    uint32_t first, last; /* ranks */
    int32_t thread;       /* for trace without a thread ID of its own, or -1 */
    bool only_thread;     /* no other thread was being traced */
};

struct sl_perf_windows {
    SL_ARRAY(struct sl_perf_window) of_fragments;
};

enum sl_perf_thread_field { SL_THREAD_UNTRACED, SL_THREAD_IN_CONTEXT_ID, SL_THREAD_IN_VMID };

enum { SL_PERF_MAX_VERSIONS = 32, SL_PERF_UNDECIDED = SL_PERF_MAX_VERSIONS };

/* The epochs that a process went through within a window. */
struct sl_perf_versions {
    const struct sl_perf_epoch *epochs;
    uint32_t count;
    bool is_partial; /* there were too many, and these are the last */
};

/* The `user` of a source's chooser. */
struct sl_perf_view {
    const struct sl_perf_history *history;
    const struct sl_perf_window *windows; /* by fragment */
    size_t window_count;
    enum sl_perf_thread_field thread_field;
    bool has_timestamps;
    bool has_asid; /* a 32-bit kernel keeps the thread ID above 8 bits of ASID */

    /* For undated turns that did not run their window's last version: from the turn's offset to
     * the window's last rank << 32 | the version. */
    struct sl_map verdicts;
    bool is_trial; /* all undated turns get `tried_version` instead */
    uint32_t tried_version;
};

struct sl_perf_history {
    SL_ARRAY(struct sl_perf_process) processes;
    SL_ARRAY(struct sl_perf_life) lives;
    struct sl_map latest_life;                /* by thread ID */
    SL_ARRAY(uint64_t) times;                 /* by rank */
    SL_ARRAY(uint32_t) changes;               /* the ranks at which epochs began, rising */
    uint64_t first_time;                      /* the first that is not 0 */
    SL_ARRAY(struct sl_perf_windows) windows; /* by buffer */
    SL_ARRAY(struct sl_perf_view) views;      /* by source */
    const struct sl_code *kernel, *nothing, *undecided;
    struct sl_clock clock;
    bool clock_is_certain;
};

struct sl_task sl_perf_choose(const void *user, const struct sl_moment *moment);

struct sl_perf_versions sl_perf_versions_in(const struct sl_perf_process *process,
                                            const struct sl_perf_window *window);

/* Whether any process began an epoch then. */
bool sl_perf_code_changes_in(const struct sl_perf_history *history,
                             const struct sl_perf_window *window);

/* Returns NULL for a thread that no record names. */
struct sl_perf_life *sl_perf_latest_life(const struct sl_perf_history *history, int32_t thread);

/* The process that a thread belonged to then, or NULL. */
const struct sl_perf_process *sl_perf_process_of(const struct sl_perf_history *history,
                                                 int32_t thread, uint32_t rank);

void sl_perf_history_free(void *resource);

#endif
