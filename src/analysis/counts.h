/* What ran, by image and file offset: the one model behind profiles, coverage, exports and merging.
 * It owns its images, so it outlives the captures that were added to it.
 *
 * Add results or saved files (analysis/saved.h), then settle it, then read it. Once settled, its
 * contents and their order do not depend on the order of the additions. */
#ifndef SL_ANALYSIS_COUNTS_H
#define SL_ANALYSIS_COUNTS_H

#include "analysis/filter.h"
#include "analysis/ledger.h"
#include "pipeline/job.h"
#include "symbols/symbols.h"

/* Instructions that ran in sequence. Runs overlap where code is entered at several points. */
struct sl_counted_run {
    uint64_t start;
    uint64_t count;
    uint64_t taken; /* of those times, how often it ended in a taken branch */
    uint64_t cycles;
    uint32_t size, instructions;
    int32_t thread; /* -1 unless the job split threads */
    uint8_t isa;    /* enum sl_isa */
    uint8_t last_size;
    uint8_t role; /* enum sl_branch_role */
};

/* A taken branch. Indirect ones are known only from jobs with options.pairs. */
struct sl_jump {
    uint64_t from; /* the branch instruction itself */
    uint64_t to;
    uint64_t count;
    uint32_t to_image; /* its index */
    uint8_t role;
};

/* What makes two images the same: the build ID if the offsets are an ELF file's own, and otherwise
 * the size and checksum of the contents. */
struct sl_image_key {
    struct sl_build_id build_id;
    uint64_t size;
    uint64_t checksum; /* 0 until it is needed */
};

struct sl_image_counts {
    struct sl_image_key key;
    struct sl_image *image; /* SL_IMAGE_MISSING if a saved file's binary was not found */
    char *saved_path;       /* where a saved file last saw it, or NULL */
    uint32_t index;
    /* Once settled, what follows a name to tell builds apart: the start of the build ID or checksum
     * if another image has the same file name, and otherwise nothing. */
    char build_mark[12];
    struct sl_ledger runs;  /* by start */
    struct sl_ledger jumps; /* by origin */
};

/* The names are those of the saved format and of JSON. */
#define SL_COUNT_LOSSES(X)                                                                         \
    X(unsynced_bytes)                                                                              \
    X(gaps)                                                                                        \
    X(lost_branches)                                                                               \
    X(unknown_paths)
#define SL_COUNT_TOTALS(X)                                                                         \
    X(captures)                                                                                    \
    X(bytes)                                                                                       \
    SL_COUNT_LOSSES(X)

struct sl_count_totals {
#define X(name) uint64_t name;
    SL_COUNT_TOTALS(X)
#undef X
};

struct sl_counts {
    SL_ARRAY(struct sl_image_counts *) images; /* with ELF files that were mapped but never ran */
    SL_ARRAY(struct sl_thread) threads;
    struct sl_count_totals totals;
    struct sl_symbols *symbols;
    SL_ARRAY(struct sl_image *) files; /* owned */
    size_t loose_count;                /* postings since the ledgers were last packed */
};

/* Returns NULL if memory runs out. */
struct sl_counts *sl_counts_new(const struct sl_open_options *options);
void sl_counts_free(struct sl_counts *counts);

/* These four return false if memory runs out. */

/* Gives the capture's ELF files their entries, whether or not they run. */
bool sl_counts_add_images(struct sl_counts *counts, const struct sl_capture *capture);

/* The same, and adds a job's losses, takes its ranges and pairs, and keeps its jumps if asked. */
bool sl_counts_add(struct sl_counts *counts, const struct sl_capture *capture,
                   struct sl_result *result, bool with_jumps);

/* Sorts, and adds up what is listed twice. */
bool sl_counts_settle(struct sl_counts *counts);

/* Drops from settled counts what ran outside the functions, once every image has its file. */
bool sl_counts_keep_functions(struct sl_counts *counts, const struct sl_filter *filter);

/* Takes a job's ranges and pairs while it runs. Set the first three fields, and zero the rest. */
struct sl_count_adder {
    struct sl_counts *counts;
    const struct sl_capture *capture;
    bool with_jumps;
    struct sl_counts held;                      /* only images, which are the capture's own */
    SL_ARRAY(struct sl_image_counts *) holders; /* for code of no image, then by image */
};

struct sl_count_taker sl_count_adder_taker(struct sl_count_adder *adder);

/* Once the job has ended: as sl_counts_add, with all that was taken. */
bool sl_count_adder_finish(struct sl_count_adder *adder, struct sl_result *result);

