/* A hash map from 64-bit keys to 64-bit values. A zeroed one is empty. */
#ifndef SL_UTIL_MAP_H
#define SL_UTIL_MAP_H

#include "util/base.h"

#define SL_MAP_NO_KEY UINT64_MAX /* marks free slots, so it cannot be stored */

struct sl_map_slot {
    uint64_t key, value;
};

/* To iterate, visit slots[0..capacity) and skip those whose key is SL_MAP_NO_KEY. */
struct sl_map {
    struct sl_map_slot *slots;
    size_t count, capacity;
};

SL_INLINE uint32_t sl_hash(uint64_t key)
{
    return (uint32_t)(((key ^ (key >> 32)) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

/* Returns NULL if the key is absent. */
uint64_t *sl_map_find(const struct sl_map *map, uint64_t key);

/* Finds the key, or adds it with value 0; NULL if memory runs out. Adding moves other values. */
uint64_t *sl_map_at(struct sl_map *map, uint64_t key);

/* Returns false if memory runs out. */
static inline bool sl_map_put(struct sl_map *map, uint64_t key, uint64_t value)
{
    uint64_t *slot = sl_map_at(map, key);
    if (slot)
        *slot = value;
    return slot;
}

/* The same, and moves the key to the slot that a search tries first. */
uint64_t *sl_map_promote(struct sl_map *map, uint64_t key);

/* For a few keys that come up again and again: one well-predicted comparison finds them. */
SL_INLINE uint64_t *sl_map_at_hot(struct sl_map *map, uint64_t key)
{
    struct sl_map_slot *home =
        map->capacity ? &map->slots[sl_hash(key) & (map->capacity - 1)] : NULL;
    return SL_LIKELY(home && home->key == key) ? &home->value : sl_map_promote(map, key);
}

/* Leaves the map empty and usable. */
void sl_map_release(struct sl_map *map);

#endif
