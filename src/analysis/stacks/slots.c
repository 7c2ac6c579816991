#include "analysis/stacks/slots.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 16 };

bool sl_slots_grow(struct sl_slots *slots, const void *items, sl_item_hasher *hash_of)
{
    struct sl_slots larger = {.mask = SL_MAX(2 * slots->mask + 1, FIRST_SLOTS - 1)};

    larger.numbers = calloc((size_t)larger.mask + 1, sizeof *larger.numbers);
    if (!larger.numbers)
        return false;
    for (uint32_t i = 0; slots->numbers && i <= slots->mask; i++) {
        if (!slots->numbers[i])
            continue;

        uint32_t *slot = sl_home_slot(&larger, hash_of(items, slots->numbers[i]));
        while (*slot)
            slot = sl_next_slot(&larger, slot);
        *slot = slots->numbers[i];
    }
    free(slots->numbers);
    *slots = larger;
    return true;
}
