/* A hash table of the numbers of items that hold their own keys. It takes a quarter of the memory
 * of a map, which matters for the stacks and call sites of a large program. */
#ifndef SL_ANALYSIS_STACKS_SLOTS_H
#define SL_ANALYSIS_STACKS_SLOTS_H

#include "util/base.h"

/* A zeroed one is empty; release it with free(slots.numbers). */
struct sl_slots {
    uint32_t *numbers; /* 0 where free */
    uint32_t mask;
};

typedef uint32_t sl_item_hasher(const void *items, uint32_t number);

bool sl_slots_grow(struct sl_slots *slots, const void *items, sl_item_hasher *hash_of);

/* Makes room for one more than `count`; false if memory runs out. */
SL_INLINE bool sl_slots_reserve(struct sl_slots *slots, size_t count, const void *items,
                                sl_item_hasher *hash_of)
{
    enum { MOST_CACHED = 1 << 20 }; /* up to here speed matters more than room */
    size_t needed = slots->mask < MOST_CACHED ? 3 * count : count + count / 2;

    return needed < slots->mask || sl_slots_grow(slots, items, hash_of);
}

/* A search goes from the hash's home to each next slot, until one is free. */
SL_INLINE uint32_t *sl_home_slot(const struct sl_slots *slots, uint32_t hash)
{
    return &slots->numbers[hash & slots->mask];
}

SL_INLINE uint32_t *sl_next_slot(const struct sl_slots *slots, const uint32_t *slot)
{
    return sl_home_slot(slots, (uint32_t)(slot - slots->numbers) + 1);
}

#endif
