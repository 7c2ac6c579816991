#include "flow/windows.h"

#include "flow/flow.h"

#include <stdlib.h>

/* Windows with code are listed under their page. Empty ones hold for one address only, and are
 * listed under that, so that a page of missing code does not make one long list. */
static uint64_t key_of(uint32_t view, uint64_t address, bool empty)
{
    uint64_t place = empty ? address | 1 : address & ~(uint64_t)(SL_WINDOW_BYTES_IN_PLACE - 1);
    return (place ^ (uint64_t)view << 44) & ~UINT64_C(0x8000000000000000);
}

static uint64_t offset_mask(const struct sl_region *region)
{
    return (region->bytes ? SL_WINDOW_BYTES_IN_PLACE : SL_WINDOW_BYTES) - 1;
}

static size_t room_at(const struct sl_region *region, uint64_t address)
{
    return (size_t)(SL_MIN(address | offset_mask(region), region->last) - address) + 1;
}

/* Where one region lies inside another, the outer one's windows cover it too. */
static bool lies_in(const struct sl_window *window, const struct sl_region *region)
{
    return window->address >= region->first && window->size <= room_at(region, window->address);
}

static uint32_t find(const struct sl_flow *flow, const struct sl_region *region, uint64_t address,
                     bool empty)
{
    const struct sl_windows *windows = &flow->graph->windows;
    const uint64_t *first = sl_map_find(&windows->by_page, key_of(flow->view, address, empty));

    for (uint32_t at = first ? (uint32_t)*first : 0; at; at = windows->list.items[at].next) {
        const struct sl_window *window = &windows->list.items[at];
        if (window->view == flow->view && address - window->address < SL_MAX(window->size, 1) &&
            lies_in(window, region))
            return at;
    }
    return 0;
}

static uint32_t fetch(const struct sl_flow *flow, const struct sl_region *region, uint64_t address,
                      uint8_t *out)
{
    size_t wanted = room_at(region, address);
    unsigned spaces = flow->graph->views.items[flow->view].spaces;

    if (region->bytes) {
        memcpy(out, region->bytes + (address - region->first), wanted);
        return (uint32_t)wanted;
    }
    size_t got = region->read(region->user, address, spaces, flow->trace_id, out, wanted);
    return got <= wanted ? (uint32_t)got : 0;
}

static bool confirm(const struct sl_flow *flow, const struct sl_region *region,
                    struct sl_window *window)
{
    const uint8_t *copy = flow->graph->windows.bytes.items + window->bytes;
    uint8_t spare[SL_WINDOW_BYTES];
    const uint8_t *now = region->bytes ? region->bytes + (window->address - region->first) : spare;
    size_t size = region->bytes ? room_at(region, window->address)
                                : fetch(flow, region, window->address, spare);

    if (size != window->size || memcmp(now, copy, size) != 0)
        return false;
    window->epoch = flow->epoch;
    return true;
}

bool sl_window_is_unchanged(const struct sl_flow *flow, uint32_t index)
{
    struct sl_window *window = &flow->graph->windows.list.items[index];
    const struct sl_view *view = &flow->graph->views.items[window->view];
    const struct sl_region *region = sl_code_find(view->code, window->address, view->spaces);

    return region && (region->bytes || region->read) && confirm(flow, region, window);
}

static uint32_t add(struct sl_flow *flow, const struct sl_region *region, uint64_t address)
{
    struct sl_windows *windows = &flow->graph->windows;

    if (!SL_RESERVE(windows->list, 2) || !SL_RESERVE(windows->bytes, SL_WINDOW_BYTES_IN_PLACE))
        return 0;
    if (!windows->list.count)
        windows->list.items[windows->list.count++] = (struct sl_window){0};

    struct sl_window window = {.address = SL_MAX(address & ~offset_mask(region), region->first),
                               .view = flow->view,
                               .epoch = flow->epoch,
                               .bytes = (uint32_t)windows->bytes.count};
    uint8_t *copy = windows->bytes.items + window.bytes;

    window.size = fetch(flow, region, window.address, copy);
    if (window.address != address && address - window.address >= window.size) {
        window.address = address;
        window.size = fetch(flow, region, address, copy);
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
    uint32_t found = find(flow, region, address, false);

    if (!found)
        found = find(flow, region, address, true);
    if (!found) {
        found = add(flow, region, address);
        flow->graph->out_of_memory |= !found;
    } else if (windows->list.items[found].epoch != flow->epoch) {
        windows->changed |= !confirm(flow, region, &windows->list.items[found]);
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
