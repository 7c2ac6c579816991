#include "output/listing/edge_cache.h"

#include <stdlib.h>

bool sl_edge_cache_prepare(struct sl_edge_cache *cache, const struct sl_graph *graph)
{
    if (cache->graph != graph || cache->generation != graph->generation ||
        cache->pool.count > cache->limit) {
        cache->entries.count = cache->pool.count = cache->longest = 0;
        if (!sl_text_room(&cache->pool, 1))
            return false;
        cache->pool.count = 1; /* so that no text lies at offset 0 */
        cache->graph = graph;
        cache->generation = graph->generation;
    }
    return SL_EXTEND(cache->entries, 2 * (size_t)graph->block_count);
}

void sl_edge_cache_release(struct sl_edge_cache *cache)
{
    free(cache->entries.items);
    free(cache->pool.items);
}
