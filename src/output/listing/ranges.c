/* A row for each range of instructions that ran in sequence. */
#include "output/element.h"
#include "output/listing/site.h"
#include "output/listing/view.h"

enum { COUNT_WIDTH = 5, OUTCOME_WIDTH = 9, CSV_PREFIX_STEP = 8, CSV_TEXT_STEP = 48 };

static bool is_taken(const struct sl_range *range)
{
    return sl_range_ends_in_branch(range) && range->executed;
}

static const char *outcome_of(const struct sl_range *range)
{
    if (!range->executed)
        return sl_range_ends_in_branch(range) ? "not-taken" : "skipped";
    return range->waypoint == SL_WAYPOINT_NONE ? "-" : sl_waypoint_word(range);
}

static char *put_csv(char *out, const struct sl_range *range)
{
    out = sl_put(sl_put_address(out, range->start), ",");
    out = sl_put(sl_put_address(out, range->end), ",");
    return sl_put(sl_put_decimal(out, range->instructions), is_taken(range) ? ",1\n" : ",0\n");
}

static char *put_text(char *out, const struct sl_range *range, const struct sl_site *site)
{
    out = sl_put(sl_put_address(out, range->start), "-");
    out = sl_put(sl_put_address(out, range->end), "  ");
    out = sl_put(sl_put(out, sl_isa_name(range->isa)), " x");
    out = sl_pad(out, sl_put(sl_put_decimal(out, range->instructions), " "), COUNT_WIDTH);

    char *end = sl_put(out, outcome_of(range));
    if (site->image)
        end = sl_put_site(sl_pad(out, end, OUTCOME_WIDTH), site, SL_LIST_TEXT, "");
    return sl_put(end, "\n");
}

static char *put_json(char *out, const struct sl_range *range, const struct sl_site *site)
{
    struct sl_fields fields = {sl_put(out, "\"kind\":\"range\""), true};

    sl_field_hex(&fields, "start", range->start);
    sl_field_hex(&fields, "end", range->end);
    sl_field_number(&fields, "instructions", range->instructions);
    sl_field_word(&fields, "isa", sl_isa_name(range->isa));
    if (range->waypoint != SL_WAYPOINT_NONE)
        sl_field_word(&fields, "waypoint", sl_waypoint_word(range));
    sl_field_flag(&fields, "skipped", !range->executed && !sl_range_ends_in_branch(range));
    out = sl_put(fields.at, is_taken(range) ? ",\"taken\":true" : ",\"taken\":false");
    return sl_put(sl_put_site(out, site, SL_LIST_JSONL, ""), "}\n");
}

/* A range that the filter leaves out has no text. */
static bool describe(struct sl_lister *lister, uint32_t edge)
{
    const struct sl_listing *listing = lister->listing;
    const struct sl_range *range = &lister->graph->ranges[edge];
    const struct sl_view *view = sl_graph_view_of(lister->graph, edge);
    struct sl_site site = {.is_selected = true};

    if (listing->format != SL_LIST_CSV || listing->filter.functions.count)
        site = sl_site_at(listing, view, range->start);
    if (!site.is_selected && !sl_site_at(listing, view, range->end - 1).is_selected)
        return true;

    char *out = sl_text_room(&lister->cache.pool, sl_site_room(&site));
    if (!out)
        return false;
    switch (listing->format) {
    case SL_LIST_TEXT: out = put_text(out, range, &site); break;
    case SL_LIST_CSV: out = put_csv(out, range); break;
    case SL_LIST_JSONL: out = put_json(out, range, &site); break;
    }
    sl_text_end_at(&lister->cache.pool, out);
    return true;
}

/* Stops at the first edge that is not described yet. */
SL_INLINE size_t copy_rows(struct sl_lister *lister, const uint32_t *edges, size_t count,
                           size_t prefix_step, size_t text_step)
{
    const struct sl_edge_entry *entries = lister->cache.entries.items;
    const char *pool = lister->cache.pool.items;
    const char *prefix = lister->track->prefix;
    size_t prefix_size = lister->track->prefix_size;
    char *out = lister->out->items + lister->out->count;
    size_t done = 0;

    for (; done < count; done++) {
        struct sl_edge_entry entry = entries[edges[done]];
        if (SL_UNLIKELY(!entry.offset))
            break;
        if (SL_UNLIKELY(!entry.size))
            continue;
        out = sl_put_in_steps(out, prefix, prefix_size, prefix_step);
        out = sl_put_in_steps(out, pool + entry.offset, entry.size, text_step);
    }
    sl_text_end_at(lister->out, out);
    return done;
}

static size_t list_ranges(struct sl_lister *lister, const uint32_t *edges, size_t count)
{
    size_t size;

    if (!sl_edge_text(lister, edges[0], &size))
        return 0;
    if (!sl_text_room(lister->out, count * (lister->track->prefix_size + lister->cache.longest))) {
        lister->out_of_memory = true;
        return 0;
    }
    if (lister->listing->format == SL_LIST_CSV)
        return copy_rows(lister, edges, count, CSV_PREFIX_STEP, CSV_TEXT_STEP);
    return copy_rows(lister, edges, count, SL_COPY_SLACK, SL_COPY_SLACK);
}

const struct sl_listing_view sl_ranges_view = {
    .csv_header = "trace_id,start,end,instructions,taken",
    .shown_kinds = SL_ALL_KINDS,
    .is_parallel = true,
    .describe = describe,
    .ranges = list_ranges,
};
