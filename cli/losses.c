#include "losses.h"

#include "analysis/losses.h"
#include "input/perf/recording.h"
#include "message.h"
#include "output/element.h"
#include "output/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHOWN_GAPS = 3, SHOWN_CLUSTERS = 10, MUCH_IS_ONE_IN = 20 };

static void report_gaps(uint8_t trace_id, const struct sl_source_result *source)
{
    char text[SL_GAP_REASON_COUNT * 64];
    char *out = text;

    for (size_t i = 0; i < SL_MIN(source->first_gap_count, (size_t)SHOWN_GAPS); i++) {
        *sl_put_element_text(text, &source->first_gaps[i]) = '\0';
        cli_note("ID 0x%02x: %s", trace_id, text);
    }
    if (source->first_gap_count <= SHOWN_GAPS)
        return;
    for (unsigned reason = 0; reason < SL_GAP_REASON_COUNT; reason++) {
        uint64_t count = source->totals.gaps_by_reason[reason];
        if (count && reason != SL_GAP_NO_CODE)
            out += sprintf(out, "%s %s %s", out == text ? "" : ",", sl_grouped(count).text,
                           sl_gap_reason_name(reason));
    }
    cli_note("ID 0x%02x: in all,%s", trace_id, text);
}

static void report_source(const struct sl_job *job, size_t index,
                          const struct sl_source_result *source)
{
    uint8_t trace_id = job->capture->sources.items[index].config.trace_id;
    const struct sl_totals *totals = &source->totals;

    report_gaps(trace_id, source);
    /* The start of a tail is bound to lie between two sync packets. */
    if (totals->unsynced_bytes && !job->selection.tail_bytes)
        cli_note("ID 0x%02x: skipped %s of %s bytes (%s) while looking for a sync packet", trace_id,
                 sl_grouped(totals->unsynced_bytes).text, sl_grouped(totals->bytes).text,
                 sl_percent(totals->unsynced_bytes, totals->bytes).text);
}

static void report_region(const struct sl_missing_region *region, uint64_t atoms)
{
    const struct sl_image *image = region->image;
    char id[SL_BUILD_ID_TEXT_SIZE];
    char cost[192];

    snprintf(cost, sizeof cost, "reached %s time%s, losing %s traced branch%s (%s)",
             sl_grouped(region->visits).text, sl_plural(region->visits),
             sl_grouped(region->atoms_lost).text, region->atoms_lost == 1 ? "" : "es",
             sl_percent(region->atoms_lost, atoms).text);
    if (image && image->state == SL_IMAGE_WRONG_BUILD)
        cli_note("missing %s (build ID %s; %s is another build): %s", image->name,
                 sl_build_id_text(&image->build_id, id), image->path, cost);
    else if (image && image->build_id.size)
        cli_note("missing %s (build ID %s): %s", image->name,
                 sl_build_id_text(&image->build_id, id), cost);
    else if (image)
        cli_note("missing %s (no build ID recorded): %s", image->name, cost);
    else if (region->first == region->last)
        cli_note("no code at 0x%" PRIx64 ": %s", region->first, cost);
    else
        cli_note("no code at addresses from 0x%" PRIx64 " to 0x%" PRIx64 ": %s", region->first,
                 region->last, cost);
}

/* NULL for code that is in no file. */
static const char *options_to_supply(const struct sl_image *image)
{
    if (!image)
        return "--image FILE[@ADDRESS]";
    if (!sl_names_file(image->name))
        return NULL;
    return "--symfs DIR, --image FILE or --vmlinux FILE";
}

static bool report_missing_code(const struct sl_result *result, const struct sl_totals *sum)
{
    sl_missing_regions regions = {0};
    const char *options = NULL;
    size_t clusters = 0;

    if (!sl_find_missing_regions(result, &regions))
        return false;
    SL_EACH (region, regions) {
        if (region->image || clusters++ < SHOWN_CLUSTERS)
            report_region(region, sum->ranges + sum->atoms_lost);
        options = options ? options : options_to_supply(region->image);
    }
    if (clusters > SHOWN_CLUSTERS)
        cli_note("no code in %zu more places, which `sightline stats --format json` lists",
                 clusters - SHOWN_CLUSTERS);
    if (options)
        cli_note("supply the code with %s", options);
    free(regions.items);
    return true;
}

enum cli_status cli_require_sync(const struct sl_capture *capture, uint64_t bytes, bool has_sync)
{
    if (bytes == 0)
        return cli_fail("%s: no trace: no source has any bytes; `sightline doctor` looks for why",
                        capture->path);
    if (!has_sync)
        return cli_fail(
            "%s: no sync packet in %s bytes of trace, so nothing could be decoded; "
            "--assume-sync gives a best-effort parse, and `sightline doctor` looks for why",
            capture->path, sl_grouped(bytes).text);
    return CLI_DONE;
}

static bool found_something(const struct sl_totals *sum)
{
    return sum->instructions || sum->elements[SL_ELEMENT_UNKNOWN_PATH] ||
           sum->elements[SL_ELEMENT_STM] || sum->elements[SL_ELEMENT_ITM];
}

/* Some trace is decoded without waiting for a sync packet. */
static bool found_sync(const struct sl_totals *sum)
{
    return sum->syncs || !sum->unsynced_bytes || found_something(sum);
}

static enum cli_status explain_nothing(const struct sl_capture *capture,
                                       const struct sl_totals *sum)
{
    if (sum->gaps_by_reason[SL_GAP_NO_CODE])
        return cli_fail("%s: no binaries: the traced code is missing, so no instruction could be "
                        "decoded",
                        capture->path);
    if (cli_require_sync(capture, sum->bytes, found_sync(sum)) != CLI_DONE)
        return CLI_FAILED;
    if (sum->gaps)
        return cli_fail("%s: nothing could be decoded; `sightline doctor` looks for why",
                        capture->path);
    cli_note("%s: the trace is sound, but records no instructions", capture->path);
    return CLI_DONE;
}

/* Bytes before the first sync packet are normal, so they count only beside some damage. */
static bool lost_much(const struct sl_job *job, const struct sl_totals *sum)
{
    bool skipped_much = sum->unsynced_bytes > sum->bytes / (sum->gaps ? MUCH_IS_ONE_IN : 2);

    return (skipped_much && !job->selection.tail_bytes) ||
           sum->atoms_lost > (sum->ranges + sum->atoms_lost) / MUCH_IS_ONE_IN;
}

enum cli_status cli_report_losses(const struct sl_job *job, const struct sl_result *result)
{
    const struct sl_capture *capture = job->capture;
    struct sl_totals sum = sl_sum_totals(capture, result);

    for (size_t i = 0; found_sync(&sum) && i < capture->sources.count; i++)
        report_source(job, i, &result->sources[i]);
    if (!report_missing_code(result, &sum))
        return cli_check(SL_ERR_MEMORY, NULL);
    if (!found_something(&sum))
        return explain_nothing(capture, &sum);
    if (lost_much(job, &sum))
        cli_note("much was lost (%s of bytes, %s of traced branches); `sightline doctor` looks "
                 "for why",
                 sl_percent(sum.unsynced_bytes, sum.bytes).text,
                 sl_percent(sum.atoms_lost, sum.ranges + sum.atoms_lost).text);
    return CLI_DONE;
}