void sl_count_adder_release(struct sl_count_adder *adder);

static inline bool sl_counts_have_losses(const struct sl_count_totals *totals)
{
    return totals->unsynced_bytes || totals->gaps || totals->lost_branches || totals->unknown_paths;
}

/* ---- Images. Each of these returns NULL or false if memory runs out. ---- */

/* Finds or adds the entry for a capture's image; `image` may be NULL, for code without a file. */
struct sl_image_counts *sl_counts_of_image(struct sl_counts *counts, const struct sl_image *image);

/* The same for an image of a saved file, which is missing unless `path` still holds that build. */
struct sl_image_counts *sl_counts_of_key(struct sl_counts *counts, const struct sl_image_key *key,
                                         const char *name, const char *path);

/* Makes the file the entry's image if it is the same build, and more complete than what it has. */
bool sl_counts_offer_file(struct sl_counts *counts, struct sl_image_counts *entry,
                          const char *path);

/* Offers the files that the options lead to, to the entries without one. */
bool sl_counts_find_files(struct sl_counts *counts, const struct sl_open_options *options);

/* Writes the build ID, or else the checksum, in hex. Returns `text`. */
char *sl_counts_identity(struct sl_image_counts *entry, char text[SL_BUILD_ID_TEXT_SIZE]);

/* With its checksum, if that is what identifies it. */
const struct sl_image_key *sl_counts_key(struct sl_image_counts *entry);

static inline struct sl_binary *sl_counts_binary(const struct sl_counts *counts,
                                                 const struct sl_image_counts *entry)
{
    return sl_symbols_binary(counts->symbols, entry->image);
}

/* ---- An image's runs and jumps ---- */

/* These three return false if memory runs out. */
bool sl_counts_post_run(struct sl_counts *counts, struct sl_image_counts *entry,
                        const struct sl_counted_run *run);
bool sl_counts_post_jump(struct sl_counts *counts, struct sl_image_counts *entry,
                         const struct sl_jump *jump);
bool sl_counts_renumber_targets(struct sl_counts *counts, struct sl_image_counts *entry,
                                const uint32_t *new_indices);

void sl_counts_clear_image(struct sl_image_counts *entry);

/* Settled counts are read in order. A cursor starts before the first, and its reader may change
 * the copy that it holds. */
struct sl_run_cursor {
    struct sl_ledger_cursor ledger;
    struct sl_counted_run run;
};

struct sl_jump_cursor {
    struct sl_ledger_cursor ledger;
    struct sl_jump jump;
};

static inline struct sl_run_cursor sl_runs_of(const struct sl_image_counts *entry)
{
    return (struct sl_run_cursor){.ledger = sl_ledger_begin(&entry->runs)};
}

static inline struct sl_jump_cursor sl_jumps_of(const struct sl_image_counts *entry)
{
    return (struct sl_jump_cursor){.ledger = sl_ledger_begin(&entry->jumps)};
}

/* False after the last. */
bool sl_next_run(struct sl_run_cursor *cursor);
bool sl_next_jump(struct sl_jump_cursor *cursor);

/* ---- One run ---- */

/* At its run-time address, and without counts. */
static inline struct sl_counted_run sl_run_of(const struct sl_range *range)
{
    return (struct sl_counted_run){.start = range->start,
                                   .size = (uint32_t)(range->end - range->start),
                                   .instructions = range->instructions,
                                   .isa = range->isa,
                                   .last_size = range->last_size,
                                   .role = range->role};
}

/* Takes from a run the instructions that begin in its first `limit` bytes, and returns them. The
 * cycles stay with the last instruction. T32 needs the run's `bytes`, and is not cut without. */
struct sl_counted_run sl_cut_run(struct sl_counted_run *run, const uint8_t *bytes, uint64_t limit);

/* The same for a run that is still at its run-time address. */
struct sl_counted_run sl_cut_placed_run(struct sl_counted_run *run, const struct sl_place *place,
                                        uint64_t limit);

/* NULL if the file lacks them. */
const uint8_t *sl_bytes_of_run(const struct sl_counted_run *run, const struct sl_image *image);

/* The part of a run that lies in one function, or in none. */
struct sl_run_part {
    struct sl_counted_run run;
    uint64_t link_address;
    const struct sl_function *function;
};

/* Takes the first such part from `rest`; false when nothing is left. */
bool sl_next_run_part(struct sl_counted_run *rest, const struct sl_binary *binary,
                      struct sl_run_part *part);

#endif
