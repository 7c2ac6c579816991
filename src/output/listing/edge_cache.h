/* The text of each edge of one graph. */
#ifndef SL_OUTPUT_LISTING_EDGE_CACHE_H
#define SL_OUTPUT_LISTING_EDGE_CACHE_H

#include "flow/graph.h"
#include "util/text.h"

/* Copies may read and write this far past the end of their text. */
enum { SL_COPY_SLACK = 64 };

/* Where to write `size` more bytes, with slack behind them; NULL if memory runs out. */
SL_INLINE char *sl_text_room(sl_text *text, size_t size)
{
    return SL_RESERVE(*text, size + SL_COPY_SLACK) ? text->items + text->count : NULL;
}

struct sl_edge_entry {
    uint32_t offset; /* in the pool; 0 until the edge is described */
    uint32_t size;
};

/* A zeroed one is empty. */
struct sl_edge_cache {
    SL_ARRAY(struct sl_edge_entry) entries; /* by edge */
    sl_text pool;
    size_t limit;   /* of the pool */
    size_t longest; /* of the entries */
    const struct sl_graph *graph;
    uint32_t generation;
};

/* Gives every edge of the graph an entry. Starts afresh if the edges have lost their meaning, or
 * if the pool is past its limit. False if memory runs out. */
bool sl_edge_cache_prepare(struct sl_edge_cache *cache, const struct sl_graph *graph);

void sl_edge_cache_release(struct sl_edge_cache *cache);

#endif
