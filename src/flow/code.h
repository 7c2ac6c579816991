/* The inside of a code map. */
#ifndef SL_FLOW_CODE_H
#define SL_FLOW_CODE_H

#include "util/array.h"

#include <sightline/code.h>
#include <sightline/element.h>

enum { SL_MAX_REGIONS = 65536 };

struct sl_image; /* the file behind a region; see input/image.h */

/* With neither `bytes` nor `read`, it names a file that was mapped but is not available. */
struct sl_region {
    uint64_t first, last;
    const uint8_t *bytes;
    sl_code_reader *read;
    void *user;
    void (*release)(void *user); /* called when the map is freed, if set */
    const struct sl_image *image;
    uint64_t file_offset; /* of `first` in the image */
    uint8_t spaces;
    bool may_change; /* its owner may rewrite `bytes`, so they are checked like a reader's code */
};

/* The addresses that a group of consecutive regions lies within. */
struct sl_hull {
    uint64_t first, last;
};

struct sl_code {
    SL_ARRAY(struct sl_region) regions;
    SL_ARRAY(struct sl_hull) hulls; /* of the first groups; empty it after moving a region */
    const struct sl_code *fallback; /* searched next, and not owned */
    bool has_reader;
    bool may_change; /* some region's bytes may */
};

enum sl_status sl_code_add(struct sl_code *code, const struct sl_region *region);

/* For a map that is not from sl_code_new. It releases none of the regions. */
void sl_code_release_lists(struct sl_code *code);

/* The first region that covers the address and has code, else the first that covers it, else NULL.
 * `code` may be NULL. */
const struct sl_region *sl_code_find(const struct sl_code *code, uint64_t address, unsigned spaces);

/* Copies up to `size` bytes, across adjacent regions, and returns how many there were. */
size_t sl_code_copy(const struct sl_code *code, uint64_t address, unsigned spaces, uint8_t *out,
                    size_t size);

/* The memory spaces that a context fetches from. */
unsigned sl_context_spaces(const struct sl_context *context);

/* Where the capture names no threads, context IDs tell them apart. -1 if neither does. */
static inline int32_t sl_thread_of(const struct sl_context *context)
{
    return context->thread < 0 && context->has_context_id ? (int32_t)context->context_id
                                                          : context->thread;
}

/* A point in a source's trace, for choosing the code that was mapped then. */
struct sl_moment {
    const struct sl_context *context;
    uint64_t timestamp; /* the latest in the trace, or 0 */
    uint64_t turn;      /* if the chooser asks: the offset of the latest context or Trace On */
    uint32_t source;
    uint32_t fragment; /* index in the source's buffer */
};

struct sl_task {
    const struct sl_code *code;
    int32_t process, thread; /* -1 if unknown */
};

/* Asked at each fragment, context and timestamp, from any thread. The answer must depend on the
 * moment alone. Without `choose`, `user` is the one code map. */
struct sl_chooser {
    struct sl_task (*choose)(const void *user, const struct sl_moment *moment);
    const void *user;
    bool tells_turns; /* it needs `turn`, and is then asked at each Trace On too */
};

/* NULL if the code depends on the moment. */
static inline const struct sl_code *sl_fixed_code(struct sl_chooser chooser)
{
    return chooser.choose ? NULL : chooser.user;
}

#endif
