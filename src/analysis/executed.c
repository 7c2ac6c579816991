#include "analysis/executed.h"

static bool add(sl_executed_list *list, size_t at, struct sl_executed executed)
{
    if (at < list->count && list->items[at].link_address == executed.link_address) {
        list->items[at].count += executed.count;
        return true;
    }
    if (!SL_RESERVE(*list, 1))
        return false;
    if (at < list->count)
        memmove(list->items + at + 1, list->items + at, (list->count - at) * sizeof executed);
    list->items[at] = executed;
    list->count++;
    return true;
}

bool sl_add_executed(sl_executed_list *list, struct sl_counted_run run,
                     const struct sl_binary *binary, uint64_t start, uint64_t end)
{
    uint64_t address = sl_binary_link_address(binary, run.start);
    size_t at = list->count;

    while (run.count && run.size && address < end && address + run.size > start) {
        const uint8_t *bytes = sl_bytes_of_run(&run, sl_binary_image(binary));
        struct sl_counted_run one = sl_cut_run(&run, bytes, 1);
        struct sl_executed executed = {address, one.count * one.instructions, bytes, one.size,
                                       one.isa};

        while (at && list->items[at - 1].link_address >= address)
            at--;
        while (at < list->count && list->items[at].link_address < address)
            at++;
        if (address >= start && !add(list, at, executed))
            return false;
        address += one.size;
    }
    return true;
}
