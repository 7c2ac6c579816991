/* Copies of code that can change under the same address: a reader's, or bytes that may be
 * rewritten. Each copy is compared again the first time it is used after a context. */
#ifndef SL_FLOW_WINDOWS_H
#define SL_FLOW_WINDOWS_H

#include "flow/code.h"
#include "util/map.h"

/* A window never crosses a multiple of its largest size, and so never runs from one mapping into
 * another. Steps span few windows, so one that can be compared in place is larger. */
enum { SL_WINDOW_BYTES = 1024, SL_WINDOW_BYTES_IN_PLACE = 4096 };

struct sl_window {
    uint64_t address;
    uint32_t size; /* 0 if the reader had nothing at the address */
    uint32_t view;
    uint32_t epoch; /* in which it was last compared */
    uint32_t next;  /* another window with the same key, or 0 */
    uint32_t bytes; /* index of its copy */
};

struct sl_windows {
    SL_ARRAY(struct sl_window) list; /* entry 0 is never current */
    SL_ARRAY(uint8_t) bytes;
    struct sl_map by_page;
    uint32_t last_epoch;
    bool changed; /* a comparison failed, so the view's blocks are stale; the caller clears it */
};

struct sl_flow;

/* The window that holds `address` in the flow's view, read or compared in its epoch; or one that
 * records that the reader has nothing there. Returns 0 if memory runs out. */
uint32_t sl_window_at(struct sl_flow *flow, const struct sl_region *region, uint64_t address);

/* Reads a window again. If it is the same, it is current for the rest of the flow's epoch. */
bool sl_window_is_unchanged(const struct sl_flow *flow, uint32_t index);

void sl_windows_release(struct sl_windows *windows);

#endif
