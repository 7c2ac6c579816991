#include "util/map.h"

#include <stdlib.h>

static struct sl_map_slot *probe(const struct sl_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t at = sl_hash(key) & mask;

    while (map->slots[at].key != key && map->slots[at].key != SL_MAP_NO_KEY)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static bool grow(struct sl_map *map)
{
    struct sl_map larger = {.count = map->count, .capacity = SL_MAX(map->capacity * 2, 16)};

    larger.slots = reallocarray(NULL, larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    memset(larger.slots, 0xff, larger.capacity * sizeof *larger.slots);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key != SL_MAP_NO_KEY)
            *probe(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

uint64_t *sl_map_find(const struct sl_map *map, uint64_t key)
{
    if (!map->capacity)
        return NULL;
    struct sl_map_slot *slot = probe(map, key);
    return slot->key == SL_MAP_NO_KEY ? NULL : &slot->value;
}

uint64_t *sl_map_at(struct sl_map *map, uint64_t key)
{
    uint64_t *value = sl_map_find(map, key);
    if (value)
        return value;
    if (map->count * 2 >= map->capacity && !grow(map))
        return NULL;

    struct sl_map_slot *slot = probe(map, key);
    *slot = (struct sl_map_slot){.key = key};
    map->count++;
    return &slot->value;
}

/* Every slot between the two is taken, so a search still reaches the key that makes way. */
uint64_t *sl_map_promote(struct sl_map *map, uint64_t key)
{
    if (!sl_map_at(map, key))
        return NULL;

    struct sl_map_slot *home = &map->slots[sl_hash(key) & (map->capacity - 1)];
    struct sl_map_slot *found = probe(map, key), displaced = *home;
    *home = *found;
    *found = displaced;
    return &home->value;
}

void sl_map_release(struct sl_map *map)
{
    free(map->slots);
    *map = (struct sl_map){0};
}
