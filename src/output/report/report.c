#include "output/report/report.h"

#include "output/coverage.h"
#include "output/diagnosis.h"
#include "output/escape.h"
#include "output/profile.h"
#include "output/report/annotate.h"
#include "output/stats.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LISTED_FUNCTIONS = 2000, MOST_FLAME_NODES = 60000 };

/* The files of this folder, embedded by the build. */
extern const char sl_page_html[], sl_page_css[], sl_page_js[], sl_flame_js[];

static void begin_data(FILE *out, const char *name)
{
    fprintf(out, "<script type=\"application/json\" id=\"%s-data\">\n", name);
}

static void end_data(FILE *out)
{
    fputs("</script>\n", out);
}

void sl_report_begin(FILE *out)
{
    const char *end_of_head = strstr(sl_page_html, "</head>");

    fprintf(out, "%.*s<style>\n%s</style>\n%s", (int)(end_of_head - sl_page_html), sl_page_html,
            sl_page_css, end_of_head);
}

void sl_report_end(FILE *out)
{
    fprintf(out, "<script>\n%s\n%s</script>\n", sl_flame_js, sl_page_js);
}

static void write_steps(FILE *out, const struct sl_source_activity *source,
                        const struct sl_clock *clock)
{
    fprintf(out, "{\"stride\":%" PRIu64 ",\"steps\":[", source->stride);
    for (size_t i = 0; source->steps && i < SL_ACTIVITY_STEPS && source->steps[i].routine; i++) {
        const struct sl_activity_step *step = &source->steps[i];
        fprintf(out, "%s[%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]",
                i ? "," : "", step->routine, step->thread, step->depth, step->gaps,
                step->exceptions, step->time ? sl_clock_nanoseconds(clock, step->time) : 0);
    }
    fputs("]}", out);
}

bool sl_report_sources(FILE *out, const struct sl_capture *capture, const struct sl_result *result,
                       const struct sl_activity *activity)
{
    begin_data(out, "activity");
    fputs("{\"capture\":", out);
    sl_write_escaped(out, capture->path, SL_FOR_JSON);
    fprintf(out, ",\"version\":\"" SL_VERSION "\",\"has_clock\":%s,\"sources\":[",
            capture->clock.known ? "true" : "false");
    for (size_t i = 0; i < activity->source_count; i++) {
        fputs(i ? ",\n" : "", out);
        write_steps(out, &activity->sources[i], &capture->clock);
    }
    fputs("]}\n", out);
    end_data(out);

    begin_data(out, "stats");
    bool ok = sl_write_stats_json(out, capture, result) == SL_OK;
    end_data(out);
    return ok;
}

void sl_report_diagnosis(FILE *out, const struct sl_diagnosis *diagnosis)
{
    begin_data(out, "doctor");
    sl_write_diagnosis_json(out, diagnosis, NULL);
    end_data(out);
}

/* The fewest instructions that a node needs for the graph to stay within its size. */
static uint64_t flame_threshold(const struct sl_call_tree *tree)
{
    for (uint64_t threshold = 1;; threshold *= 2) {
        size_t count = 0;
        for (size_t i = 0; i < tree->nodes.count; i++)
            count += tree->subtrees[i].total >= threshold;
        if (count <= MOST_FLAME_NODES)
            return threshold;
    }
}

/* Nodes come parents first, each as [depth, routine, total, own instructions, calls]. */
static void write_flame(FILE *out, const struct sl_call_profile *profile)
{
    const struct sl_call_tree *tree = &profile->tree;
    uint64_t threshold = flame_threshold(tree);

    fprintf(out, "{\"threshold\":%" PRIu64 ",\"routines\":[", threshold);
    SL_EACH (routine, profile->routines.list) {
        fputs(routine == profile->routines.list.items ? "[" : ",\n[", out);
        sl_write_escaped(out, routine->name, SL_FOR_JSON);
        fputc(',', out);
        sl_write_escaped(out, routine->entry ? routine->entry->image->name : NULL, SL_FOR_JSON);
        fprintf(out, ",\"0x%" PRIx64 "\"]", routine->start);
    }
    fprintf(out, "],\n\"nodes\":[[0,0,%" PRIu64 ",0,0]", sl_call_tree_total(tree));
    for (uint32_t i = 0; (i = sl_call_tree_next(tree, i));) {
        const struct sl_call_node *node = &tree->nodes.items[i];
        uint64_t total = tree->subtrees[i].total;
        if (total >= threshold)
            fprintf(out, ",[%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]",
                    (uint32_t)node->depth, (uint32_t)node->routine, total, node->instructions,
                    node->calls);
    }
    fputs("]}\n", out);
}

static bool write_functions(FILE *out, const struct sl_call_profile *profile,
                            struct sl_disassembler *disassembler)
{
    struct sl_flat flat;
    bool ok = sl_flat_build(&flat, profile->routines.counts, SL_BY_FUNCTION) &&
              sl_flat_add_inclusive(&flat, profile, &(struct sl_filter){0});

    begin_data(out, "profile");
    if (ok)
        sl_write_flat_json(out, profile->routines.counts, &flat, LISTED_FUNCTIONS);
    end_data(out);

    begin_data(out, "annotations");
    ok = ok && sl_write_annotations(out, &flat, disassembler);
    end_data(out);
    free(flat.rows.items);
    return ok;
}

bool sl_report_profile(FILE *out, const struct sl_call_profile *profile,
                       struct sl_disassembler *disassembler)
{
    struct sl_coverage_output coverage = {
        .out = out, .counts = profile->routines.counts, .omits_addresses = true};

    begin_data(out, "flame");
    write_flame(out, profile);
    end_data(out);

    begin_data(out, "coverage");
    bool ok = sl_write_coverage(&coverage, &sl_coverage_json, &(struct sl_filter){0}, NULL);
    end_data(out);
    return ok && write_functions(out, profile, disassembler);
}
