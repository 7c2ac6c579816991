/* The lister's lines about the snapshot, its memory and the totals. */
#include "input/snapshot/description.h"
#include "lister/listing.h"
#include "text/element.h"
#include "util/map.h"

#include <errno.h>
#include <stdlib.h>

static void report_sections(struct listing *listing, const struct sl_ini *ini)
{
    SL_EACH (section, ini->sections)
        dcd_output_format(listing->output, "snapshot_parser : Start of %s section\n",
                          section->name);
}

void lister_report_snapshot(struct listing *listing)
{
    const struct sl_snapshot *snapshot = listing->capture->snapshot;
    size_t number = 0;

    report_sections(listing, &snapshot->index);
    dcd_output_format(listing->output,
                      "snapshot_reader : Parsed snapshot.ini.\nFound %zu devices.\n",
                      snapshot->devices.count);
    SL_EACH (device, snapshot->devices) {
        dcd_output_format(listing->output,
                          "snapshot_reader : Device %zu: Ini file = %s; Name = UNKNOWN\n", ++number,
                          sl_base_name(device->ini.path));
        report_sections(listing, &device->ini);
    }
    dcd_output_format(listing->output, "snapshot_reader : Trace Metadata ini file found : %s\n",
                      sl_base_name(snapshot->metadata.path));
    report_sections(listing, &snapshot->metadata);
    dcd_output_put(listing->output, "snapshot_reader : Done.\n");
}

typedef SL_ARRAY(struct sl_region) region_list;

/* One for each of the capture's images. */
struct accessor {
    region_list regions;
    struct sl_map starts; /* of those regions */
};

struct memory {
    struct accessor *by_image;
    SL_ARRAY(struct accessor *) in_use; /* in the order of their first use */
};

static bool add_region(struct memory *memory, const struct sl_region *region)
{
    struct accessor *accessor = &memory->by_image[region->image->index];
    uint64_t start = SL_MIN(region->first, SL_MAP_NO_KEY - 1);

    return sl_map_find(&accessor->starts, start) ||
           ((accessor->regions.count || SL_APPEND(memory->in_use, accessor)) &&
            SL_APPEND(accessor->regions, *region) && sl_map_at(&accessor->starts, start));
}

static bool add_regions(struct memory *memory, const struct sl_code *code)
{
    SL_EACH (region, code->regions)
        if (region->bytes && !add_region(memory, region))
            return false;
    return true;
}

void lister_report_memory(struct listing *listing)
{
    struct memory memory = {
        .by_image = calloc(listing->capture->images.count + 1, sizeof *memory.by_image)};
    bool complete = memory.by_image;

    SL_EACH (source, listing->capture->sources)
        if (source->buffer == listing->buffer && source->core)
            complete = complete && add_regions(&memory, source->chooser.user);
    if (!complete)
        listing->output->failure = ENOMEM;

    dcd_log_map_begin(&listing->logger);
    SL_EACH (used, memory.in_use) {
        region_list *regions = &(*used)->regions;

        if (regions->count)
            dcd_log_accessor(&listing->logger, regions->items, regions->count,
                             regions->items->image->path);
        free(regions->items);
        sl_map_release(&(*used)->starts);
    }
    dcd_log_map_end(&listing->logger);
    free(memory.in_use.items);
    free(memory.by_image);
}

static void report_frame_statistics(struct dcd_output *output, const ocsd_demux_stats_t *stats)
{
    dcd_output_format(output,
                      "\nFrame Demux Stats\n"
                      "Trace data bytes sent to registered ID decoders: %" PRIu64 "\n"
                      "Trace data bytes without registered ID decoders: %" PRIu64 "\n"
                      "Trace data bytes with unknown ID: %" PRIu64 "\n"
                      "Trace data bytes with reserved ID: %" PRIu64 "\n"
                      "Frame demux bytes, ID bytes and sync bytes: %" PRIu64 "\n"
                      "Total bytes processed by frame demux: %" PRIu64 "\n\n",
                      stats->valid_id_bytes, stats->no_id_bytes, stats->unknown_id_bytes,
                      stats->reserved_id_bytes, stats->frame_bytes,
                      stats->valid_id_bytes + stats->no_id_bytes + stats->unknown_id_bytes +
                          stats->reserved_id_bytes + stats->frame_bytes);
}

static bool report_decoder_statistics(struct listing *listing, unsigned id)
{
    const ocsd_decode_stats_t *stats =
        dcd_tree_statistics(&listing->tree, listing->tree.decoders[id]);

    if (!stats) {
        dcd_output_format(listing->output, "Decode stats unavailable on Trace ID 0x%x\n", id);
        return false;
    }
    dcd_output_format(listing->output,
                      "Decode stats ID 0x%x\n"
                      "Total Bytes: %" PRIu64 "; Unsynced Bytes: %" PRIu64 "\n"
                      "Bad Header Errors: %" PRIu32 "; Bad Sequence Errors: %" PRIu32 "\n",
                      id, stats->channel_total, stats->channel_unsynced, stats->bad_header_errs,
                      stats->bad_sequence_errs);
    return true;
}

void lister_report_statistics(struct listing *listing)
{
    bool any = false;

    dcd_output_put(listing->output, "\nReading packet decoder statistics....\n\n");
    for (unsigned id = 0; id < SL_TRACE_IDS; id++)
        if (listing->tree.decoders[id])
            any |= report_decoder_statistics(listing, id);
    if (any && listing->tree.frames.stats.frame_bytes)
        report_frame_statistics(listing->output, &listing->tree.frames.stats);
}

void lister_report_counts(struct listing *listing)
{
    dcd_output_put(listing->output, "Generic Packets processed:-\n");
    for (unsigned type = 0; type < SL_COUNT_OF(listing->counts); type++) {
        char name[DCD_MAX_ELEMENT_TEXT];

        *dcd_put_element_name(name, type) = '\0';
        dcd_output_format(listing->output, "%s : %" PRIu64 "\n", name, listing->counts[type]);
    }
    dcd_output_put(listing->output, "\n\n");
}
