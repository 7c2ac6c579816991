#include "flow/windows.h"

#include "flow/flow.h"

#include <stdlib.h>

/* Windows with code are listed under their page. Empty ones hold for one address only, and are
 * listed under that, so that a page of missing code does not make one long list. */
static uint64_t key_of(uint32_t view, uint64_t address, bool empty)
{
    uint64_t place = empty ? address | 1 : address & ~(uint64_t)(SL_WINDOW_BYTES - 1);
    return (place ^ (uint64_t)view << 44) & ~UINT64_C(0x8000000000000000);
}

static uint32_t find(const struct sl_windows *windows, uint32_t view, uint64_t address, bool empty)
{
    const uint64_t *first = sl_map_find(&windows->by_page, key_of(view, address, empty));

    for (uint32_t at = first ? (uint32_t)*first : 0; at; at = windows->list.items[at].next) {
        const struct sl_window *window = &windows->list.items[at];
        if (window->view == view && address - window->address < SL_MAX(window->size, 1))
            return at;
    }
    return 0;
}

static uint32_t ask_reader(const struct sl_flow *flow, const struct sl_region *region,
                           uint64_t address, uint8_t *out)
{
    uint64_t last = SL_MIN(address | (SL_WINDOW_BYTES - 1), region->last);
    size_t wanted = (size_t)(last - address) + 1;
    unsigned spaces = flow->graph->views.items[flow->view].spaces;
    size_t got = region->read(region->user, address, spaces, flow->trace_id, out, wanted);

    return got <= wanted ? (uint32_t)got : 0;
}

static void compare(struct sl_flow *flow, const struct sl_region *region, struct sl_window *window)
{
    struct sl_windows *windows = &flow->graph->windows;
    uint8_t now[SL_WINDOW_BYTES];

    if (ask_reader(flow, region, window->address, now) == window->size &&
        memcmp(now, windows->bytes.items + window->bytes, window->size) == 0)
        window->epoch = flow->epoch;
    else
        windows->changed = true;
}

static uint32_t add(struct sl_flow *flow, const struct sl_region *region, uint64_t address)
{
    struct sl_windows *windows = &flow->graph->windows;

    if (!SL_RESERVE(windows->list, 2) || !SL_RESERVE(windows->bytes, SL_WINDOW_BYTES))
        return 0;
    if (!windows->list.count)
        windows->list.items[windows->list.count++] = (struct sl_window){0};

    struct sl_window window = {
        .address = SL_MAX(address & ~(uint64_t)(SL_WINDOW_BYTES - 1), region->first),
        .view = flow->view,
        .epoch = flow->epoch,
        .bytes = (uint32_t)windows->bytes.count};
    uint8_t *copy = windows->bytes.items + window.bytes;

    window.size = ask_reader(flow, region, window.address, copy);
    if (window.address != address && address - window.address >= window.size) {
        window.address = address;
        window.size = ask_reader(flow, region, address, copy);
    }

    uint64_t *first = sl_map_at(&windows->by_page, key_of(flow->view, address, !window.size));
    if (!first)
        return 0;
    window.next = (uint32_t)*first;
    *first = windows->list.count;
    windows->bytes.count += window.size;
    windows->list.items[windows->list.count++] = window;
    return (uint32_t)*first;
}

uint32_t sl_window_at(struct sl_flow *flow, const struct sl_region *region, uint64_t address)
{
    struct sl_windows *windows = &flow->graph->windows;
    uint32_t found = find(windows, flow->view, address, false);

    if (!found)
        found = find(windows, flow->view, address, true);
    if (!found) {
        found = add(flow, region, address);
        flow->graph->out_of_memory |= !found;
    } else if (windows->list.items[found].epoch != flow->epoch) {
        compare(flow, region, &windows->list.items[found]);
    }
    return found;
}

void sl_windows_release(struct sl_windows *windows)
{
    free(windows->list.items);
    free(windows->bytes.items);
    sl_map_release(&windows->by_page);
    *windows = (struct sl_windows){0};
}
