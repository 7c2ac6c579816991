#include "output/counts.h"
#include "output/coverage.h"
#include "output/escape.h"
#include "output/number.h"

#include <inttypes.h>

static void write_cell(FILE *out, struct sl_fraction fraction)
{
    char text[48] = "-";

    if (fraction.total)
        snprintf(text, sizeof text, "%" PRIu64 "/%" PRIu64, fraction.covered, fraction.total);
    fprintf(out, "%13s %6s  ", text,
            fraction.total ? sl_percent(fraction.covered, fraction.total).text : "");
}

static void write_row(FILE *out, const struct sl_coverage_summary *summary, const char *indent,
                      const char *name)
{
    struct sl_fraction bytes = summary->bytes;

    write_cell(out, summary->functions);
    write_cell(out, summary->lines);
    write_cell(out, summary->directions);
    fprintf(out, "%6s  %s", bytes.total ? sl_percent(bytes.covered, bytes.total).text : "-",
            indent);
    sl_write_escaped(out, name, SL_FOR_TERMINAL);
    fputc('\n', out);
}

static void begin(struct sl_coverage_output *output)
{
    fprintf(output->out, "%20s  %20s  %20s  %6s  Name\n", "Functions", "Lines", "Branch directions",
            "Code");
}

static void write_functions(FILE *out, const struct sl_coverage *coverage)
{
    SL_EACH (function, coverage->functions) {
        struct sl_coverage_summary summary = {.functions = {function->count > 0, 1},
                                              .directions = function->directions,
                                              .bytes = function->bytes};
        write_row(out, &summary, "  ", sl_function_name(coverage->binary, function->function));
    }
}

static void write_image(struct sl_coverage_output *output, const struct sl_coverage *coverage)
{
    write_row(output->out, &coverage->summary, "", sl_image_label(coverage->entry).text);
    if (output->detail == SL_COVER_FUNCTIONS)
        write_functions(output->out, coverage);
    for (struct sl_covered_file file = {0};
         output->detail == SL_COVER_FILES && sl_coverage_next_file(coverage, &file);)
        write_row(output->out, &file.summary, "  ", file.path);
}

static void end(struct sl_coverage_output *output)
{
    write_row(output->out, &output->total, "", "Total");
    sl_write_losses(output->out, &output->counts->totals);
}

const struct sl_coverage_format sl_coverage_table = {begin, write_image, end};
