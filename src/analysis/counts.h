/* What ran, by image and file offset: the one model behind profiles, coverage, exports and merging.
 * It owns its images, so it outlives the captures that were added to it.
 *
 * Add results or saved files (analysis/saved.h), then settle it, then read it. Once settled, its
 * contents and their order do not depend on the order of the additions. */
#ifndef SL_ANALYSIS_COUNTS_H
#define SL_ANALYSIS_COUNTS_H

#include "analysis/filter.h"
#include "pipeline/result.h"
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
    const struct sl_image_counts *to_image;
    uint64_t count;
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
    SL_ARRAY(struct sl_counted_run) runs; /* settled: by start */
    SL_ARRAY(struct sl_jump) jumps;       /* settled: by origin */
    size_t settled_size;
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
};

/* Returns NULL if memory runs out. */
struct sl_counts *sl_counts_new(const struct sl_open_options *options);
void sl_counts_free(struct sl_counts *counts);

/* Adds a job's losses, takes its ranges and pairs from it, and keeps its jumps if asked. False if
 * memory runs out. */
bool sl_counts_add(struct sl_counts *counts, const struct sl_capture *capture,
                   struct sl_result *result, bool with_jumps);

/* Drops what ran outside the functions, once every image has its file. False if memory runs out. */
bool sl_counts_keep_functions(struct sl_counts *counts, const struct sl_filter *filter);

/* Sorts, and adds up what is listed twice. */
void sl_counts_settle(struct sl_counts *counts);

/* The same for the images that have doubled since, which keeps memory bounded over many inputs. */
void sl_counts_compact(struct sl_counts *counts);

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

/* ---- Runs ---- */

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
