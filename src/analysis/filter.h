/* The part of an execution that the user asked about. */
#ifndef SL_ANALYSIS_FILTER_H
#define SL_ANALYSIS_FILTER_H

#include "input/capture.h"
#include "symbols/binary.h"

/* Zeroed, it selects everything, and so does each empty list. */
struct sl_filter {
    SL_ARRAY(const char *) functions; /* names or shell patterns */
    SL_ARRAY(const char *) threads;   /* the same, or thread IDs, or without those context IDs */
    SL_ARRAY(const char *) processes; /* process IDs */
    uint64_t from, before; /* in the terms of sl_clock_nanoseconds; `before` is 0 for no end */
};

/* `name` may be NULL. */
bool sl_filter_has_function(const struct sl_filter *filter, const char *name);

/* By its shown name or its linkage name. `function` may be NULL. */
bool sl_filter_has_symbol(const struct sl_filter *filter, struct sl_binary *binary,
                          const struct sl_function *function);

bool sl_filter_has_thread(const struct sl_filter *filter, const struct sl_capture *capture,
                          const struct sl_context *context);

/* The timestamp is as traced; 0, for none so far, is before all others. */
bool sl_filter_has_time(const struct sl_filter *filter, const struct sl_capture *capture,
                        uint64_t timestamp);

#endif
