/* Code that belongs to some contexts only, for a snapshot cut from a trace of many processes. */
#ifndef SL_INPUT_CONTEXT_FILTER_H
#define SL_INPUT_CONTEXT_FILTER_H

#include "input/capture.h"

struct sl_context_filter {
    const struct sl_code *code, *others;
    size_t count;
    uint64_t keys[]; /* in rising order */
};

/* The VMID above the context ID, each 0 unless it is traced. */
static inline uint64_t sl_context_key(const struct sl_context *context)
{
    return (uint64_t)(context->has_vmid ? context->vmid : 0) << 32 |
           (context->has_context_id ? context->context_id : 0);
}

/* Keeps a source's one code map for these contexts. Returns false if memory runs out. */
bool sl_source_filter_contexts(struct sl_capture *capture, struct sl_capture_source *source,
                               const uint64_t *keys, size_t count);

/* Returns NULL if the source has no such filter. */
const struct sl_context_filter *sl_source_context_filter(const struct sl_capture_source *source);

#endif
