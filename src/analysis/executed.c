#include "analysis/executed.h"

#include "util/sort.h"

#include <stdlib.h>

static int compare_addresses(const void *left, const void *right)
{
    const struct sl_executed *a = left, *b = right;
    return SL_COMPARE(a->link_address, b->link_address);
}

/* `known` maps an address to 1 + its index in the list. */
static bool add(sl_executed_list *list, struct sl_map *known, struct sl_executed executed)
{
    uint64_t *index = sl_map_at(known, executed.link_address);

    if (index && *index)
        list->items[*index - 1].count += executed.count;
    else if (index && SL_APPEND(*list, executed))
        *index = list->count;
    return index && *index;
}

bool sl_list_executed(sl_executed_list *list, const struct sl_counted_run *runs, size_t run_count,
                      const struct sl_binary *binary, uint64_t start, uint64_t end)
{
    struct sl_map known = {0};
    bool ok = true;

    for (size_t i = 0; i < run_count; i++) {
        struct sl_counted_run rest = runs[i];
        uint64_t address = sl_binary_link_address(binary, rest.start);

        while (ok && rest.count && rest.size && address < end && address + rest.size > start) {
            const uint8_t *bytes = sl_bytes_of_run(&rest, sl_binary_image(binary));
            struct sl_counted_run one = sl_cut_run(&rest, bytes, 1);

            ok = address < start || add(list, &known,
                                        (struct sl_executed){address, one.count * one.instructions,
                                                             bytes, one.size, one.isa});
            address += one.size;
        }
    }
    sl_map_release(&known);
    SL_SORT_BY_KEY(*list, compare_addresses);
    return ok;
}
