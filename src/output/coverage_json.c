#include "output/counts.h"
#include "output/coverage.h"

static void write_fraction(struct sl_json *json, const char *key, struct sl_fraction fraction)
{
    sl_json_open(json, key, '{');
    sl_json_number(json, "covered", fraction.covered);
    sl_json_number(json, "total", fraction.total);
    sl_json_close(json, '}');
}

static void write_summary(struct sl_json *json, const struct sl_coverage_summary *summary)
{
    sl_json_open(json, "summary", '{');
    write_fraction(json, "functions", summary->functions);
    write_fraction(json, "lines", summary->lines);
    write_fraction(json, "branches", summary->directions);
    if (summary->bytes.total)
        write_fraction(json, "bytes", summary->bytes);
    sl_json_close(json, '}');
}

static void write_files(struct sl_json *json, const struct sl_coverage *coverage)
{
    sl_json_open(json, "files", '[');
    for (struct sl_covered_file file = {0}; sl_coverage_next_file(coverage, &file);) {
        const struct sl_covered_line *lines = coverage->lines.items + file.first_line;

        sl_json_open(json, NULL, '{');
        sl_json_text(json, "file", file.path);
        write_summary(json, &file.summary);
        sl_json_open(json, "uncovered_lines", '[');
        for (size_t i = 0; i < file.summary.lines.total; i++)
            if (!lines[i].count)
                sl_json_number(json, NULL, lines[i].line.number);
        sl_json_close(json, ']');
        sl_json_close(json, '}');
    }
    sl_json_close(json, ']');
}

static void write_functions(struct sl_json *json, const struct sl_coverage *coverage)
{
    sl_json_open(json, "functions", '[');
    SL_EACH (covered, coverage->functions) {
        sl_json_open(json, NULL, '{');
        sl_json_text(json, "name", sl_function_name(coverage->binary, covered->function));
        sl_json_hex(json, "start", covered->function->start);
        if (covered->line.file != SL_NO_FILE) {
            sl_json_text(json, "file", coverage->files.items[covered->line.file]);
            sl_json_number(json, "line", covered->line.number);
        }
        sl_json_number(json, "count", covered->count);
        write_fraction(json, "branches", covered->directions);
        write_fraction(json, "bytes", covered->bytes);
        sl_json_close(json, '}');
    }
    sl_json_close(json, ']');
}

/* For code without source lines, addresses are all there is to show. */
static void write_addresses(struct sl_json *json, const struct sl_heat *heat)
{
    bool is_inside = false;

    sl_json_open(json, "executed", '[');
    SL_EACH (step, heat->steps) {
        if (is_inside == (step->count > 0))
            continue;
        is_inside = !is_inside;
        if (is_inside)
            sl_json_open(json, NULL, '{');
        sl_json_hex(json, is_inside ? "start" : "end", step->address);
        if (!is_inside)
            sl_json_close(json, '}');
    }
    sl_json_close(json, ']');
}

static void begin(struct sl_coverage_output *output)
{
    output->json = (struct sl_json){.out = output->out};
    sl_json_open(&output->json, NULL, '{');
    sl_json_count_totals(&output->json, &output->counts->totals);
    sl_json_open(&output->json, "images", '[');
}

static void write_image(struct sl_coverage_output *output, const struct sl_coverage *coverage)
{
    struct sl_json *json = &output->json;

    sl_json_open(json, NULL, '{');
    sl_json_name_binary(json, coverage->binary);
    sl_json_text(json, "no_lines_because", coverage->why_no_lines);
    write_summary(json, &coverage->summary);
    write_files(json, coverage);
    write_functions(json, coverage);
    if (coverage->why_no_lines && !output->omits_addresses)
        write_addresses(json, &coverage->heat);
    sl_json_close(json, '}');
}

static void end(struct sl_coverage_output *output)
{
    sl_json_close(&output->json, ']');
    write_summary(&output->json, &output->total);
    sl_json_close(&output->json, '}');
}

const struct sl_coverage_format sl_coverage_json = {begin, write_image, end};
