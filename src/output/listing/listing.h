/* Lists what was executed, one line at a time. The text never depends on the number of threads. */
#ifndef SL_OUTPUT_LISTING_H
#define SL_OUTPUT_LISTING_H

#include "analysis/filter.h"
#include "output/sink.h"
#include "pipeline/job.h"
#include "pipeline/result.h"
#include "symbols/disassembler.h"
#include "symbols/symbols.h"

enum sl_listing_format { SL_LIST_TEXT, SL_LIST_CSV, SL_LIST_JSONL };

/* With `last`, the first try at how much trace that needs. */
enum { SL_SHORTEST_TAIL = 8 << 10 };

/* What the lines are: see view.h. */
struct sl_listing_view;
extern const struct sl_listing_view sl_ranges_view, sl_branches_view, sl_instructions_view,
    sl_lines_view, sl_calls_view;

struct sl_routines;
struct sl_stack_observer;

struct sl_listing {
    const struct sl_listing_view *view;
    enum sl_listing_format format;
    struct sl_filter filter;
    uint64_t last; /* if not 0, only so many rows at the end of each source */
    bool by_time;  /* merge the sources; like `last`, not for live buffers */
    struct sl_symbols *symbols;
    struct sl_disassembler *disassembler; /* for sl_instructions_view; NULL leaves only opcodes */
    struct sl_routines *routines;         /* for sl_calls_view */
    const struct sl_stack_observer *observer; /* for sl_follow_stacks */
    struct sl_sink sink;

    /* Optional. Called whenever sl_lines_view meets new code in an image without source lines. */
    void (*lacks_lines)(void *user, const struct sl_image *image, const char *why);
    void *user;
};

/* Whether at least two of the job's sources have timestamps. */
bool sl_sources_have_times(const struct sl_job *job);

/* With `last`, the result covers only what was decoded. The caller releases it, even after an
 * error. Returns SL_OK, SL_ERR_IO, SL_ERR_LIMIT or SL_ERR_MEMORY. */
enum sl_status sl_list(const struct sl_job *job, const struct sl_listing *listing,
                       struct sl_result *result);

#endif
