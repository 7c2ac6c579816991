#include "analysis/losses.h"
#include "output/info.h"
#include "output/stats.h"

#include <stdlib.h>

static void write_breakdown(struct sl_json *json, const struct sl_totals *totals)
{
    sl_json_open(json, "elements", '{');
    for (unsigned kind = 0; kind < SL_ELEMENT_KIND_COUNT; kind++) {
        if (totals->elements[kind])
            sl_json_number(json, sl_element_kind_name(kind), totals->elements[kind]);
    }
    sl_json_close(json, '}');
    sl_json_open(json, "gap_reasons", '{');
    for (unsigned reason = 0; reason < SL_GAP_REASON_COUNT; reason++) {
        if (totals->gaps_by_reason[reason])
            sl_json_number(json, sl_gap_reason_name(reason), totals->gaps_by_reason[reason]);
    }
    sl_json_close(json, '}');
}

static void write_source(struct sl_json *json, const struct sl_capture_source *source,
                         const struct sl_totals *totals)
{
    sl_json_open(json, NULL, '{');
    sl_json_name_source(json, source);
    sl_json_number(json, "bytes", totals->bytes);
    sl_json_number(json, "instructions", totals->instructions);
    sl_json_number(json, "ranges", totals->ranges);
    sl_json_number(json, "gaps", totals->gaps);
    sl_json_number(json, "cycles", totals->cycles);
    sl_json_number(json, "syncs", totals->syncs);
    sl_json_number(json, "unsynced_bytes", totals->unsynced_bytes);
    sl_json_number(json, "lost_branches", totals->atoms_lost);
    write_breakdown(json, totals);
    sl_json_close(json, '}');
}

static void write_region(struct sl_json *json, const struct sl_missing_region *region)
{
    sl_json_open(json, NULL, '{');
    if (region->image)
        sl_json_name_image(json, region->image);
    sl_json_hex(json, "first", region->first);
    sl_json_hex(json, "last", region->last);
    sl_json_number(json, "visits", region->visits);
    sl_json_number(json, "lost_branches", region->atoms_lost);
    sl_json_close(json, '}');
}

enum sl_status sl_write_stats_json(FILE *out, const struct sl_capture *capture,
                                   const struct sl_result *result)
{
    struct sl_json json = {.out = out};
    sl_missing_regions regions = {0};

    if (!sl_find_missing_regions(result, &regions))
        return SL_ERR_MEMORY;
    sl_json_open(&json, NULL, '{');
    sl_json_open(&json, "sources", '[');
    for (size_t i = 0; i < capture->sources.count; i++)
        write_source(&json, &capture->sources.items[i], &result->sources[i].totals);
    sl_json_close(&json, ']');
    sl_json_open(&json, "missing_code", '[');
    for (size_t i = 0; i < regions.count; i++)
        write_region(&json, &regions.items[i]);
    sl_json_close(&json, ']');
    sl_json_close(&json, '}');
    free(regions.items);
    return SL_OK;
}
